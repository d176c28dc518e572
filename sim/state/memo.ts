// What an encoder remembers from one turn to the next. None of it changes a byte of the output.

const SPARE_ENTRIES = 256;
const MAX_SHAPE_NODES = 50_000;

/** Numbers objects in the order met. Most are met in the same order as last time, and need no look-up. */
export class Numbering {
  /** The first `count` were met this time. The rest are guesses, and no object is here twice. */
  readonly objects: (object | undefined)[] = [];
  count = 0;
  private readonly places = new Map<object, number>();

  restart(): void {
    this.objects.length = this.count;
    if (this.places.size > 2 * this.count + SPARE_ENTRIES) this.forget();
    this.count = 0;
  }

  forget(): void {
    this.objects.length = this.count = 0;
    this.places.clear();
  }

  /** Takes the object as new, if it had the next number last time too. */
  expected(object: object): boolean {
    if (this.count === this.objects.length || this.objects[this.count] !== object) return false;
    this.count++;
    return true;
  }

  /** Returns the object's number if it was met before, and otherwise gives it the next and returns -1. */
  meet(object: object): number {
    const place = this.places.get(object);
    if (place !== undefined && this.objects[place] === object) {
      if (place < this.count) return place;
      this.objects[place] = undefined;
    }
    this.places.set(object, this.count);
    this.objects[this.count++] = object;
    return -1;
  }
}

/** A list of keys, as a node in a tree that has one edge for each key. */
class Shape {
  /** Its number in the encoding whose `round` this is. */
  id = 0;
  round = -1;
  lastKey = '';
  last: Shape | undefined = undefined;
  others: Map<string, Shape> | undefined = undefined;
}

/** Numbers the lists of keys in the order met, so that each is written once. */
export class Shapes {
  private root = new Shape();
  private nodes = 0;
  private round = 0;
  private count = 0;

  restart(): void {
    this.round++;
    this.count = 0;
    if (this.nodes < MAX_SHAPE_NODES) return;
    this.root = new Shape();
    this.nodes = 0;
  }

  /** Returns the number of these keys, from 1; or 0 if they are new, and so take the next. */
  meet(keys: readonly string[]): number {
    let shape = this.root;
    for (let index = 0; index < keys.length; index++) {
      shape = shape.last && shape.lastKey === keys[index] ? shape.last : this.branch(shape, keys[index]);
    }
    if (shape.round === this.round) return shape.id;
    shape.round = this.round;
    shape.id = ++this.count;
    return 0;
  }

  private branch(shape: Shape, key: string): Shape {
    let next = shape.others?.get(key);
    if (!next) {
      next = new Shape();
      this.nodes++;
      if (shape.last) shape.others = (shape.others ?? new Map([[shape.lastKey, shape.last]])).set(key, next);
    }
    shape.lastKey = key;
    shape.last = next;
    return next;
  }
}

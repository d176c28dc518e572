// What an encoder remembers from one turn to the next. None of it changes a byte of the output.

const SPARE_ENTRIES = 256;
/** An entry keeps its object alive, and a codec may return a new array of megabytes every turn. */
const SPARE_BYTES = 16 * 1024 * 1024;
const MAX_SHAPE_NODES = 50_000;

/** What is remembered of one object. */
export class Entry {
  tag = 0;
  /** Its number in the encoding whose `round` this is. */
  number = 0;
  round = -1;
  /** The object that took the next number, when this one was last met. */
  next: Entry | undefined = undefined;

  constructor(readonly object: object) {}
}

/**
 * Numbers objects in the order met. Most follow the same object as they did last time, and so need no look-up,
 * also when others have been added or removed before them.
 */
export class Numbering {
  /** Stands before the first object. From here, `next` leads through all that were met, up to `last`. */
  readonly head = new Entry({});
  last = this.head;
  count = 0;
  /** Counts the encodings, from 1. */
  round = 0;
  private readonly entries = new Map<object, Entry>();
  private viewBytes = 0;

  /** Begins an encoding. It forgets everything once much of what it holds was not in the last one, of `lastBytes`. */
  restart(lastBytes: number): void {
    if (this.entries.size > 2 * this.count + SPARE_ENTRIES || this.viewBytes > 2 * lastBytes + SPARE_BYTES)
      this.forget();
    this.last = this.head;
    this.count = 0;
    this.round++;
  }

  forget(): void {
    this.head.next = undefined;
    this.last = this.head;
    this.entries.clear();
    this.viewBytes = 0;
  }

  find(object: object): Entry | undefined {
    const guess = this.last.next;
    return guess !== undefined && guess.object === object ? guess : this.entries.get(object);
  }

  add(object: object): Entry {
    const entry = new Entry(object);
    this.entries.set(object, entry);
    if (ArrayBuffer.isView(object)) this.viewBytes += object.byteLength;
    return entry;
  }

  /** Gives an object the next number. */
  append(entry: Entry): void {
    entry.round = this.round;
    entry.number = this.count++;
    if (this.last.next !== entry) this.last.next = entry;
    this.last = entry;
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
  empty = new Shape();
  private nodes = 0;
  private round = 0;
  private count = 0;

  restart(): void {
    this.round++;
    this.count = 0;
    if (this.nodes < MAX_SHAPE_NODES) return;
    this.empty = new Shape();
    this.nodes = 0;
  }

  /** The shape that has one key more. */
  extend(shape: Shape, key: string): Shape {
    return shape.lastKey === key && shape.last !== undefined ? shape.last : this.branch(shape, key);
  }

  /** Returns the shape's number, from 1; or 0 if it is new, and so takes the next. */
  meet(shape: Shape): number {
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

import type { Scope } from '../state/format.ts';
import { isObject, keyStep, tableParts } from '../state/walk.ts';

/** An object with more keys than this is taken for a dictionary, and its values for the items of a list. */
const MAX_FIELDS = 64;
/** Whatever lies deeper, or finds no room, is counted with the path above it. */
const MAX_DEPTH = 6;
const MAX_PATHS = 2000;
const MAX_STEPS_LENGTH = 20;

/** A field, with all the values that it has across the lists above it: `state.units[*].route`. */
export class PathNode {
  readonly values: unknown[] = [];
  readonly children = new Map<string, PathNode>();
  /** The objects that were first met here, and not under a child: the values themselves, and their items. */
  readonly objects: object[] = [];
  /** The objects that are held here, but were first met elsewhere. */
  readonly references = new Set<object>();
  /** How many items the lists, maps and sets among `objects` hold. */
  items = 0;
  /** The codec that saves the objects here. */
  codec: string | undefined;
  readonly depth: number;

  constructor(
    readonly path: string,
    readonly parent?: PathNode,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** This node and all below it, parents first. */
  get subtree(): PathNode[] {
    return [this, ...[...this.children.values()].flatMap((child) => child.subtree)];
  }
}

/** Where an object was first met: at a node, or `steps` further in, such as `[*]` for an item of its list. */
interface Place {
  readonly node: PathNode;
  readonly steps: string;
}

/** Lists can nest without end, so their steps stop being added at some length. */
const within = (place: Place, step: string): Place =>
  place.steps.length < MAX_STEPS_LENGTH ? { node: place.node, steps: place.steps + step } : place;

/**
 * Groups the values of a state by path. It walks breadth first, as the encoder does, so an object that is held in
 * several places counts where a snapshot writes it out.
 */
export class PathTree {
  readonly root: PathNode;
  private readonly places = new Map<object, Place>();
  private readonly setup: ReadonlySet<object>;
  private paths = 1;

  constructor(
    value: unknown,
    name: string,
    private readonly scope: Scope,
  ) {
    this.setup = new Set(scope.setup);
    this.root = new PathNode(name);
    this.root.values.push(value);
    this.meet(value, { node: this.root, steps: '' });
    for (const [object, place] of this.places) this.lookInto(object, place);
  }

  has(object: object): boolean {
    return this.places.has(object);
  }

  /** The objects that are held at or below a node, but count elsewhere. */
  outsideOf(node: PathNode): object[] {
    const inside = new Set(node.subtree);
    const held = new Set([...inside].flatMap(({ references }) => [...references]));
    return [...held].filter((object) => !inside.has((this.places.get(object) as Place).node));
  }

  private meet(value: unknown, place: Place): void {
    if (!isObject(value) || this.setup.has(value)) return;
    if (this.places.has(value)) place.node.references.add(value);
    else {
      this.places.set(value, place);
      if (!this.scope.constants?.names.has(value)) place.node.objects.push(value);
    }
  }

  private lookInto(object: object, place: Place): void {
    const { constants, codecs } = this.scope;
    if (constants?.names.has(object)) return;
    const codec = codecs?.nameFor(object);
    if (codec !== undefined) {
      place.node.codec = codec;
      this.field(place, '.save()', codecs?.save(codec, object));
    } else if (Array.isArray(object) || object instanceof Set) this.list(place, object);
    else if (object instanceof Map) {
      const keys = within(place, '.keys()[*]');
      for (const key of object.keys()) this.meet(key, keys);
      this.list(place, object.values());
    } else if (!ArrayBuffer.isView(object) && !tableParts(object)) this.fields(place, object);
  }

  private fields(place: Place, object: object): void {
    const entries = Object.entries(object);
    // Keys that are whole numbers come first, so the first key tells whether there are any.
    const isDictionary =
      /^\d+$/.test(entries[0]?.[0]) || (entries.length > MAX_FIELDS && place.node.depth > 0);
    if (isDictionary) this.list(place, Object.values(object));
    else for (const [key, value] of entries) this.field(place, keyStep(key), value);
  }

  private list(holder: Place, items: Iterable<unknown>): void {
    const place = within(holder, '[*]');
    for (const item of items) {
      place.node.items++;
      this.meet(item, place);
    }
  }

  private field(place: Place, step: string, value: unknown): void {
    const { node, steps } = place;
    let child = node.children.get(steps + step);
    if (!child && node.depth < MAX_DEPTH && this.paths < MAX_PATHS) {
      child = new PathNode(node.path + steps + step, node);
      node.children.set(steps + step, child);
      this.paths++;
    }
    child?.values.push(value);
    this.meet(value, child ? { node: child, steps: '' } : place);
  }
}

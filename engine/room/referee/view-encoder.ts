import { LockstepError, messageOf } from '../../../sim/errors.ts';
import type { Game } from '../../../sim/game.ts';
import { decodeValue } from '../../../sim/state/decode.ts';
import { Encoder, encodeValue } from '../../../sim/state/encode.ts';
import type { TypedArray } from '../../../sim/state/format.ts';
import { isObject, tableParts } from '../../../sim/state/walk.ts';
import { MAX_VIEW_BYTES } from '../../protocol/view-messages.ts';

const MAX_VIEW_DEPTH = 64;

/**
 * Encodes what a thin client is sent. It copies the value into a tree first: whether two parts of a view
 * are one object is a fact about the hidden state, and the state's encoding would tell it.
 */
export class ViewEncoder {
  private readonly encoder: Encoder;
  private objects = 0;

  constructor(game: Game) {
    this.encoder = new Encoder({ use: 'view', classes: game.classes ?? {}, setup: [] });
  }

  /** Whatever goes wrong in `make`, or with its value, is a `bad-view` error. */
  encode(name: 'view' | 'result', make: () => unknown): Uint8Array {
    try {
      this.objects = 0;
      const tree = this.copy(make(), 0);
      const bytes = this.encoder.encode(tree, { [name]: tree });
      if (bytes.length > MAX_VIEW_BYTES) this.refuseSize();
      return bytes.slice();
    } catch (cause) {
      throw new LockstepError('bad-view', `cannot send the ${name}: ${messageOf(cause)}`, { cause });
    }
  }

  private refuseSize(): never {
    throw new Error(`it is over the limit of ${MAX_VIEW_BYTES} bytes`);
  }

  private copy(value: unknown, depth: number): unknown {
    if (!isObject(value)) return value;
    if (depth === MAX_VIEW_DEPTH) throw new Error(`it has a cycle, or is over ${MAX_VIEW_DEPTH} levels deep`);
    // Each object takes at least two bytes.
    if (2 * ++this.objects > MAX_VIEW_BYTES) this.refuseSize();
    const below = depth + 1;
    if (Array.isArray(value)) return value.map((item) => this.copy(item, below));
    const prototype = Object.getPrototypeOf(value);
    if (prototype !== Object.prototype) {
      if (ArrayBuffer.isView(value)) return (value as TypedArray).slice();
      if (value instanceof Set) return new Set(this.copy([...value], depth) as unknown[]);
      if (value instanceof Map) return new Map(this.copy([...value], depth) as [unknown, unknown][]);
      if (tableParts(value)) return decodeValue(encodeValue(value));
    }
    const fields: Record<string, unknown> = { ...value };
    for (const key in fields) if (isObject(fields[key])) fields[key] = this.copy(fields[key], below);
    return prototype === Object.prototype ? fields : Object.setPrototypeOf(fields, prototype);
  }
}

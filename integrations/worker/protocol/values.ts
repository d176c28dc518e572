// A game's values cross in the encoding of snapshots, which keeps classes, tables, constants and shared objects.
import type { Game } from '../../../sim/game.ts';
import { Codecs } from '../../../sim/libraries/codecs.ts';
import { Encoder } from '../../../sim/state/encode.ts';
import type { Scope } from '../../../sim/state/format.ts';
import { packError, unpackError } from './errors.ts';
import { InPlaceDecoder } from './in-place-decoder.ts';
import type { Encoded } from './messages.ts';

export function bytesIn(encoded: Encoded): Uint8Array {
  if (encoded instanceof Uint8Array) return encoded;
  throw unpackError(encoded);
}

/** Encodes and decodes what is not a snapshot: views, effects and results. */
export class ValueCodec {
  private readonly scope: Scope;
  private readonly encoder: Encoder;

  /** Without a world's scope, values cannot point into a setup or constants. */
  constructor({ classes = {}, codecs }: Game, world?: Scope) {
    // Nobody would free what the page loads from an effect or a view, so such objects are refused.
    const light = codecs && Object.entries(codecs).filter(([, codec]) => !codec.dispose);
    this.scope = {
      ...{ classes, setup: world?.setup ?? [], constants: world?.constants },
      codecs: light && new Codecs(Object.fromEntries(light)),
      use: 'view',
    };
    this.encoder = new Encoder(this.scope);
  }

  /** An error calls the value `name`. One that `read` throws is passed on to the page as well. */
  encode(name: string, read: () => unknown): Encoded {
    try {
      const value = read();
      // In a list, since codecs put a loaded object into whatever holds it.
      return this.encoder.encode([value], { [name]: value }).slice();
    } catch (error) {
      return packError(error);
    }
  }

  decode(encoded: Encoded): unknown {
    const decoder = new InPlaceDecoder(bytesIn(encoded), this.scope);
    const list = decoder.all() as unknown[];
    if (decoder.hasSaved) this.scope.codecs?.loadAll(decoder.built);
    return list[0];
  }
}

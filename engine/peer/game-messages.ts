import { Reader, Writer } from '../../sim/bytes.ts';
import { type CommandCodec, commandCodec } from '../../sim/commands/codec.ts';
import type { Order } from '../../sim/commands/field.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { Game } from '../../sim/game.ts';
import { checksumOf } from '../../sim/hash.ts';

const MAX_MESSAGE_BYTES = 256;
const CHECKSUM_BYTES = 4;

/**
 * Packs the messages that a game declares. Peers do not compare these declarations on joining, since no result
 * depends on them. So each message starts with their checksum, and a peer that has others ignores it.
 */
export class GameMessages {
  private made: { readonly codec: CommandCodec; readonly checksum: number } | undefined;

  constructor(private readonly game: Game) {}

  /** Throws, naming the field, if the game does not declare such a message. */
  encode(message: unknown): Uint8Array {
    const { codec, checksum } = this.declared();
    const bytes = codec.encode(message);
    if (bytes.length > MAX_MESSAGE_BYTES)
      throw new LockstepError(
        'bad-command',
        `a message must pack into ${MAX_MESSAGE_BYTES} bytes, and this one takes ${bytes.length}`,
      );
    return new Writer().uint32(checksum).raw(bytes).take();
  }

  /** Returns `undefined` for anything but a valid message. */
  decode(bytes: Uint8Array): Order | undefined {
    if (bytes.length > CHECKSUM_BYTES + MAX_MESSAGE_BYTES) return undefined;
    try {
      const { codec, checksum } = this.declared();
      const decoded =
        new Reader(bytes).uint32() === checksum && codec.decode(bytes.subarray(CHECKSUM_BYTES), 0);
      if (!decoded) return undefined;
      const { player, ...message } = decoded;
      return message;
    } catch {
      return undefined;
    }
  }

  /** Checked on first use, since a game of release 1 may keep something else under `messages`. */
  private declared(): NonNullable<GameMessages['made']> {
    const { messages } = this.game;
    this.made ??= {
      codec: commandCodec(messages, 'message'),
      checksum: checksumOf(new Writer().json(messages).take()),
    };
    return this.made;
  }
}

// The two messages that are sent every turn have hand-written codecs, since the declared shapes cost a relay
// a twentieth of its CPU. A test holds them to the declarations in messages.ts.
import { Reader, type Writer } from '../../sim/bytes.ts';
import { MAX_COMMAND_BYTES } from '../../sim/commands/codec.ts';
import { MAX_BUNDLE_COMMANDS, MAX_FRAME_TURNS, type ServerMessage, type ToRoom, toRoom } from './messages.ts';
import { unpack } from './shape.ts';

const BUNDLE = 1;
const TURNS = 1;

export function readFromPeer(frame: Uint8Array): ToRoom {
  if (frame[0] !== BUNDLE) return unpack(toRoom, frame);
  const reader = new Reader(frame, 1);
  const elapsedMs = reader.uint();
  const busy = reader.uint(1) === 1;
  const commands: Uint8Array[] = [];
  for (let left = reader.uint(MAX_BUNDLE_COMMANDS); left > 0; left--)
    commands.push(reader.bytes(MAX_COMMAND_BYTES));
  const closes = reader.uint();
  const checksums: number[] = [];
  for (let left = reader.uint(MAX_FRAME_TURNS); left > 0; left--) checksums.push(reader.uint32());
  reader.end();
  return { kind: 'bundle', elapsedMs, busy, commands, closes, checksums };
}

/** The part of a `turns` message that is the same for all who have got equally far. */
export function packTurnsBody(
  writer: Writer,
  { turns, checksums }: Pick<ServerMessage<'turns'>, 'turns' | 'checksums'>,
): Uint8Array {
  writer.uint(turns.length);
  for (const turn of turns) writer.bytes(turn);
  writer.uint(checksums.length);
  for (const checksum of checksums) writer.uint32(checksum);
  return writer.take();
}

/** The body of a heartbeat, which has no turns and no checksums. */
export const NO_TURNS = Uint8Array.of(0, 0);

export function packTurns(
  writer: Writer,
  elapsedMs: number,
  transitChangeMs: number | undefined,
  body: Uint8Array,
): Uint8Array {
  writer.byte(TURNS).uint(elapsedMs);
  if (transitChangeMs === undefined) writer.byte(0);
  else writer.byte(1).int(transitChangeMs);
  return writer.raw(body).take();
}

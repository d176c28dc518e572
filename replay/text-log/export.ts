import type { Entry } from '../../engine/protocol/log.ts';
import { type CommandCodec, commandCodec } from '../../sim/commands/codec.ts';
import { openReader, type ReplaySource } from '../files.ts';
import { RESET_CAUSES } from '../format/format.ts';
import { entriesOf } from '../playing/seek.ts';
import { headerOf, type Row, toHex } from './log-header.ts';

/** An entry as a line of the log shows it, but for its turn. */
export function rowOf(entry: Entry, codec: CommandCodec): Row {
  if (entry.kind !== 'command') {
    const { kind, ...fields } = entry;
    return { event: kind, ...fields };
  }
  const decoded = codec.decode(entry.bytes, entry.player);
  if (!decoded) return { player: entry.player, bytes: toHex(entry.bytes) };
  const { player, ...command } = decoded;
  return { player, command };
}

/**
 * The log as lines of JSON: the setup, then every command and event. It needs no game code.
 * A damaged replay throws after its last good line.
 */
export function* exportLog(source: ReplaySource): Generator<string, undefined> {
  const [reader, close] = openReader(source);
  try {
    const codec = commandCodec(reader.setup.commands);
    yield JSON.stringify(headerOf(reader));
    let after = 0;
    for (const segment of reader.segments) {
      const { reset } = segment;
      if (reset) {
        const snapshot = toHex(reader.snapshot(reset));
        yield JSON.stringify({
          turn: reset.turn,
          event: 'reset',
          cause: RESET_CAUSES[reset.count],
          after,
          snapshot,
        });
      }
      for (const frame of reader.frames(segment)) {
        for (const entry of entriesOf(frame))
          yield JSON.stringify({ turn: frame.turn, ...rowOf(entry, codec) });
      }
      after = segment.through;
    }
    if (reader.damage) throw reader.damage;
  } finally {
    close();
  }
}

// Reads the lines of an exported log, which a person may have edited.
import {
  decodeTurn,
  type Entry,
  encodeTurn,
  MAX_SPEED_PERCENT,
  MIN_SPEED_PERCENT,
} from '../../engine/protocol/log.ts';
import { type CommandCodec, commandCodec } from '../../sim/commands/codec.ts';
import { messageOf, wholeNumber } from '../../sim/errors.ts';
import { isObject, show } from '../../sim/state/walk.ts';
import { snapshotTurn } from '../../sim/world.ts';
import { RESET_CAUSES, type ResetCause } from '../format/format.ts';
import { allowOnly, badRow, fromHex, inField, type LogHeader, type Row, readHeader } from './log-header.ts';

export interface LogReset {
  readonly turn: number;
  /** The last turn recorded before it. */
  readonly after: number;
  readonly cause: ResetCause;
  readonly snapshot: Uint8Array;
}

export interface Log extends LogHeader {
  readonly resets: LogReset[];
  readonly entries: Map<number, Entry[]>;
}

/** Importing takes time and memory for every turn, even an empty one. */
const MAX_LOG_TURNS = 20_000_000;

const EVENT_FIELDS: Record<Exclude<Entry['kind'], 'command'>, readonly string[]> = {
  arrival: ['player'],
  departure: ['player', 'reason'],
  refused: ['player', 'reason'],
  pause: ['player'],
  speed: ['player', 'percent'],
  end: ['reason'],
};

function parse(line: string): Row {
  let row: unknown;
  try {
    row = JSON.parse(line);
  } catch {
    throw badRow('this is not JSON in UTF-8');
  }
  if (!isObject(row) || Array.isArray(row)) throw badRow(`a line must be a JSON object, not ${show(row)}`);
  return row as Row;
}

function resetOf(row: Row, { lastTurn, resets }: Log): LogReset {
  allowOnly(row, ['turn', 'event', 'cause', 'after', 'snapshot']);
  const earlier = resets.at(-1)?.turn;
  const turn = wholeNumber('turn', row.turn, (earlier ?? -1) + 1, lastTurn);
  const cause = RESET_CAUSES.find((each) => each === row.cause);
  if (!cause) throw badRow(`cause must be one of ${RESET_CAUSES.join(', ')}, not ${show(row.cause)}`);
  const snapshot = fromHex('snapshot', row.snapshot);
  const taken = inField('snapshot', () => snapshotTurn(snapshot));
  if (taken !== turn) throw badRow(`turn must be ${taken}, the turn of the snapshot`);
  return { turn, after: wholeNumber('after', row.after, 0, turn), cause, snapshot };
}

function entryOf(row: Row, { setup }: Log, codec: CommandCodec): Entry {
  const seat = (): number => wholeNumber('player', row.player, 0, setup.players - 1);
  if (row.event === undefined) {
    const field = 'bytes' in row ? 'bytes' : 'command';
    allowOnly(row, ['turn', 'player', field]);
    const entry = {
      kind: 'command',
      player: seat(),
      bytes: field === 'bytes' ? fromHex(field, row.bytes) : codec.encode(row.command),
    } as const;
    return inField(field, () => decodeTurn(encodeTurn([entry]))[0]);
  }
  if (typeof row.event !== 'string' || !Object.hasOwn(EVENT_FIELDS, row.event)) {
    throw badRow(
      `event must be one of ${Object.keys(EVENT_FIELDS).join(', ')}, reset, not ${show(row.event)}`,
    );
  }
  const fields = EVENT_FIELDS[row.event as keyof typeof EVENT_FIELDS];
  allowOnly(row, ['turn', 'event', ...fields]);
  if (fields.includes('player')) seat();
  if (fields.includes('percent')) wholeNumber('percent', row.percent, MIN_SPEED_PERCENT, MAX_SPEED_PERCENT);
  try {
    if (typeof row.reason === 'string' || !fields.includes('reason')) {
      return decodeTurn(encodeTurn([{ ...row, kind: row.event } as Entry]))[0];
    }
  } catch {
    // Only the reason is left to be wrong, and the codec knows which ones there are.
  }
  throw badRow(`reason cannot be ${show(row.reason)} for the event ${row.event}`);
}

function onLine<T>(number: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw badRow(`line ${number}: ${messageOf(error)}`);
  }
}

export function readLog(text: string): Log {
  // Trimming also takes away a byte order mark and a carriage return.
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  const rows = lines.flatMap((line, index) =>
    line ? [[index + 1, onLine(index + 1, () => parse(line))] as const] : [],
  );
  if (rows.length === 0) throw badRow('the log is empty');
  const [[headerLine, header], ...rest] = rows;
  const log: Log = { ...onLine(headerLine, () => readHeader(header)), resets: [], entries: new Map() };
  const codec = onLine(headerLine, () => commandCodec(log.setup.commands));
  for (const [line, row] of rest)
    if (row.event === 'reset') log.resets.push(onLine(line, () => resetOf(row, log)));
  const firstTurn = log.resets[0]?.after === 0 ? log.resets[0].turn : 0;
  onLine(headerLine, () => wholeNumber('lastTurn', log.lastTurn, firstTurn, firstTurn + MAX_LOG_TURNS));
  for (const [line, row] of rest) {
    if (row.event === 'reset') continue;
    onLine(line, () => {
      if (typeof row.turn === 'number' && row.turn > log.lastTurn) {
        throw badRow(`turn ${row.turn} is past the lastTurn of line ${headerLine}, which is ${log.lastTurn}`);
      }
      const turn = wholeNumber('turn', row.turn, firstTurn + 1, log.lastTurn);
      const gap = log.resets.find((reset) => reset.after < turn && turn <= reset.turn);
      if (gap) throw badRow(`turn ${turn} is skipped by the reset at turn ${gap.turn}`);
      const entries = log.entries.get(turn) ?? [];
      entries.push(entryOf(row, log, codec));
      log.entries.set(turn, entries);
    });
  }
  return log;
}

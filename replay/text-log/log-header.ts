// The first line of an exported log. The setup is in it twice: in readable fields, and as its exact bytes,
// since a tool that sorts keys would otherwise change the order that commands and hashes depend on.
import { type SetupRecord, setupRecord } from '../../engine/protocol/log.ts';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { LockstepError, messageOf, wholeNumber } from '../../sim/errors.ts';
import { type SetupOptions, specFor } from '../../sim/spec.ts';
import { decodeValue } from '../../sim/state/decode.ts';
import { isObject, show } from '../../sim/state/walk.ts';
import { MAX_TURN, namesShape } from '../format/format.ts';
import type { ReplayReader } from '../format/reader.ts';
import { toJson } from './json.ts';

export type Row = Record<string, unknown>;

export interface LogHeader {
  readonly setup: SetupRecord;
  readonly names: readonly string[];
  readonly lastTurn: number;
}

const LOG_FORMAT = 1;

export const badRow = (message: string): LockstepError => new LockstepError('bad-log', message);

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export function fromHex(field: string, text: unknown): Uint8Array {
  if (typeof text !== 'string' || text.length % 2 === 1 || /[^\da-f]/i.test(text)) {
    throw badRow(`${field} must be pairs of hex digits`);
  }
  return Uint8Array.from({ length: text.length / 2 }, (_, at) =>
    Number.parseInt(text.slice(2 * at, 2 * at + 2), 16),
  );
}

/** Names the field in whatever goes wrong with it. */
export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw badRow(`${field} is not valid: ${messageOf(error)}`);
  }
}

export function allowOnly(row: Row, fields: readonly string[]): void {
  const stray = Object.keys(row).find((key) => !fields.includes(key));
  if (stray !== undefined) throw badRow(`there is no field ${show(stray)} here, only ${fields.join(', ')}`);
}

/** Options that JSON cannot hold, such as typed arrays, are only in the exact bytes. */
function readableOptions({ options }: SetupRecord): unknown {
  const json = JSON.parse(JSON.stringify(toJson(decodeValue(options))));
  const again = specFor({ players: 1, options: json }).options;
  return again.length === options.length && again.every((byte, at) => byte === options[at])
    ? json
    : undefined;
}

export function headerOf({ setup, names, lastTurn }: ReplayReader): Row {
  const { game, version, seed, players, vacant, playerData } = setup;
  const options = readableOptions(setup);
  const exact = toHex(pack(setupRecord, setup));
  return {
    log: LOG_FORMAT,
    game,
    version,
    lastTurn,
    seed,
    players,
    vacant,
    names,
    playerData,
    options,
    setup: exact,
  };
}

function sortedJson(value: unknown): string {
  const byKey = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);
  return JSON.stringify(value, (_, each) =>
    isObject(each) && !Array.isArray(each) ? Object.fromEntries(Object.entries(each).sort(byKey)) : each,
  );
}

export function readHeader(row: Row): LogHeader {
  if (row.log === undefined) throw badRow('a log must start with the line that holds its setup');
  if (row.log !== LOG_FORMAT)
    throw badRow(`log is ${show(row.log)}, but this version reads log ${LOG_FORMAT}`);
  allowOnly(row, [
    'log',
    'game',
    'version',
    'lastTurn',
    'seed',
    'players',
    'vacant',
    'names',
    'playerData',
    'options',
    'setup',
  ]);
  const packed = fromHex('setup', row.setup);
  const exact = inField('setup', () => unpack(setupRecord, packed));
  const { game = exact.game, version = exact.version, names = [] } = row;
  for (const [field, text] of Object.entries({ game, version })) {
    if (typeof text !== 'string') throw badRow(`${field} must be a string, not ${show(text)}`);
  }
  if (!Array.isArray(names) || names.some((name) => typeof name !== 'string'))
    throw badRow('names must be a list of strings');
  const isEdited = (field: string, original: unknown) =>
    field in row && sortedJson(row[field]) !== sortedJson(original);
  const spec = specFor({
    ...{ ...exact, ...row, options: row.options },
    playerData: isEdited('playerData', exact.playerData) ? row.playerData : exact.playerData,
  } as SetupOptions);
  const options = isEdited('options', readableOptions(exact)) ? spec.options : exact.options;
  const setup = { ...exact, ...spec, game, version, options } as SetupRecord;
  return {
    setup: inField('the setup', () => unpack(setupRecord, pack(setupRecord, setup))),
    names: inField('names', () => unpack(namesShape, pack(namesShape, names))),
    lastTurn: wholeNumber('lastTurn', row.lastTurn, 0, MAX_TURN),
  };
}

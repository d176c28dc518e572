import { expect, test } from 'vitest';
import {
  desyncReplay,
  diffReplays,
  exportLog,
  importLog,
  replayInfo,
  verifyReplay,
} from '../../exports/replay.ts';
import { toJson } from '../../replay/text-log/json.ts';
import { Table } from '../../sim/state/table.ts';
import { frozen, played, spoil, thrownBy } from './support.ts';

const { replay, hashes } = played({ options: { zone: { y: 1, x: 2 }, endAt: 500 } });
const lines = [...exportLog(replay)];
const edited = (change) => {
  const rows = lines.map((line) => JSON.parse(line));
  change(rows);
  return rows.map((row) => JSON.stringify(row)).join('\n');
};
const spawn = { type: 'spawn', x: 1, hp: 30, fast: false };

test('an exported log plays again, with the game or without', () => {
  const text = lines.join('\n');
  expect(lines).toHaveLength(replayInfo(replay).commands + 2);
  expect(verifyReplay(frozen, importLog(text))).toMatchObject({ hash: hashes[100], checked: { turns: 0 } });
  expect(verifyReplay(frozen, importLog(text, frozen))).toMatchObject({
    hash: hashes[100],
    checked: { turns: 100 },
  });
  expect(diffReplays(replay, importLog(text, frozen), frozen).message).toBe(
    'the replays are alike from turn 0 to 100',
  );
});

test('CRLF, a BOM, blank lines and reordered keys import the same', () => {
  const reversed = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  const messy = `\ufeff${lines.map((line) => JSON.stringify(JSON.parse(line), reversed)).join('\r\n \r\n')}\r\n`;
  expect(importLog(messy)).toEqual(importLog(lines.join('\n')));
});

test('options that JSON cannot hold survive the log', () => {
  const live = played({ turns: 10, options: { map: new Uint8Array(3), zero: -0 } });
  expect(verifyReplay(frozen, importLog([...exportLog(live.replay)].join('\n'))).hash).toBe(live.hashes[10]);
});

test('edits take effect, and diff finds them', () => {
  const diffOf = (change) => diffReplays(replay, importLog(edited(change), frozen), frozen);
  expect(diffOf((rows) => rows.push({ turn: 2, player: 1, command: spawn }))).toMatchObject({
    what: 'commands',
    turn: 2,
  });
  const index = lines.findIndex((line) => line.includes('"spawn"'));
  const { turn, command } = JSON.parse(lines[index]);
  expect(diffOf((rows) => (rows[index].command.fast = !command.fast)).message).toMatch(
    `turn ${turn}: the commands differ: entries[0].command.fast is ${command.fast}, theirs ${!command.fast}`,
  );
  expect(diffOf((rows) => (rows[0].seed = 9)).message).toBe('the setups differ: seed is 0, theirs 9');
  expect(
    replayInfo(
      importLog(
        edited((rows) => (rows[0].options.endAt = 7)),
        frozen,
      ),
    ),
  ).toMatchObject({ lastTurn: 7, ending: 'finished' });
});

test('rows added out of order are put in seat order', () => {
  const text = edited((rows) =>
    rows.push(
      ...[
        [1, 5],
        [0, 6],
        [1, 7],
      ].map(([player, x]) => ({ turn: 100, player, command: { ...spawn, x } })),
    ),
  );
  const last = [...exportLog(importLog(text))].slice(-4).map((line) => JSON.parse(line));
  expect(last.map((row) => row.command?.x ?? row.event)).toEqual([6, 5, 7, 'end']);
});

test.each([
  [{ turn: 2, player: 0, command: { ...spawn, x: 100 } }, 'spawn.x must be a whole number from 0 to 99'],
  [{ turn: 2, player: 2, command: spawn }, 'player must be a whole number from 0 to 1'],
  [{ turn: '2', player: 0, command: spawn }, 'turn must be a whole number from 1 to 100'],
  [{ turn: 101, player: 0, command: spawn }, 'turn 101 is past the lastTurn of line 1'],
  [{ turn: 2, player: 0, comand: spawn }, 'there is no field "comand"'],
  [{ turn: 2, event: 'departure', player: 0, reason: 'bored' }, 'reason cannot be "bored"'],
  [{ turn: 2, event: 'constructor' }, 'event must be one of'],
  [{ turn: 2, player: 0, bytes: 'xyz' }, 'bytes must be pairs of hex digits'],
  [[], 'a line must be a JSON object'],
])('a bad row is reported by line and field %#', (row, message) => {
  expect(thrownBy(() => importLog(edited((rows) => rows.splice(2, 0, row))))).toMatch(
    `bad-log: line 3: ${message}`,
  );
});

test('a log without its first line, or with broken JSON, says so', () => {
  expect(thrownBy(() => importLog(lines.slice(1).join('\n')))).toMatch('line 1: a log must start with');
  expect(thrownBy(() => importLog(`${lines[0]}\n\n{"turn":`))).toMatch('line 3: this is not JSON');
  expect(thrownBy(() => importLog('\n'))).toMatch('the log is empty');
});

test('diff tells state from commands, and names the field', () => {
  const step = (state, context) => {
    frozen.step(state, context);
    if (context.turn === 30) state.ground[7] = 9;
  };
  const [ours, theirs] = [played().replay, played({ game: { ...frozen, step } }).replay];
  expect(diffReplays(ours, theirs)).toMatchObject({ what: 'state', turn: 30, differences: [] });
  expect(diffReplays(ours, theirs, frozen).message).toMatch(
    /^turn 30: the states differ: ground\[7\] is \d, theirs 9 \(at turn 50\)$/,
  );
});

test('the evidence of a tie is settled by the log', () => {
  const reports = [];
  played({
    onMatch(match) {
      spoil(0, 40)(match);
      match.on('desync', (report) => reports.push(report));
    },
  });
  expect(reports).toHaveLength(2);
  for (const report of reports) {
    const { ok, sides, message } = verifyReplay(frozen, desyncReplay(report));
    expect([ok, ...sides.toSorted((a, b) => a.peer - b.peer).map(({ agrees }) => agrees)]).toEqual([
      false,
      false,
      true,
    ]);
    expect(message).toMatch('at turn 41 the log disagrees with peer 0: scores.get(0).points');
  }
});

test('any state has a JSON form', () => {
  const units = new Table({ hp: 'int8' });
  units.add({ hp: 3 });
  const shared = { zero: -0 };
  const state = {
    deep: [shared],
    shared,
    units,
    map: new Map([[1n, new Set([undefined])]]),
    raw: Uint8Array.of(1),
  };
  expect(JSON.parse(JSON.stringify(toJson(state)))).toEqual({
    deep: [{ $ref: 'shared' }],
    shared: { zero: { $value: '-0' } },
    units: [{ $id: 1, hp: 3 }],
    map: { $map: [[{ $value: '1n' }, { $set: [{ $value: 'undefined' }] }]] },
    raw: [1],
  });
  expect(JSON.stringify(toJson(new Array(20_000).fill(0).reduce((next) => ({ next }))))).toMatch('$tooDeep');
});

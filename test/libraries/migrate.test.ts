import { defineGame, field, startLocal } from 'lockstep-rts';
import { openReplay, record } from 'lockstep-rts/replay';
import { expect, test } from 'vitest';
import { commonHashes, virtualTable } from '../support/table.ts';
import { coded, countingGame, KINDS, nativeLibrary, thrownBy } from './support.ts';

class Catapult {
  stones = 3;
}
const kinds = { archer: { hp: 40 }, slinger: { hp: 9 } };
const first = defineGame({
  name: 'siege',
  version: '1',
  commands: { wait: {} },
  classes: { Catapult },
  constants: { kinds },
  init: () => ({ gold: 0, units: [kinds.archer, kinds.slinger, new Catapult()] }),
  step: (state) => void state.gold++,
});
const archer = { hp: 45 };
const replaceRemoved = (state) => ({
  ...state,
  wood: 0,
  units: state.units.map((unit) => (unit.$removed ? { was: unit.$removed, stones: unit.stones } : unit)),
});
const second = (migrate) =>
  defineGame({
    name: 'siege',
    version: '2',
    commands: { chop: { n: field.int(0, 9) }, wait: {} },
    constants: { kinds: { archer } },
    init: () => ({}),
    step(state, { commands }) {
      for (const { n = 0 } of commands) state.wood += n;
    },
    migrate,
  });

async function played(game) {
  const table = virtualTable({ game });
  const [{ match }] = await table.seat(2);
  const recording = record(match, { keyframeTurns: 20 });
  table.clock.run(2600);
  return { match, from: match.save(), replay: recording.bytes() };
}

test('a save opens under new rules with more commands, and meets what has gone', async () => {
  const { match, from } = await played(first);
  const versions = [];
  const game = second((state, { version }) => {
    versions.push(version);
    return replaceRemoved(state);
  });
  const table = virtualTable({ game });
  const peers = await table.seat(2, { from, seed: undefined });
  const recording = record(peers[0].match);
  peers[1].match.send({ type: 'chop', n: 4 });
  table.clock.run(1000);
  const watcher = await table.join({ spectator: true });
  table.clock.run(1000);
  expect(watcher.match.state).toEqual({
    gold: match.turn,
    wood: 4,
    units: [archer, { was: 'kinds.slinger' }, { was: 'Catapult', stones: 3 }],
  });
  expect(watcher.match.state.units[0]).toBe(archer);
  expect(new Set(versions)).toEqual(new Set(['1']));
  expect(commonHashes([...peers, watcher]).size).toBe(1);
  expect(openReplay(second(), recording.bytes()).turn).toBe(match.turn);
});

test.each([
  [undefined, 'version-mismatch', /version "1".*version "2".*give the game a migrate/],
  [(state) => state, 'bad-state', /units\[1\] is "kinds\.slinger" of the save.*replace it in migrate/],
  [(state) => state.nothing.here, 'migrate-failed', /migrate failed on a save of version "1"/],
])('a save that cannot be opened says why: %#', async (migrate, code, message) => {
  const { from } = await played(first);
  expect(thrownBy(() => startLocal(second(migrate), { from }))).toMatchObject(coded(code, message));
});

test('an old replay needs its old rules, except to go on from a keyframe', async () => {
  const { replay } = await played(first);
  const game = second(replaceRemoved);
  expect(thrownBy(() => openReplay(game, replay))).toMatchObject(coded('version-mismatch', /only the rules/));
  expect(thrownBy(() => startLocal(game, { from: replay, fromTurn: 25 }))).toMatchObject(
    coded('version-mismatch', /only the rules that recorded/),
  );
  const match = startLocal(game, { from: replay, fromTurn: 20 });
  expect(match.state.gold).toBe(20);
  match.leave();
});

test("a codec's object that migrate drops is freed, and a removed codec hands over what it saved", async () => {
  const { match, from } = await played(countingGame(nativeLibrary()));
  const library = nativeLibrary();
  const keys = { version: '2', cache: undefined, step() {} };
  const dropping = startLocal(countingGame(library, { ...keys, migrate: () => ({}) }), { from });
  expect([library.made(), library.live.size]).toEqual([1, 0]);
  const migrate = ({ counter }) => ({ was: counter.$removed, total: counter.saved });
  const plain = startLocal(countingGame(library, { ...keys, codecs: undefined, migrate }), { from });
  expect(plain.state).toEqual({ was: 'counter', total: match.state.counter.total });
  for (const each of [dropping, plain]) each.leave();
});

test('the save of a game without snapshots holds no state to migrate', async () => {
  const keys = KINDS['no snapshots'];
  const { from } = await played(countingGame(nativeLibrary(), keys));
  const game = countingGame(nativeLibrary(), { ...keys, version: '2', migrate: (state) => state });
  expect(thrownBy(() => startLocal(game, { from }))).toMatchObject(
    coded('version-mismatch', /holds commands/),
  );
});

test.each([
  [(state) => state.units.push(archer), /it returns 4; return the state, or nothing/],
  [async (state) => state, /cannot be async/],
])('a migrate that returns something other than a state is refused: %#', async (migrate, message) => {
  const { from } = await played(first);
  expect(thrownBy(() => startLocal(second(migrate), { from }))).toMatchObject(
    coded('migrate-failed', message),
  );
});

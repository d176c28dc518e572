import { record, verifyReplay } from 'lockstep-rts/replay';
import { describe, expect, test } from 'vitest';
import { meshMessage } from '../../engine/mesh/messages.ts';
import { pack } from '../../engine/protocol/shape.ts';
import { createRandom } from '../../sim/numbers/random.ts';
import { ledger } from '../support/ledger.ts';
import { commonHashes } from '../support/table.ts';
import { meshTable } from './table.ts';

const departures = ({ heard }) => heard.turn.flatMap(({ left }) => left);
const machinesOf = (peers) => peers.map(({ machine }) => machine);

function expectPlaying(clock, peers) {
  const before = peers.map(({ match }) => match.turn);
  clock.run(1000);
  for (const [index, { match }] of peers.entries())
    expect(match.turn - before[index]).toBeGreaterThanOrEqual(19);
  expect(commonHashes(peers).size).toBe(1);
}

test('players leave one by one, after their last commands, without a stall', async () => {
  const { seat, clock } = meshTable();
  const peers = await seat(4);
  const last = peers[3];
  for (const { match } of peers.slice(0, 3)) {
    clock.run(1000);
    match.send({ type: 'add', n: 1 });
    match.leave();
  }
  clock.run(500);
  expectPlaying(clock, [last]);
  expect(last.match.state.counts).toEqual([1, 1, 1, 0]);
  expect(departures(last)).toEqual([0, 1, 2].map((player) => ({ player, reason: 'left' })));
  expect(last.match.stats.stallMs).toBeLessThan(50);
});

test('a leave that reaches only some is not waited out', async () => {
  const { seat, clock, datagrams } = meshTable();
  const [a, b, c] = await seat(3);
  clock.run(1000);
  datagrams.cut(a.machine, b.machine);
  a.match.send({ type: 'add', n: 1 });
  a.match.leave();
  clock.run(2000);
  expectPlaying(clock, [b, c]);
  expect(b.match.state.counts).toEqual([1, 0, 0]);
  expect(departures(b)).toEqual([{ player: 0, reason: 'left' }]);
});

test('the match outlives the relay and its creator', async () => {
  const { seat, clock, network } = meshTable();
  const [creator, ...rest] = await seat(3, { timeoutMs: 3000 });
  clock.run(1000);
  network.relay.machine.crash();
  creator.machine.crash(true);
  clock.run(2500);
  expect(rest[0].match.status).toEqual({ kind: 'waiting', waitingFor: [{ player: 0, cause: 'network' }] });
  clock.run(70_000);
  expectPlaying(clock, rest);
  expect(departures(rest[0])).toEqual([{ player: 0, reason: 'timeout' }]);
});

test('five of eight play on after three close their pages, each before the last has timed out', async () => {
  const { seat, clock } = meshTable();
  const peers = await seat(8);
  clock.run(1000);
  for (const [closing, thenMs] of [
    [7, 25_000],
    [6, 20_000],
    [0, 35_000],
  ]) {
    peers[closing].machine.crash();
    clock.run(thenMs);
  }
  expectPlaying(clock, peers.slice(1, 6));
  expect(departures(peers[1])).toEqual([0, 6, 7].map((player) => ({ player, reason: 'timeout' })));
}, 60_000);

test('a member that missed the schedule of a failed leader is not dropped with it', async () => {
  const { seat, datagrams, clock } = meshTable();
  const peers = await seat(7, { timeoutMs: 5000 });
  peers[3].match.pause();
  clock.run(2000);
  datagrams.cut(peers[0].machine, peers[6].machine);
  peers[3].match.resume();
  // Each next proposer fails before it would propose.
  for (const [failing, afterMs] of [300, 4000, 4000].entries()) {
    clock.run(afterMs);
    peers[failing].machine.crash();
  }
  clock.run(15_000);
  expectPlaying(clock, peers.slice(3));
  expect(departures(peers[3]).map(({ player }) => player)).toEqual([0, 1, 2]);
}, 60_000);

test('a joiner waits for as long as the members are busy dropping others', async () => {
  const { seat, clock, enter } = meshTable();
  const peers = await seat(5, { players: 6, vacant: [5] });
  clock.run(1000);
  peers[4].machine.crash();
  const joining = enter();
  clock.run(25_000);
  peers[0].machine.crash();
  const late = await clock.until(joining);
  clock.run(1000);
  expectPlaying(clock, [...peers.slice(1, 4), late]);
}, 60_000);

test('an outage shorter than the timeout drops nobody, though it breaks the links', async () => {
  const { seat, clock } = meshTable();
  const peers = await seat(3);
  clock.run(1000);
  peers[0].machine.offlineUntilMs = clock.now() + 20_000;
  for (const { match } of peers) match.send({ type: 'add', n: 1 });
  clock.run(24_000);
  expectPlaying(clock, peers);
  for (const peer of peers) {
    expect(departures(peer)).toEqual([]);
    expect(peer.match.state.counts).toEqual([1, 1, 1]);
  }
});

test.each([
  [
    [0, 1],
    [2, 3],
  ],
  [
    [0, 3],
    [1, 2],
  ],
  [[1, 2, 3], [0]],
])('after a partition, %j go on and %j end with an error', async (winners, losers) => {
  const { seat, clock, datagrams } = meshTable();
  const peers = await seat(4, { timeoutMs: 1000 });
  const [going, stopped] = [winners, losers].map((seats) => seats.map((each) => peers[each]));
  clock.run(1000);
  datagrams.partition(machinesOf(going), machinesOf(stopped));
  clock.run(3000);
  expect(stopped[0].match.status.kind).toBe('reconnecting');
  clock.run(15_000);
  expectPlaying(clock, going);
  for (const { match } of stopped) {
    expect(match.turn).toBeLessThan(25);
    expect(match.ending.error).toMatchObject({
      code: 'no-quorum',
      message: expect.stringContaining(`no contact with players ${winners.join(', ')}`),
    });
  }
});

test('a dropped peer discards its void turns, rejoins without the relay, and loses no command', async () => {
  const { seat, clock, datagrams, network } = meshTable();
  const peers = await seat(3, { timeoutMs: 1000 });
  const [a, b, mute] = peers;
  const recording = record(mute.match);
  clock.run(1000);
  network.relay.machine.crash();
  for (const { machine } of [a, b]) datagrams.cut(mute.machine, machine);
  mute.match.send({ type: 'add', n: 5 });
  clock.run(3000);
  expect([mute, a].map(({ match }) => match.state.counts[2])).toEqual([1, 0]);
  expect(mute.match.status.kind).toBe('reconnecting');
  mute.match.send({ type: 'add', n: 6 });
  datagrams.heal();
  clock.run(3000);
  expectPlaying(clock, peers);
  expect(mute.heard.reset).toMatchObject([{ cause: 'rejoin' }]);
  expect(a.heard.turn.flatMap(({ commands }) => commands.map(({ n }) => n))).toEqual([5, 6]);
  recording.stop();
  expect(await verifyReplay(ledger, recording.bytes())).toMatchObject({ ok: true, hash: mute.match.hash });
});

test('a restarted process takes its seat back at once, and a wrong secret does not', async () => {
  const { seat, clock, join } = meshTable();
  const [a, ...rest] = await seat(3);
  a.match.send({ type: 'add', n: 1 });
  clock.run(3000);
  a.machine.crash(true);
  await expect(join({ secret: 'a guess' })).rejects.toMatchObject({ code: 'wrong-secret' });
  const startedAtMs = clock.now();
  const back = await join({ secret: a.match.secret });
  expect(clock.now() - startedAtMs).toBeLessThan(3000);
  back.match.send({ type: 'add', n: 1 });
  clock.run(500);
  expectPlaying(clock, [back, ...rest]);
  expect(back.match).toMatchObject({ player: 0, state: { counts: [2, 0, 0], comings: 2 } });
});

test.each([
  [0, 0],
  [0, 20_000],
  [1, 0],
])('of two players, seat %i reloads after %i ms and both play on', async (reloading, awayMs) => {
  const { seat, clock, join } = meshTable();
  const peers = await seat(2);
  const [gone] = peers.splice(reloading, 1);
  gone.match.send({ type: 'add', n: 1 });
  clock.run(3000);
  gone.machine.crash(true);
  clock.run(awayMs);
  const startedAtMs = clock.now();
  const back = await join({ secret: gone.match.secret });
  expect(clock.now() - startedAtMs).toBeLessThan(3000);
  back.match.send({ type: 'add', n: 1 });
  clock.run(500);
  expectPlaying(clock, [back, ...peers]);
  expect([back.match.state.counts[reloading], peers[0].heard.reset]).toEqual([2, []]);
});

test('a player whose budget is spent is dropped long before the timeout', async () => {
  const { seat, clock } = meshTable();
  const [a, b, c] = await seat(3, { budgetMs: 500 });
  clock.run(1000);
  c.machine.crash(true);
  clock.run(4000);
  expectPlaying(clock, [a, b]);
  expect(departures(a)).toEqual([{ player: 2, reason: 'timeout' }]);
});

describe('bad bytes cost only their sender', () => {
  const flood = Array.from({ length: 250 }, () => new Uint8Array(1000));
  const cases = {
    'an unknown message': (link) => link.send(Uint8Array.of(200)),
    'a cut heartbeat': (link) => link.sendLatest(Uint8Array.of(0)),
    'a second hello': (link) => link.send(pack(meshMessage, { kind: 'hello', incarnation: 5 })),
    'a ballot far ahead': (link) => link.send(pack(meshMessage, { kind: 'prepare', ballot: 2 ** 40 })),
    'too many commands': (link) => {
      for (let turn = 1000; turn < 1015; turn++)
        link.send(pack(meshMessage, { kind: 'bundle', turn, commands: flood, requests: [] }));
    },
  };
  test.each(Object.keys(cases))('%s', async (name) => {
    const { seat, clock } = meshTable();
    const [bad, ...rest] = await seat(3);
    clock.run(1010);
    cases[name](bad.links.get(2));
    clock.run(25_000, () => departures(rest[0]).length > 0);
    clock.run(500);
    expectPlaying(clock, rest);
    expect(departures(rest[0])).toEqual([{ player: 0, reason: 'misbehaved' }]);
    expect(bad.match.ending.error.code).toBe('malformed');
  });

  test('random messages stop nobody else', { timeout: 60_000 }, async () => {
    for (let seed = 0; seed < 34; seed++) {
      const random = createRandom(seed);
      const { seat, clock } = meshTable({ seed });
      const peers = await seat(3, { timeoutMs: 1000 });
      const [bad] = peers.splice(seed % 3, 1);
      clock.run(300);
      const noise = () =>
        Uint8Array.of(
          seed >> 1,
          ...Array.from({ length: random.int(0, 7) }, () => random.int(0, random.pick([1, 255]))),
        );
      for (let count = 0; count < 3; count++) for (const link of bad.links.values()) link.send(noise());
      clock.run(3500);
      expectPlaying(clock, peers);
    }
  });
});

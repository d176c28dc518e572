import { openLobby } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { playVirtually } from '../../testkit/virtual-match.ts';
import { ledger, ledgerBot } from '../support/ledger.ts';
import { commonHashes } from '../support/table.ts';
import { meshTable, viaMesh } from './table.ts';

const play = (options) => playVirtually(ledger, { bot: ledgerBot, players: 4, ...options }, viaMesh).peers;

function expectOneMatch(peers, turns) {
  for (const peer of peers) {
    expect(peer).toMatchObject({ turn: turns, ending: 'turns', allHashes: peers[0].allHashes, desyncs: [] });
    expect(peer.commandsApplied).toBe(peer.commandsSent);
  }
}

describe('a whole match', { timeout: 60_000 }, () => {
  test.each([1, 2, 8])('of %i plays to its set length', (players) => {
    expectOneMatch(play({ players, turns: 40, links: { rttMs: 60, jitterMs: 10 } }), 40);
  });

  test('without loss costs half the longest round trip, and at most 60 ms more', () => {
    const peers = play({ turns: 300, links: [20, 60, 100, 300].map((rttMs) => ({ rttMs })) });
    expectOneMatch(peers, 300);
    for (const { latencyMs, stallPercent } of peers) {
      expect(latencyMs.mean).toBeLessThanOrEqual(200 / 2 + 60);
      expect(stallPercent).toBe(0);
    }
  });

  test('with a quarter of all packets lost barely stalls', () => {
    const peers = play({ turns: 800, links: { rttMs: 100, loss: 0.25 } });
    expectOneMatch(peers, 800);
    for (const peer of peers) {
      expect(peer.stallPercent).toBeLessThan(1);
      expect(peer.latencyMs.mean).toBeLessThanOrEqual(180);
      expect(peer.bytesUpPerSecond).toBeLessThan(3470);
    }
  });
});

test('timelines stay together when clocks drift', async () => {
  const { seat, clock, network } = meshTable();
  const machineFor = (seat) =>
    network.machine({ rttMs: 40 }, { offsetMs: 1e7 * seat, rate: [1, 1.01, 0.99][seat] });
  const peers = await seat(3, {}, machineFor);
  clock.run(40_000);
  const turns = peers.map(({ match }) => match.turn);
  expect(Math.max(...turns) - Math.min(...turns)).toBeLessThanOrEqual(1);
  for (const { match } of peers) {
    expect(match.stats.delayMs).toBeLessThan(60);
    expect(match.stats.stallPercent).toBeLessThan(0.1);
  }
});

test('the delay follows a link that gets worse and better', async () => {
  const { seat, clock } = meshTable();
  const [{ match }, other] = await seat(2);
  clock.run(5000);
  other.machine.conditions = { rttMs: 760 };
  clock.run(5000);
  expect(match.stats.delayMs).toBeGreaterThan(200);
  expect(match.stats.rttMs).toBeCloseTo(400, -1);
  other.machine.conditions = { rttMs: 40 };
  clock.run(90_000);
  expect(match.stats.delayMs).toBeLessThan(60);
});

describe('pausing', () => {
  test('stops everyone on one turn, and anyone may resume', async () => {
    const { seat, clock } = meshTable();
    const peers = await seat(3, { timeoutMs: 1000 });
    clock.run(1000);
    peers[1].match.pause();
    peers[2].match.pause();
    clock.run(500);
    const { turn } = peers[0].match;
    peers[0].match.send({ type: 'add', n: 1 });
    clock.run(15_000);
    for (const { match } of peers) expect(match).toMatchObject({ turn, status: { kind: 'paused' } });
    peers[2].match.resume();
    clock.run(1000);
    for (const { match } of peers) {
      expect(match.turn - turn).toBeGreaterThan(14);
      expect(match.turn - turn).toBeLessThan(21);
      expect(match.state.counts).toEqual([1, 0, 0]);
    }
  });

  test("ends when the pauser's budget does, or the pauser leaves", async () => {
    const { seat, clock } = meshTable();
    const [a, b, c] = await seat(3, { budgetMs: 2000 });
    b.match.pause();
    clock.run(1500);
    expect(a.match.status).toMatchObject({ kind: 'paused', pausedBy: 1 });
    clock.run(1500);
    b.match.pause();
    clock.run(500);
    expect(c.match.status.kind).toBe('playing');
    a.match.pause();
    clock.run(500);
    const { turn } = c.match;
    a.match.leave();
    clock.run(1000);
    expect(c.match.turn).toBeGreaterThan(turn + 10);
  });

  test('lets a restarted peer back in meanwhile', async () => {
    const { seat, clock, join } = meshTable();
    const [a, , c] = await seat(3);
    clock.run(1000);
    a.match.pause();
    clock.run(500);
    c.machine.crash();
    const back = await join({ secret: c.match.secret });
    clock.run(500);
    expect(back.match).toMatchObject({ hash: a.match.hash, status: { kind: 'paused', pausedBy: 0 } });
    back.match.resume();
    clock.run(1000);
    expect(commonHashes([a, back]).size).toBe(1);
  });
});

test('a change of speed reaches everyone', async () => {
  const { seat, clock } = meshTable();
  const peers = await seat(3);
  for (const speed of [2, 0.5]) {
    peers[2].match.setSpeed(speed);
    clock.run(1000);
    const before = peers.map(({ match }) => match.turn);
    clock.run(2000);
    for (const [index, { match }] of peers.entries()) {
      expect(match.speed).toBe(speed);
      expect(Math.abs(match.turn - before[index] - 40 * speed)).toBeLessThanOrEqual(1);
    }
  }
});

test('a flood of commands arrives whole and in order', async () => {
  const { seat, clock } = meshTable({ link: { rttMs: 40, loss: 0.1 } });
  const [a, b] = await seat(2);
  const sent = Array.from({ length: 1000 }, (_, n) => n);
  for (const n of sent) a.match.send({ type: 'add', n });
  clock.run(6000);
  expect(b.heard.turn.flatMap(({ commands }) => commands.map(({ n }) => n))).toEqual(sent);
});

test('chat needs no relay', async () => {
  const { seat, clock, network } = meshTable();
  const peers = await seat(3, { name: 'Ann' });
  clock.run(500);
  network.relay.machine.crash();
  peers[1].match.chat('hello');
  clock.run(500);
  for (const { heard } of peers) expect(heard.chat).toEqual([{ from: 1, name: 'Ann', text: 'hello' }]);
});

test('a vacant seat is not waited for, and can be taken late', async () => {
  const { seat, clock, join } = meshTable();
  const [a] = await seat(2, { players: 3, vacant: [2] });
  clock.run(3000);
  const late = await join({ name: 'Cy' });
  late.match.send({ type: 'add', n: 1 });
  clock.run(1000);
  expect(a.heard.turn.flatMap(({ joined }) => joined)).toEqual([2]);
  expect(a.match.state.counts).toEqual([0, 0, 1]);
  expect(a.match.members[2]).toMatchObject({ name: 'Cy', connected: true, ready: true });
  expect(commonHashes([a, late]).size).toBe(1);
});

test('a saved game goes on, also for a peer that does not have the save', async () => {
  const first = meshTable();
  const [saver] = await first.seat(2);
  first.clock.run(2000);
  const { clock, enter } = meshTable();
  const creating = enter({ from: saver.match.save(), turns: 100 });
  clock.run(500);
  const peers = await clock.until(Promise.all([creating, enter()]));
  clock.run(5000);
  first.clock.run(5000);
  for (const { match, heard } of peers) {
    expect(heard.turn[0].turn).toBeGreaterThan(30);
    expect(match).toMatchObject({ ending: { reason: 'turns' }, hash: saver.heard.turn[99].hash });
  }
});

test('a lobby starts a mesh', async () => {
  const { clock, transport } = meshTable();
  const open = () => clock.until(openLobby(ledger, { transport: transport(), room: 'r' }));
  const [owner, guest] = [await open(), await open()];
  guest.setReady();
  clock.run(500);
  owner.start();
  const matches = await clock.until(Promise.all([owner.match, guest.match]));
  matches[1].send({ type: 'finish' });
  clock.run(2000);
  for (const { ending } of matches)
    expect(ending).toMatchObject({ reason: 'finished', result: { winner: 1 } });
});

test.each([
  [{ spectator: true }, /spectators/],
  [{ players: 9 }, /9 seats/],
  [{ players: 2, lateness: 'skip' }, /skip/],
])('%o is refused at joining', async (options, message) => {
  const refusal = { code: 'needs-room', message: expect.stringMatching(message) };
  await expect(meshTable().join(options)).rejects.toMatchObject(refusal);
});

test("asking a mesh's lobby for too many seats throws to its owner, and the lobby stays", async () => {
  const { clock, transport } = meshTable();
  const lobby = await clock.until(openLobby(ledger, { transport: transport(), room: 'r' }));
  expect(() => lobby.start({ players: 9 })).toThrow(/players.*1 to 8/);
  lobby.start({ players: 8 });
  expect((await clock.until(lobby.match)).setup.players).toHaveLength(8);
});

import { createSimulation, defineGame, field, joinMatch, localRelay, startLocal } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { observe } from '../../engine/playback/observed.ts';
import { toRoom } from '../../engine/protocol/messages.ts';
import { pack } from '../../engine/protocol/shape.ts';
import { dialStream } from '../../testkit/network/virtual-stream.ts';
import { virtualMatch } from '../../testkit/virtual-match.ts';
import { roomTransport } from '../../transport/transport.ts';
import { ledger, ledgerBot } from '../support/ledger.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

describe('playing', () => {
  test.each([1, 2, 8, 64])('%i bots agree on every turn, and every command lands once', (players) => {
    const report = virtualMatch(ledger, {
      players,
      turns: 100,
      bot: ledgerBot,
      links: { rttMs: 60, jitterMs: 10 },
    });
    expect(report.peers).toHaveLength(players);
    expect(new Set(report.peers.map((peer) => peer.allHashes)).size).toBe(1);
    for (const peer of report.peers) {
      expect(peer).toMatchObject({ turn: 100, ending: 'turns', commandsApplied: peer.commandsSent });
      expect(peer.commandsSent).toBeGreaterThan(0);
    }
  });

  test('a seed gives the same run again', () => {
    const run = (seed) =>
      virtualMatch(ledger, {
        seed,
        turns: 100,
        bot: ledgerBot,
        links: { rttMs: 60, jitterMs: 20, loss: 0.05 },
      });
    expect(run(3)).toEqual(run(3));
    expect(run(3)).not.toEqual(run(4));
  });

  test('a networked match equals one stepped by hand, with commands in seat order', async () => {
    const table = virtualTable();
    const [a, b] = await table.seat(2);
    table.clock.run(500);
    for (const [peer, n] of [
      [b, 1],
      [b, 2],
      [a, 3],
    ])
      peer.match.send({ type: 'add', n });
    expect(b.match.pending).toEqual([
      { type: 'add', n: 1, player: 1 },
      { type: 'add', n: 2, player: 1 },
    ]);
    table.clock.run(500);
    expect(b.match.pending).toEqual([]);
    expect(a.heard.effect).toEqual([3, 1, 2]);
    const simulation = createSimulation(ledger, { players: 2, seed: 7 });
    for (const { turn, commands, hash } of a.heard.turn) {
      simulation.step(commands);
      expect([simulation.turn, simulation.hash]).toEqual([turn, hash]);
    }
  });

  test('alpha runs from 0 to 1 between turns', async () => {
    const table = virtualTable();
    const [{ match }] = await table.seat(2);
    table.clock.run(5000, () => match.turn === 60);
    expect(match.alpha).toBe(0);
    table.clock.run(25);
    expect(match.alpha).toBeCloseTo(0.5, 1);
  });

  test('the rules end the match on one turn for all, and later commands are refused', async () => {
    const table = virtualTable();
    const peers = await table.seat(3);
    peers[1].match.send({ type: 'finish' });
    table.clock.run(3000);
    const { turn } = peers[0].match;
    for (const { heard } of peers)
      expect(heard.end).toEqual([{ reason: 'finished', turn, result: { winner: 1 } }]);
    peers[0].match.send({ type: 'add', n: 1 });
    expect(peers[0].heard.refused).toMatchObject([{ command: { n: 1 } }]);
    expect(table.network.registry.rooms.size).toBe(0);
  });

  test("a departure lands on one turn for all, after the leaver's last command", async () => {
    const table = virtualTable();
    const [a, b, c] = await table.seat(3);
    table.clock.run(1000);
    c.match.send({ type: 'add', n: 9 });
    c.match.leave();
    table.clock.run(1000);
    const [seenByA, seenByB] = [a, b].map(({ heard }) => heard.turn.filter(({ left }) => left.length > 0));
    expect(seenByA).toMatchObject([{ left: [{ player: 2, reason: 'left' }] }]);
    expect(seenByB).toEqual(seenByA);
    expect(a.match.state.counts).toEqual([0, 0, 1]);
    expect(a.match.stats.stallMs).toBe(0);
  });

  test('an exception in step stops the peer with the turn and the cause', async () => {
    const table = virtualTable();
    const [{ match }] = await table.seat(2);
    match.send({ type: 'explode' });
    table.clock.run(2000);
    expect(match.ending).toMatchObject({
      reason: 'error',
      error: { code: 'step-failed', cause: { message: 'boom' } },
    });
    expect(match.ending.error.message).toMatch(/turn \d+: boom/);
  });

  test('peers in one program play over localRelay, and no turn runs before they subscribe', async () => {
    const transport = localRelay();
    const play = async () => {
      const match = await joinMatch(ledger, { transport, room: 'r', players: 2, turns: 3 });
      const turns = [];
      match.on('turn', ({ turn, hash }) => turns.push([turn, hash]));
      await new Promise((resolve) => match.on('end', resolve));
      return turns;
    };
    const [a, b] = await Promise.all([play(), play()]);
    expect(a.map(([turn]) => turn)).toEqual([1, 2, 3]);
    expect(b).toEqual(a);
  });

  test('offline, a command runs on the next turn and the other seats are vacant', async () => {
    const match = startLocal(ledger, { players: 3, seat: 1, turns: 2 });
    match.send({ type: 'add', n: 5 });
    const first = await new Promise((resolve) => match.on('turn', resolve));
    expect(first).toMatchObject({ turn: 1, commands: [{ n: 5, player: 1 }] });
    expect(match.setup.vacant).toEqual([0, 2]);
    expect(match.ending ?? (await new Promise((resolve) => match.on('end', resolve)))).toEqual({
      reason: 'turns',
      turn: 2,
    });
  });
});

describe('joining', () => {
  const withOptions = defineGame({ ...ledger, options: (given) => ({ size: 1, fog: false, ...given }) });

  test.each([
    [{ game: defineGame({ ...withOptions, name: 'other' }) }, 'game-mismatch', /"ledger".*"other"/],
    [{ game: defineGame({ ...withOptions, version: '2' }) }, 'version-mismatch', /"1".*"2"/],
    [
      { game: defineGame({ ...withOptions, commands: { add: { n: field.bool() } } }) },
      'version-mismatch',
      /other commands/,
    ],
    [{ players: 3 }, 'setup-mismatch', /players 2.*3/],
    [{ seed: 8 }, 'setup-mismatch', /seed 7.*8/],
    [{ lateness: 'skip' }, 'setup-mismatch', /lateness "wait".*"skip"/],
    [{ options: { size: 3 } }, 'setup-mismatch', /options\.size is 3, theirs 2/],
    [{ seat: 0 }, 'seat-taken', /seat 0/],
    [{ seat: 5 }, 'no-seat', /0 to 1/],
    [{ room: 'elsewhere' }, 'no-room', /pass `players`/],
  ])('a refusal names what differs: %j', async (requested, code, message) => {
    const table = virtualTable({ game: withOptions });
    const creator = table.enter({ players: 2, seed: 7, options: { size: 2 } });
    table.clock.run(500);
    await expect(table.join(requested)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
    const [{ match }] = await table.clock.until(Promise.all([table.enter(), creator]));
    expect(match.setup.options).toEqual({ size: 2, fog: false });
    await expect(table.join()).rejects.toMatchObject({ code: 'room-full' });
  });

  test("the order of the options' keys is no difference", async () => {
    const table = virtualTable();
    const joins = [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ].map((options) => table.enter({ players: 2, options }));
    expect(await table.clock.until(Promise.all(joins))).toHaveLength(2);
  });

  test('a signal gives up, and frees the room', async () => {
    const table = virtualTable();
    const controller = new AbortController();
    table.clock.after(1000, () => controller.abort());
    await expect(table.join({ players: 2, signal: controller.signal })).rejects.toMatchObject({
      name: 'AbortError',
    });
    table.clock.run(1000);
    expect(table.network.registry.rooms.size).toBe(0);
  });

  test('another version of the protocol is refused by name', async () => {
    const { network, clock } = virtualTable();
    const machine = network.machine();
    const dial = dialStream(machine, () => network.relay);
    const newer = (events) => {
      const link = dial(events);
      return { send: (bytes) => link.send(bytes.with(1, 9)), close: () => link.close() };
    };
    const joining = joinMatch(ledger, { transport: roomTransport(newer, machine), room: 'r', players: 1 });
    await expect(clock.until(joining)).rejects.toMatchObject({
      code: 'protocol-mismatch',
      message: expect.stringMatching(/1.*9/),
    });
  });
});

describe('bad input', () => {
  test('send names the field', async () => {
    const [{ match }] = await virtualTable().seat(1);
    expect(() => match.send({ type: 'add', n: -1 })).toThrow(/\bn\b/);
    expect(() => match.send({ type: 'fly' })).toThrow(/fly/);
  });

  test('a bad command from the wire is ignored alike by all', async () => {
    const table = virtualTable();
    const peers = await table.seat(3);
    observe(peers[0].match).source.send(new Uint8Array([255, 255, 255, 255, 255]));
    peers[0].match.send({ type: 'add', n: 1 });
    table.clock.run(1000);
    for (const { heard } of peers)
      expect(heard.turn.flatMap(({ commands }) => commands)).toEqual([{ type: 'add', n: 1, player: 0 }]);
    expect(commonHashes(peers).size).toBe(1);
  });

  const bundle = { kind: 'bundle', elapsedMs: 0, busy: false, commands: [], closes: 0, checksums: [] };
  test.each([
    ['malformed', new Uint8Array([200, 1, 2])],
    ['oversized', new Uint8Array(70_000)],
    ['far-future', pack(toRoom, { ...bundle, closes: 1_000_000 })],
    ['clairvoyant', pack(toRoom, { ...bundle, checksums: Array(500).fill(1) })],
  ])('a %s frame closes that connection only', async (_, frame) => {
    const table = virtualTable();
    const machine = table.network.machine();
    const dial = dialStream(machine, () => table.network.relay);
    let link = null;
    const transport = roomTransport((events) => {
      link = dial(events);
      return link;
    }, machine);
    const joins = [{ seat: 0 }, { seat: 1 }, { seat: 2, transport }].map((own) =>
      table.enter({ players: 3, ...own }),
    );
    const [a, b, rogue] = await table.clock.until(Promise.all(joins));
    table.clock.run(1000);
    link.send(frame);
    table.clock.run(2000);
    expect(rogue.match.ending.error.code).toBe('malformed');
    expect(a.heard.turn.flatMap(({ left }) => left)).toEqual([{ player: 2, reason: 'misbehaved' }]);
    expect([a.match.stats.stallMs, commonHashes([a, b]).size]).toEqual([0, 1]);
  });

  test('a backlog drains in order within the rate limit, and its size has a limit', async () => {
    const table = virtualTable();
    const [{ match, heard }] = await table.seat(2);
    for (let n = 0; n < 4096; n++) match.send({ type: 'add', n });
    expect(() => match.send({ type: 'add', n: 0 })).toThrow(/at most 4096/);
    table.clock.run(5000);
    expect(heard.effect.length).toBeLessThanOrEqual(6 * 256);
    table.clock.run(12_000);
    expect(heard.effect).toEqual(Array.from({ length: 4096 }, (_, n) => n));
  });
});

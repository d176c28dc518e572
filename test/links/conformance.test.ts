import { describe, expect, test } from 'vitest';
import { commonHashes } from '../support/table.ts';
import { CONFORMANCE, guestsOutliveHost, onStage } from './conformance.ts';
import { TRANSPORTS, virtualStage } from './virtual-stage.ts';

describe.each(Object.keys(TRANSPORTS))('%s', (name) => {
  test.each(Object.keys(CONFORMANCE))('%s', (what) => onStage(virtualStage(name), CONFORMANCE[what]));
  if (!name.includes('host')) return;
  test('ends for the guests, who can save, when the host leaves', () =>
    onStage(virtualStage(name), guestsOutliveHost));
  test('and when the host vanishes', () =>
    onStage(virtualStage(name), (stage) => guestsOutliveHost(stage, stage.crash)));
});

describe.each(['a host found through the relay', 'a mesh'])('%s', (name) => {
  test('goes through the relay while a pair is cut one way, and then does without the relay', () =>
    onStage(virtualStage(name), async ({ seat, playOn, sleep, network, datagrams }) => {
      const peers = await seat(3);
      await playOn(peers, 40);
      datagrams.cut(peers[0].transport.clock, peers[1].transport.clock);
      await playOn(peers, 200);
      datagrams.heal();
      await sleep(3000);
      network.relay.machine.crash();
      for (let stretch = 0; stretch < 4; stretch++) await playOn(peers, 400);
      expect(commonHashes(peers).size).toBe(1);
      expect(peers.flatMap(({ heard }) => heard.turn.flatMap(({ left }) => left))).toEqual([]);
    }));
});

test('a host found through the relay is found again after all links to the relay broke', () =>
  onStage(virtualStage('a host found through the relay'), async ({ seat, playOn, sleep, join, network }) => {
    const peers = await seat(2);
    peers[0].transport.clock.offlineUntilMs = network.clock.now() + 1000;
    network.relay.machine.cut();
    await sleep(4000);
    peers.push(await join({ spectator: true }));
    await playOn(peers, 20);
    expect(commonHashes(peers).size).toBe(1);
  }));

test('a guest continues from its save in the same room, straight after the host has left', () =>
  onStage(virtualStage('a host found through the relay'), async ({ seat, playOn, until, settle, enter }) => {
    const [host, guest] = await seat(2);
    await playOn([host, guest], 20);
    host.match.leave();
    await until(() => guest.match.ending);
    const from = guest.match.save();
    const peers = await settle(Promise.all([enter({ from }), enter({ from })]));
    expect(peers[0].match.turn).toBeGreaterThanOrEqual(guest.match.turn);
    await playOn(peers, 20);
    expect(commonHashes(peers).size).toBe(1);
  }));

test("a mesh's introducer restarts long after it crashed, and then another player does", () =>
  onStage(virtualStage('a mesh signalled at an address'), async ({ seat, playOn, sleep, join, crash }) => {
    const peers = await seat(3, { timeoutMs: 5000 });
    for (const [player, awayMs] of [
      [0, 70_000],
      [2, 1000],
    ]) {
      await playOn(peers, 40);
      crash(peers[player]);
      await sleep(awayMs);
      peers[player] = await join({ secret: peers[player].match.secret });
      expect(peers[player].match.player).toBe(player);
    }
    await playOn(peers, 40);
    expect(commonHashes(peers).size).toBe(1);
  }));

test('nobody becomes the host of a room that they cannot create', () =>
  onStage(virtualStage('a host found through the relay'), ({ join }) =>
    expect(join({})).rejects.toMatchObject({ code: 'no-room', message: 'nobody hosts room "r"' }),
  ));

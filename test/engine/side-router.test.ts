import { expect, test } from 'vitest';
import { EVERYONE, FIRST_SPECTATOR } from '../../engine/protocol/messages.ts';
import { pack } from '../../engine/protocol/shape.ts';
import { transferMessage } from '../../engine/protocol/transfers.ts';
import { Member } from '../../engine/room/member.ts';
import { Roster } from '../../engine/room/roster.ts';
import { SideRouter } from '../../engine/room/side-router.ts';

const onTransferChannel = (message) => Uint8Array.of(0, ...pack(transferMessage, message));
const GET = onTransferChannel({ kind: 'get', id: 0, topic: 'snapshot', turn: 1, index: 0 });
const LATER = onTransferChannel({ kind: 'later', id: 0 });
const PIECE = onTransferChannel({ kind: 'piece', id: 0, index: 0, size: 1e6, bytes: new Uint8Array(16_384) });
const CHAT = new Uint8Array(1500).fill(1);

/** Two players and some spectators. `received` is the bytes that each player has been sent. */
function room(spectatorCount = 1) {
  const roster = new Roster();
  const received = [0, 0];
  const players = [0, 1].map((id) => {
    const send = (frame) => {
      received[id] += frame.length;
    };
    return Object.assign(new Member(id, '', 0), { link: { send } });
  });
  const spectators = Array.from({ length: spectatorCount }, (_, n) => new Member(FIRST_SPECTATOR + n, '', 0));
  for (const member of [...players, ...spectators]) roster.add(member);
  return { router: new SideRouter(roster, true), players, spectators, received };
}

test.each([
  ['chat to everyone', EVERYONE, CHAT],
  ['pieces that nobody asked for', 0, PIECE],
  ['requests', 0, GET],
])('a flood of %s is cut to 16 kB a second, from a spectator or an opponent', (_, to, bytes) => {
  for (const isPlayer of [false, true]) {
    const { router, players, spectators, received } = room();
    for (let nowMs = 0; nowMs < 10_000; nowMs++)
      for (let n = 0; n < 2; n++) router.forward(isPlayer ? players[1] : spectators[0], to, bytes, nowMs);
    expect(received[0]).toBeGreaterThan(50_000);
    expect(received[0]).toBeLessThan(14 * 16_000);
  }
});

test("all spectators together get 64 kB a second, and a player's chat still passes", () => {
  const { router, players, spectators, received } = room(64);
  for (let nowMs = 0; nowMs < 10_000; nowMs += 50)
    for (const spectator of spectators) router.forward(spectator, 0, CHAT, nowMs);
  const flooded = received[0];
  expect(flooded).toBeLessThan(14 * 64_000);
  for (let line = 0; line < 20; line++) router.forward(players[1], EVERYONE, CHAT, 10_000);
  expect(received[0] - flooded).toBeGreaterThan(20 * CHAT.length);
});

test('a transfer of 64 MiB passes in no time, also after the donor has put it off', () => {
  const { router, players, spectators, received } = room();
  for (let piece = 0; piece < 4096; piece++) {
    router.forward(players[0], FIRST_SPECTATOR, GET, 0);
    if (piece < 100) router.forward(spectators[0], 0, LATER, 0);
    router.forward(spectators[0], 0, PIECE, 0);
  }
  expect(received[0]).toBeGreaterThan(4096 * PIECE.length);
});

import { afterEach, expect, test, vi } from 'vitest';
import { ChecksumVote } from '../../engine/lockstep/checksum-vote.ts';
import { Outbox } from '../../engine/lockstep/outbox.ts';
import { Scheduler } from '../../engine/lockstep/scheduler.ts';
import { LogTail } from '../../engine/room/session/log-tail.ts';
import { runRoomFaults } from './room-simulation.ts';

const SEEDS = Array.from({ length: 300 }, (_, seed) => seed);
afterEach(() => vi.restoreAllMocks());

test('whole matches survive seeded faults, and the seeds reach every kind of trouble', () => {
  const seen = SEEDS.map((seed) => runRoomFaults(seed));
  const count = (kind) => seen.filter((kinds) => kinds.has(kind)).length;
  for (const kind of [
    'reload',
    'repair',
    'donor died',
    'departure: timeout',
    'departure: left',
    'end: desync',
  ]) {
    expect(count(kind), kind).toBeGreaterThan(2);
  }
  expect(count('played on')).toBeGreaterThan(SEEDS.length / 2);
});

const { sendTo } = LogTail.prototype;
test.each([
  [
    'a peer does not send again what a broken link lost',
    Outbox,
    'rewind',
    () => {},
    /lost, doubled|were applied/,
  ],
  [
    'the room keeps commands that will be sent again',
    Scheduler,
    'rewind',
    function (seat) {
      seat.closed = this.sealed;
    },
    /lost, doubled/,
  ],
  [
    'the room goes on waiting for the hashes of a player who left',
    ChecksumVote,
    'retire',
    () => {},
    /no longer compared|stuck/,
  ],
  [
    'a peer that catches up is sent a turn without its commands',
    LogTail,
    'sendTo',
    function (member, ...rest) {
      const isBehind = member.cursor && member.cursor.turn < this.committedTurn - 3;
      const spoiled = isBehind && vi.spyOn(this.turns, 'at').mockReturnValueOnce(new Uint8Array(0));
      sendTo.call(this, member, ...rest);
      if (spoiled) spoiled.mockRestore();
    },
    /differs between peers|nothing corrupted/,
  ],
])('the simulation catches a planted bug: %s', (_, { prototype }, method, bug, symptom) => {
  vi.spyOn(prototype, method).mockImplementation(bug);
  expect(() => SEEDS.forEach(runRoomFaults)).toThrow(symptom);
});

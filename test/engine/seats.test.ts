import { describe, expect, test } from 'vitest';
import { observe } from '../../engine/playback/observed.ts';
import { PROTOCOL_VERSION, toPeer } from '../../engine/protocol/messages.ts';
import { unpack } from '../../engine/protocol/shape.ts';
import { Room } from '../../engine/room/room.ts';
import { joinRequest } from '../../match/request.ts';
import { finish } from '../../sim/world.ts';
import { ledger } from '../support/ledger.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

describe('a late joiner who goes offline before the room hears that it has caught up', () => {
  const afterItsTimeout = async () => {
    const table = virtualTable();
    const [founder] = await table.seat(1, { players: 3, vacant: [1, 2], timeoutMs: 3000 });
    const late = await table.join({ seat: 1 });
    late.machine.offlineUntilMs = table.clock.now() + 6000;
    late.machine.cut();
    table.clock.run(5000);
    return { table, founder, late };
  };

  test('keeps its seat while newcomers can have another, or are refused', async () => {
    const { table, founder, late } = await afterItsTimeout();
    await expect(table.join({ seat: 0 })).rejects.toMatchObject({ code: 'seat-taken' });
    const newcomer = await table.join();
    table.clock.run(5000);
    expect([newcomer.match.player, late.match.status.kind]).toEqual([2, 'playing']);
    expect(commonHashes([founder, late, newcomer]).size).toBe(1);
  });

  test('loses its seat to a newcomer who asks for it', async () => {
    const { table, late } = await afterItsTimeout();
    const newcomer = await table.join({ seat: 1 });
    table.clock.run(5000);
    expect([newcomer.match.status.kind, late.match.ending.error.code]).toEqual(['playing', 'wrong-secret']);
  });
});

test.each([
  ['welcomes a reloaded program that the last relay welcomed but never stored', undefined, 'welcome'],
  ['refuses a program that had played before another took its seat', { turn: 0, agreed: 0 }, 'refusal'],
])('a restored room %s', async (_, resume, answer) => {
  const table = virtualTable();
  const [{ match }] = await table.seat(1);
  const { meta } = table.network.registry.rooms.get('r').room;
  const matchStart = { setup: observe(match).playhead.record };
  const room = finish(Room.restore({ matchStart, meta, turns: [], checksums: [] }, {}, () => 0));
  const { hello } = joinRequest(ledger, { room: 'r', secret: match.secret });
  const heard = [];
  const link = { send: (frame) => heard.push(unpack(toPeer, frame).kind), close() {} };
  room.admit(
    link,
    { ...hello, kind: 'hello', protocol: PROTOCOL_VERSION, claim: 'again', resume, clockMs: 0 },
    0,
  );
  expect(heard[0]).toBe(answer);
});

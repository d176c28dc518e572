import { defineGame, referee } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { readFromPeer } from '../../engine/protocol/hot-messages.ts';
import { toRoom } from '../../engine/protocol/messages.ts';
import { encodeResult } from '../../engine/protocol/result.ts';
import { pack } from '../../engine/protocol/shape.ts';
import { ResultVote } from '../../engine/room/session/result-vote.ts';
import { decodeValue } from '../../sim/state/decode.ts';
import { ledger } from '../support/ledger.ts';
import { virtualTable } from '../support/table.ts';

/** `alter` changes each message that the named player sends, or drops it by returning nothing. */
async function tableOf(count, { alter = {}, options = {}, ...more } = {}) {
  const table = virtualTable(more);
  const { relay } = table.network;
  table.network.relay = {
    machine: relay.machine,
    accept(link) {
      const events = relay.accept(link);
      let name: string;
      return {
        close: events.close,
        message(frame) {
          const message = readFromPeer(frame);
          if (message.kind === 'hello') name = message.name;
          const altered = alter[name] ? alter[name](message) : message;
          if (altered) events.message(pack(toRoom, altered));
        },
      };
    },
  };
  const seat = (index) => table.enter({ players: count, seat: index, name: `p${index}`, ...options });
  const peers = await table.clock.until(
    Promise.all(Array.from({ length: count }, (_, index) => seat(index))),
  );
  const { room } = table.network.registry.rooms.get('r');
  table.clock.run(500);
  const outcome = () => {
    const { result, isSettled, ...rest } = room.outcome;
    return { ...rest, result: result && decodeValue(result) };
  };
  return { ...table, peers, room, outcome };
}

const lying = (winner) => (message) =>
  message.kind === 'result' ? { ...message, ...encodeResult(message.turn, { winner }) } : message;

test('a room knows the result before any player has been told that the match is over', async () => {
  const { peers, clock, outcome } = await tableOf(2);
  const known = [];
  for (const { match } of peers) match.on('end', () => known.push(outcome()));
  peers[1].match.send({ type: 'finish' });
  clock.run(2000);
  const expected = { reason: 'finished', turn: peers[0].match.turn, isAgreed: true, result: { winner: 1 } };
  expect(known).toEqual([expected, expected]);
});

test('a report that a broken link lost is sent again', async () => {
  let cuts = 0;
  const cutOnce = (message) => {
    if (message.kind !== 'result' || cuts++ > 0)
      return cuts === 1 && message.kind === 'bundle' ? undefined : message;
    table.peers[0].machine.cut();
  };
  const table = await tableOf(2, { alter: { p0: cutOnce } });
  table.peers[1].match.send({ type: 'finish' });
  table.clock.run(5000);
  expect([cuts, table.outcome()]).toMatchObject([2, { isAgreed: true, result: { winner: 1 } }]);
});

test.each([
  ['one of two lies', 2, { p0: lying(0) }, undefined],
  [
    'one of two keeps silent',
    2,
    { p0: (message) => (message.kind === 'result' ? undefined : message) },
    undefined,
  ],
  ['one of three lies', 3, { p0: lying(0) }, { winner: 1 }],
  ['two of three tell different lies', 3, { p0: lying(0), p2: lying(2) }, undefined],
])('when %s, only a majority counts', async (_, count, alter, result) => {
  const { peers, clock, outcome } = await tableOf(count, { alter });
  peers[1].match.send({ type: 'finish' });
  clock.run(3000);
  expect(outcome()).toEqual({ reason: 'finished', turn: peers[1].match.turn, isAgreed: !!result, result });
});

test('a referee outweighs every player', async () => {
  const alter = { p0: lying(0), p1: lying(0) };
  const { peers, clock, outcome } = await tableOf(2, { alter, referee: referee(ledger) });
  peers[1].match.send({ type: 'finish' });
  clock.run(3000);
  expect(outcome()).toMatchObject({ isAgreed: true, result: { winner: 1 } });
});

test('a result that is too large to report ends the match as ever, and is not agreed', async () => {
  const step = (_, { turn, end }) => turn === 20 && end('x'.repeat(9000));
  const { peers, clock, outcome } = await tableOf(2, { game: defineGame({ ...ledger, step }) });
  clock.run(3000);
  expect(peers[0].match.ending.result).toHaveLength(9000);
  expect(outcome()).toEqual({ reason: 'finished', turn: 20, isAgreed: false, result: undefined });
});

test.each([
  ['turns', true, { turns: 30 }, () => {}],
  ['abandoned', false, {}, (peers) => peers.map(({ match }) => match.leave())],
  ['desync', false, {}, (peers) => peers[0].match.state.sum++],
])('a match that ends as %s has no result', async (reason, isAgreed, options, act) => {
  const { peers, clock, room, outcome } = await tableOf(2, { options });
  expect(room.outcome).toBeUndefined();
  act(peers);
  clock.run(5000);
  expect(outcome()).toMatchObject({ reason, isAgreed, result: undefined });
});

describe('the count', () => {
  const win = (turn, winner) => encodeResult(turn, { winner });

  test('gives no majority to a loser who plays on alone after the real end', () => {
    const vote = new ResultVote();
    vote.report(0, win(10, 0));
    vote.count(10, [0, 1]);
    const restored = new ResultVote();
    restored.restore(vote.stored);
    restored.report(1, win(20, 1));
    restored.count(20, [1]);
    expect(restored.outcome('abandoned', 25, 20)).toMatchObject({ reason: 'finished', isAgreed: false });
  });

  test('forgets the report of a player who plays on', () => {
    const vote = new ResultVote();
    vote.report(0, win(10, 0));
    vote.count(10, [0, 1]);
    vote.count(11, [0, 1]);
    expect(vote.outcome('abandoned', 25, 20)).toMatchObject({ reason: 'abandoned' });
  });
});

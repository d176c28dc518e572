// What a room and a recovery do when the peers' states have parted for good.
import { defineGame } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { Agreement } from '../../engine/room/session/agreement.ts';
import { ledger } from '../support/ledger.ts';
import { virtualTable } from '../support/table.ts';

test('after a tie, the votes of a player who was just entering agree on nothing', async () => {
  const table = virtualTable();
  const [odd] = await table.seat(2, { players: 3, vacant: [2] });
  await table.join({}, table.network.machine({ rttMs: 1000 }));
  odd.match.state.sum++;
  const tiedTurn = odd.match.turn + 1;
  const { vote } = table.network.registry.rooms.get('r').room.session;
  table.clock.run(10_000);
  expect(odd.heard.desync).toMatchObject([{ turn: tiedTurn, odd: [] }]);
  expect(vote.decided).toBe(tiedTurn);
});

test('a room that has found a tie decides no later turn, whoever still votes', () => {
  const [agreed, verdicts] = [[], []];
  const matchStart = { settings: { onDesync: 'repair', onTie: 'stop' }, setup: { turnMs: 50 } };
  const agreement = new Agreement(matchStart, 0, undefined, {
    agreed: (checksum) => agreed.push(checksum),
    verdict(verdict) {
      verdicts.push(verdict);
      for (const seat of verdict.stopped) agreement.vote.remove(seat);
    },
  });
  const { vote } = agreement;
  for (const seat of [0, 1]) {
    vote.enrol(seat, 0);
    vote.vote(seat, [11, 20 + seat]);
  }
  agreement.compareChecksums();
  vote.enrol(2, 2);
  vote.vote(2, [33]);
  agreement.compareChecksums();
  expect(verdicts).toMatchObject([{ turn: 2, tie: true }]);
  expect([agreed, vote.decided]).toEqual([[11], 2]);
});

test('a peer that cannot reach the agreed state by running the log tries each donor once', async () => {
  let runs = 0;
  const game = defineGame({ ...ledger, digest: (state) => state, snapshots: false });
  const init = (context) => ({ ...game.init(context), sum: ++runs });
  const table = virtualTable({ game });
  const players = await table.seat(2);
  const { match } = await table.join({ spectator: true, game: defineGame({ ...game, init }) });
  // The report runs the rules too, on a copy. The repair begins after it.
  const runsAtReports = [];
  match.on('desync', () => runsAtReports.push(runs));
  table.clock.run(10_000);
  expect([match.ending?.reason, runsAtReports]).toEqual(['desync', [runs - players.length]]);
});

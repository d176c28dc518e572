import { defineGame, referee } from 'lockstep-rts';
import { desyncReplay, verifyReplay } from 'lockstep-rts/replay';
import { describe, expect, test } from 'vitest';
import { REFEREE } from '../../engine/protocol/messages.ts';
import { meshTable } from '../mesh/table.ts';
import { commonHashes, virtualTable } from '../support/table.ts';

const ARCHER = { range: 5 };
const RESTORING = /only peers that restored a snapshot differ.*restoring is the likely cause/;

/** From turn `from` on, a restored copy counts no shots, since its unit points at a copy of the constant. */
const archers = (from, keys = {}) =>
  defineGame({
    name: 'archers',
    version: '1',
    commands: {},
    init: () => ({ kind: ARCHER, shots: 0, gold: 5, noise: 0, flash: 0 }),
    step(state, { turn, random }) {
      state.noise = random.int(0, 999);
      if (turn >= from && state.kind === ARCHER) state.shots++;
      if (turn % 2 === 0) state.flash = 0;
    },
    ...keys,
  });
const NEVER = Number.POSITIVE_INFINITY;
const digest = ({ gold, shots, flash }) => ({ gold, shots, flash });
const KINDS = [
  ['a plain game', {}, (field) => field],
  ['a digest', { digest }, (field) => `(digest).${field}`],
  ['no snapshots', { digest, snapshots: false }, (field) => `(digest).${field}`],
];

describe('a spectator who differs gets the field', () => {
  test.each(KINDS)('of that very turn, though the difference soon passes, with %s', async (_, keys, path) => {
    const table = virtualTable({ game: archers(NEVER, keys) });
    const [players, spectator] = await table.clock.until(
      Promise.all([table.enter({ players: 1 }), table.enter({ spectator: true })]),
    );
    table.clock.run(5000, () => spectator.match.turn === 20);
    spectator.match.state.flash = 9;
    table.clock.run(8000);
    expect(spectator.heard.desync).toMatchObject([
      { turn: 21, odd: [64], differences: [{ path: path('flash'), ours: '9', theirs: '0' }] },
    ]);
    const [report] = spectator.heard.desync;
    expect(report.message).toBe(
      `turn 21: a spectator differs from player 0: ${path('flash')} is 9, theirs 0`,
    );
    expect(verifyReplay(archers(NEVER, keys), desyncReplay(report)).sides).toMatchObject([
      { peer: 64, agrees: false },
      { peer: 0, agrees: true },
    ]);
    expect(commonHashes([players, spectator]).size).toBe(1);
  });

  /** As on another engine: the spectator's rules go wrong on turn 30, however often it runs them. */
  const deviant = (game) => ({
    ...game,
    step(state, context) {
      game.step(state, context);
      if (context.turn === 30) state.gold++;
    },
  });

  describe.each([
    ['from a player', 0, false],
    ['from the referee', 0, true],
    ['when it is kept 10 s behind', 10_000, false],
  ])('when the fault repeats, %s', (_, spectatorDelayMs, isRefereed) => {
    test.each(KINDS)('with %s', async (_, keys) => {
      const game = archers(NEVER, keys);
      const table = virtualTable({ game, referee: isRefereed ? referee(game) : undefined });
      const settings = { spectatorDelayMs, onDesync: 'stop' };
      const [player, spectator] = await table.clock.until(
        Promise.all([
          table.enter({ players: 1, ...settings }),
          table.enter({ spectator: true, game: deviant(game) }),
        ]),
      );
      table.clock.run(40_000);
      expect(spectator.heard.desync).toMatchObject([
        { turn: 30, differences: [{ path: expect.stringMatching(/gold$/), ours: '6', theirs: '5' }] },
      ]);
      expect(spectator.heard.desync[0].message).toMatch(/\(at turn \d+\)$/);
      expect([spectator.match.ending.reason, player.heard.desync]).toEqual(['desync', []]);
    });
  });

  test('and is never shown a state that is newer than its delay allows', async () => {
    const game = archers(NEVER);
    const table = virtualTable({ game });
    const [player, spectator] = await table.clock.until(
      Promise.all([
        table.enter({ players: 1, spectatorDelayMs: 10_000 }),
        table.enter({ spectator: true, game: deviant(game) }),
      ]),
    );
    table.clock.run(40_000, () => spectator.heard.desync.length > 0);
    const shown = spectator.heard.desync[0].evidence.states[1].turn;
    expect((player.match.turn - shown) * player.match.setup.turnMs).toBeGreaterThanOrEqual(10_000);
    // The repair uses the same snapshot, and does not wait out the delay again.
    table.clock.run(2000);
    expect(spectator.heard.reset).toEqual([{ turn: shown, cause: 'repair' }]);
  });

  test('or still a report, if the others have gone', async () => {
    const game = archers(NEVER);
    const table = virtualTable({ game });
    const [, spectator] = await table.clock.until(
      Promise.all([
        table.enter({ players: 1, turns: 30 }),
        table.enter({ spectator: true, game: deviant(game) }),
      ]),
    );
    table.clock.run(60_000);
    expect([spectator.heard.desync[0].turn, spectator.match.ending.reason]).toEqual([30, 'desync']);
  });
});

describe.each([
  ['a room', virtualTable],
  ['a mesh', meshTable],
])('in %s', (_, makeTable) => {
  async function joinLate(game, founders, joiners) {
    const table = makeTable();
    const players = founders + joiners;
    const vacant = Array.from({ length: joiners }, (_, index) => founders + index);
    const peers = await table.seat(founders, { game, players, vacant });
    // Long enough that a room no longer has the log from its start.
    table.clock.run(40_000);
    for (const seat of vacant) peers.push(await table.join({ game, seat }));
    return { table, peers };
  }

  test('a late joiner who differs at once gets the field, and restoring as the cause', async () => {
    const { table, peers } = await joinLate(archers(0), 2, 1);
    table.clock.run(8000);
    const [report] = peers[2].heard.desync;
    expect(report).toMatchObject({ odd: [2], restored: [2], differences: [{ path: 'shots' }] });
    expect(report.message).toMatch(RESTORING);
  });

  test.each([
    ['are outvoted', 2, 1, [2]],
    ['tie', 1, 1, [1]],
    ['are the majority', 1, 2, [1, 2]],
  ])(
    'all reports, and verify, blame restoring when the restored %s',
    async (_, founders, joiners, restored) => {
      const game = archers(1000);
      const { table, peers } = await joinLate(game, founders, joiners);
      table.clock.run(15_000);
      for (const { heard } of peers) {
        const [report] = heard.desync;
        expect(report).toMatchObject({ turn: 1000, restored, message: peers[0].heard.desync[0].message });
        expect(report.message).toMatch(RESTORING);
        const { ok, message, sides } = verifyReplay(game, desyncReplay(report));
        expect([ok, message]).toEqual([false, expect.stringMatching(RESTORING)]);
        expect(message).toMatch(
          /cannot tell which side is right; at turn 1000 it differs from peer \d: shots/,
        );
        expect(message).not.toMatch('agrees');
        for (const side of sides) expect(side.restored).toBe(restored.includes(side.peer) || undefined);
      }
    },
  );

  test('restoring is not blamed when a restored peer agrees with one that never restored', async () => {
    const { table, peers } = await joinLate(archers(NEVER), 2, 1);
    table.clock.run(2000);
    peers[0].match.state.gold++;
    table.clock.run(5000);
    for (const { heard } of peers) {
      expect(heard.desync).toMatchObject([
        { odd: [0], message: expect.stringMatching(/gold is 6, theirs 5$/) },
      ]);
      expect(heard.desync[0].restored).toBeUndefined();
    }
  });
});

test("a report has the referee's engine", async () => {
  const game = archers(NEVER);
  const table = virtualTable({ game, referee: referee(game) });
  const [{ match, heard }] = await table.seat(1);
  table.clock.run(1000);
  match.state.gold++;
  table.clock.run(3000);
  const engine = `Node ${process.versions.node}`;
  expect(heard.desync[0].engines).toEqual({ 0: engine, [REFEREE]: engine });
});

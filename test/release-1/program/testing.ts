import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createSimulation, fx, randomBot } from 'lockstep-rts';
import { deterministicRules, type LintConfig } from 'lockstep-rts/eslint';
import {
  arbitraryFixed,
  arbitraryOrder,
  arbitraryTurns,
  CheckError,
  type CheckFailure,
  type CheckOptions,
  type CheckSummary,
  checkDeterminism,
  type FaultKind,
  type LinkConditions,
  type MatchReport,
  type PeerReport,
  type TraceSample,
  type VirtualMatchOptions,
  virtualMatch,
} from 'lockstep-rts/testing';
import { bot, type Race, race } from './game.ts';

export async function testTheGame(): Promise<void> {
  const check: CheckOptions<Race> = { bot, seed: 1, runs: 2, turns: 20, players: 2 };
  const summary: CheckSummary = await checkDeterminism(race, check);
  assert.equal(summary.runs, 2);
  const error = await checkDeterminism(race, { ...check, invariant: (_state, { turn }) => turn < 3 }).catch(
    (thrown: unknown) => thrown,
  );
  assert.ok(error instanceof CheckError);
  const failure: CheckFailure = error.failure;
  assert.deepEqual([error.code, failure.kind], ['check-failed', 'invariant' satisfies FaultKind]);

  const trace: TraceSample[] = [
    { ms: 0, rttMs: 40 },
    { ms: 900, rttMs: null },
    { ms: 1000, rttMs: 80 },
  ];
  const links: LinkConditions[] = [{ rttMs: 60, jitterMs: 5, loss: 0.02, burst: 2 }, { trace }];
  const match: VirtualMatchOptions<Race> = { players: 2, turns: 200, links, bot: randomBot(race) };
  const report: MatchReport = virtualMatch(race, match);
  const [one, other]: readonly PeerReport[] = report.peers;
  assert.deepEqual([report.turns, report.desyncs, one.allHashes], [200, 0, other.allHashes]);

  const runs = { seed: 1, numRuns: 20 };
  fc.assert(
    fc.property(arbitraryFixed(0, 1), (value) => value >= fx.ZERO && value <= fx.ONE),
    runs,
  );
  fc.assert(
    fc.property(arbitraryOrder(race), ({ type }) => type in race.commands),
    runs,
  );
  fc.assert(
    fc.property(arbitraryTurns(race, { players: 2, turns: 5 }), (turns) => {
      const simulation = createSimulation(race, { players: 2 });
      for (const commands of turns) simulation.step(commands);
      return simulation.turn === turns.length;
    }),
    runs,
  );

  const config: LintConfig = deterministicRules(['rules']);
  assert.ok(config.files[0].startsWith('rules/') && 'no-restricted-properties' in config.rules);
}

// What a player feels when another is late or slow, on virtual time: freezes and input lag.
import type { Match, MatchSettings } from 'lockstep-rts';
import type { LinkConditions } from 'lockstep-rts/testing';
import { viaMesh } from '../test/mesh/table.ts';
import { countFreezes } from '../test/support/freezes.ts';
import { ledger, ledgerBot } from '../test/support/ledger.ts';
import type { VirtualMachine } from '../testkit/network/virtual-machine.ts';
import { playVirtually, viaRelay, type Wiring } from '../testkit/virtual-match.ts';
import type { Row } from './measure.ts';

const TURNS = 2400;
/** None of these was used to tune the engine. */
const SEEDS = [101, 102, 103, 104, 105];
const SLOW_TURN_MS = 100;

type Lateness = MatchSettings['lateness'];
const mean = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value) / values.length;

/** Each seat's figures, as means over the seeds. Seat 3 takes `turnCostMs` for each turn. */
function play(links: LinkConditions[], lateness: Lateness, turnCostMs = 0, wiring: Wiring = viaRelay) {
  const runs = SEEDS.map((seed) => {
    let machines: readonly VirtualMachine[] = [];
    const freezes: (() => number)[] = [];
    const onMatch = (match: Match): void => {
      const machine = machines[match.player];
      freezes[match.player] = countFreezes(match, machine);
      if (match.player === 3 && turnCostMs > 0) match.on('turn', () => machine.spend(turnCostMs));
    };
    const options = { players: 4, turns: TURNS, bot: ledgerBot, links, lateness, seed, onMatch };
    const { peers } = playVirtually(ledger, options, (network, given) => {
      machines = given;
      return wiring(network, given);
    });
    return peers.map((peer, seat) => ({ ...peer, freezes: freezes[seat]() }));
  });
  return links.map((_, seat) => ({
    latencyMs: mean(runs.map((peers) => peers[seat].latencyMs.mean)),
    stallPercent: mean(runs.map((peers) => peers[seat].stallPercent)),
    freezes: mean(runs.map((peers) => peers[seat].freezes)),
  }));
}

const atMost = (what: string, unit: string, ours: number, limit: number): Row => ({
  ...{ what, unit, ours },
  target: `at most ${limit}`,
  met: ours <= limit,
});

function steadyRows(): Row[] {
  const rttsMs = [20, 80, 150, 300];
  const seats = play(
    rttsMs.map((rttMs) => ({ rttMs, jitterMs: 5 })),
    'wait',
  );
  const addedMs = Math.max(...seats.map(({ latencyMs }, seat) => latencyMs - rttsMs[seat]));
  const stalls = Math.max(...seats.map(({ stallPercent }) => stallPercent));
  return [
    {
      ...atMost('Steady links of 20 to 300 ms: latency over own round trip', 'ms', addedMs, 55),
      ...{ against: 'half a turn and the jitter', theirs: 35 },
    },
    atMost('Steady links: stalls', '%', stalls, 0.1),
  ];
}

function lossRows(): Row[] {
  const all = Array.from({ length: 4 }, () => ({ rttMs: 60, loss: 0.01 }));
  const one = all.map((link, seat) => ({ ...link, loss: seat === 3 ? 0.03 : 0 }));
  const row = (what: string, links: LinkConditions[], limit: number): Row => {
    const freezes = (lateness: Lateness): number =>
      mean(play(links, lateness).flatMap((seat, at) => (links === one && at === 3 ? [] : seat.freezes)));
    return { ...atMost(what, '/min', freezes('adaptive'), limit), against: 'wait', theirs: freezes('wait') };
  };
  return [
    row('Freezes with adaptive, virtual TCP, 1% loss for all', all, 15),
    row('Freezes of the others with adaptive, virtual TCP, one loses 3%', one, 0),
    {
      ...{ what: 'Latency of that one with adaptive', unit: 'ms', ours: play(one, 'adaptive')[3].latencyMs },
      ...{ against: 'wait', theirs: play(one, 'wait')[3].latencyMs },
    },
  ];
}

function slowRows(where: string, lateness: Lateness, wiring?: Wiring): Row[] {
  const links = Array.from({ length: 4 }, () => ({ rttMs: 40 }));
  const seats = play(links, lateness, SLOW_TURN_MS, wiring);
  const floor = { against: 'one of its turns', theirs: SLOW_TURN_MS };
  const othersMs = Math.max(...seats.slice(0, 3).map(({ latencyMs }) => latencyMs));
  return [
    { ...atMost(`A slow machine's latency, ${where}`, 'ms', seats[3].latencyMs, 500), ...floor },
    { ...atMost(`The others' latency beside it, ${where}`, 'ms', othersMs, 300), ...floor },
  ];
}

export default function bench(): Row[] {
  return [
    ...steadyRows(),
    ...lossRows(),
    ...slowRows('wait', 'wait'),
    ...slowRows('adaptive', 'adaptive'),
    // A mesh's delay must also cover the time that the slow machine takes to read a message, so it has no target.
    ...slowRows('mesh', 'wait', viaMesh).map(({ target, met, ...row }) => row),
  ];
}

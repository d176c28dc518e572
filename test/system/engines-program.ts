// What each engine runs. It uses nothing of Node or the DOM.
import 'lockstep-rts/patch-globals';
import { createSimulation, randomBot } from 'lockstep-rts';
import skirmish, { bot } from '../../examples/skirmish/index.ts';
import { withMatchGlobals } from '../../sim/libraries/match-globals.ts';
import { createRandom } from '../../sim/numbers/random.ts';
import { selfTest } from '../../sim/numbers/self-test.ts';
import { fleets, miners } from '../check/correct.ts';
import { computeVectors } from '../numbers/golden.ts';

function play(game, think, turns, options) {
  const simulation = createSimulation(game, { players: 4, seed: 'engines', options });
  const random = createRandom('bots');
  const hashes = [];
  let commandCount = 0;
  while (simulation.turn < turns && !simulation.ended) {
    const { state, setup, turn } = simulation;
    const commands = setup.players.flatMap((player) =>
      (think({ state, setup, turn, player, random }) ?? []).map((order) => ({ ...order, player })),
    );
    simulation.step(commands);
    commandCount += commands.length;
    hashes.push(simulation.hash);
    // So that each engine's decoder has a part in the result too.
    if (turn % 100 === 50) simulation.restore(simulation.snapshot());
  }
  return { hashes, commandCount };
}

export function run() {
  return JSON.stringify({
    complaint: selfTest() ?? null,
    vectors: computeVectors(Math),
    inMatch: withMatchGlobals({ random: () => 0.25, nowMs: () => 50 }, () => [
      Math.random(),
      Date.now(),
      Date.parse(new Date().toISOString()),
      Date(),
      // The bare shell of JavaScriptCore may have no `performance`.
      globalThis.performance?.now() ?? 50,
    ]),
    skirmish: play(skirmish, bot, 5000, { units: 200, endless: true }),
    fleets: play(fleets, randomBot(fleets), 300),
    miners: play(miners, randomBot(miners), 300),
  });
}

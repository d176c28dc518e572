import { type Game, joinMatch, type Match, webSocket } from 'lockstep-rts';
import skirmish from '../examples/skirmish/index.ts';

const rules: Game = skirmish;
const BATTLE_TURNS = 100;

/** Skirmish, whose armies appear shortly before the turn that the seed names, so that ageing is quick. */
export const lateArmy: Game<{ battle?: unknown }> = {
  ...rules,
  init: () => ({}),
  step(state, context) {
    if (context.turn < Number(context.setup.seed) - BATTLE_TURNS) return;
    state.battle ??= rules.init({ ...context.setup, random: context.random });
    rules.step(state.battle, context);
  },
};

if (process.argv[2] === 'peer') {
  let match: Match;
  process.on('disconnect', () => process.exit());
  process.on('message', async (request) => {
    if (request === 'stalls') {
      setTimeout(() => process.send?.(match.stats.stallMs), 1500);
      return;
    }
    const startedAtMs = performance.now();
    match = await joinMatch(lateArmy, { transport: webSocket(process.argv[3]), room: 'old' });
    await new Promise((resolve) => match.on('turn', () => match.status.kind === 'playing' && resolve(true)));
    process.send?.(performance.now() - startedAtMs);
  });
  process.send?.('loaded');
}

// The bot and the invariant break every rule, as they may: neither is a part of the rules.
import { setImmediate } from 'node:timers/promises';
import { defineGame, field } from 'lockstep-rts';

const TEMPER = Math.random();

export function bot() {
  const [by] = [1, 2, 3].sort(() => Math.random() - 0.5);
  return Math.sin(Date.now()) ** 3 > TEMPER - 0.5 ? [{ type: 'pay', by }] : [];
}

export async function invariant(state, { turn }) {
  const began = performance.now();
  if (turn % 50 === 0) await setImmediate();
  return state.turn === turn && Math.hypot(...state.gold) >= 0 && performance.now() >= began;
}

export default defineGame({
  name: 'careless-helpers',
  version: '1',
  commands: { pay: { by: field.int(1, 3) } },
  init: ({ players }) => ({ turn: 0, gold: players.map(() => 0) }),
  step(state, { commands, turn }) {
    state.turn = turn;
    for (const { player, by } of commands) state.gold[player] += by;
  },
});

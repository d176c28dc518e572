// Fails as invariant: /turn 120/
import assert from 'node:assert';
import { setImmediate } from 'node:timers/promises';
import { defineGame } from 'lockstep-rts';

export async function invariant(state) {
  await setImmediate();
  assert.ok(state.gold >= 0, 'the treasury is overdrawn');
}

export default defineGame({
  name: 'audited-later',
  version: '1',
  commands: {},
  init: () => ({ gold: 0 }),
  step(state, { turn }) {
    state.gold = Math.max(0, state.gold) + 1;
    if (turn === 120) state.gold -= 150;
  },
});

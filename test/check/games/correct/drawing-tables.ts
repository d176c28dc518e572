// The module uses the host as it loads, but only for what it draws.
import { defineGame, field } from 'lockstep-rts';
import { noise } from 'value-noise';

export const loadedAt = new Date();
export const tabId = crypto.randomUUID();
export const wobble = Array.from({ length: 5000 }, (_, at) => Math.sin(at / 10) * 1.01 ** noise(at));
export const menu = ['Zebra', 'ant'].sort((a, b) => a.localeCompare(b));

export default defineGame({
  name: 'tally',
  version: '1',
  commands: { add: { n: field.int(0, 9) } },
  init: () => ({ sum: 0 }),
  step(state, { commands }) {
    for (const { n } of commands) state.sum += n;
  },
});

// Fails as host-math: /\*\*/
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'orbits',
  version: '1',
  commands: {},
  prepare: async () => ({ pull: (await import('./gravity.cjs')).pull }),
  init: () => ({ x: 7.5, speed: 0 }),
  step(moon, { setup }) {
    moon.speed -= setup.prepared.pull(moon.x, 3);
    moon.x += moon.speed;
  },
});

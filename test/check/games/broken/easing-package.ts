// Fails as host-math: /easings uses \*\* .*easings.index\.js:\d+.*Your code gets there from \S*easing-package\.ts/
import easings from 'easings';
import { defineGame, field } from 'lockstep-rts';

export default defineGame({
  name: 'dash',
  version: '1',
  commands: { dash: { percent: field.int(0, 100) } },
  init: () => ({ x: 0 }),
  step(state, { commands }) {
    for (const { percent } of commands) state.x += easings.cubic(percent / 100);
  },
});

// Fails as module-state: /gems/
import { defineGame } from 'lockstep-rts';

const announced = new Set();

export default defineGame({
  name: 'milestones',
  version: '1',
  commands: {},
  init: () => ({ gems: 0 }),
  step(state, { turn, emit }) {
    if (turn < 280 || announced.has('veteran')) return;
    announced.add('veteran');
    emit({ banner: 'veteran' });
    state.gems += 5;
  },
});

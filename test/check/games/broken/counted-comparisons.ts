// Fails as comparator: /called less often/
import { defineGame, field } from 'lockstep-rts';

export default defineGame({
  name: 'planner',
  version: '1',
  commands: { plan: { cost: field.int(0, 99) } },
  init: () => ({ jobs: [], work: 0 }),
  step(state, { commands }) {
    const costOf = (job) => {
      state.work++;
      return job.cost;
    };
    for (const { cost } of commands) state.jobs.push({ cost });
    state.jobs = state.jobs.sort((a, b) => costOf(a) - costOf(b)).slice(0, 5); // !
  },
});

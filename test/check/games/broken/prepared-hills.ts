// Fails as host-math: /Math\.exp/
import { defineGame, field } from 'lockstep-rts';

export default defineGame({
  name: 'prepared-hills',
  version: '1',
  commands: { climb: { to: field.int(0, 31) } },
  async prepare() {
    const { peak } = await Promise.resolve({ peak: 13 });
    return Float64Array.from({ length: 32 }, (_, x) => Math.exp(-((x - peak) ** 2) / 50)); // !
  },
  init: () => ({ climbed: 0 }),
  step(state, { commands, setup }) {
    for (const { to } of commands) state.climbed += setup.prepared[to];
  },
});

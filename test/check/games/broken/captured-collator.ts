// Fails as locale: /Collator/
import { defineGame, field } from 'lockstep-rts';

const { compare } = new Intl.Collator();

export default defineGame({
  name: 'captured-collator',
  version: '1',
  commands: { found: { town: field.enum(['Aarhus', 'Zagreb', 'Örebro', 'Chur', 'Hull']) } },
  init: () => ({ towns: [] }),
  step(state, { commands }) {
    for (const { town } of commands) state.towns = [...state.towns.slice(-3), town].sort(compare);
  },
});

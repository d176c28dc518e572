// The module's counter and its lazy setting are declared, and the digest sorts a copy.
import { defineGame } from 'lockstep-rts';

let kept = { nextId: 1, firstSeat: null };

export default defineGame({
  name: 'kept-counter',
  version: '1',
  commands: { train: {} },
  moduleState: {
    save: () => kept,
    load(value) {
      kept = value;
    },
  },
  init: () => ({ units: [] }),
  step({ units }, { commands, random }) {
    for (const { player } of commands) {
      kept.firstSeat ??= player;
      units[random.int(0, Math.min(units.length, 7))] = 2 * kept.nextId++ + kept.firstSeat;
    }
  },
  digest: ({ units }) => [...units].sort((a, b) => a - b),
});

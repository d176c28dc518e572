// It passes on Node alone. Engines word their errors differently, and this game keeps the text of one.
import { defineGame } from 'lockstep-rts';

export default defineGame({
  name: 'error-text',
  version: '1',
  commands: {},
  init: () => ({ log: { last: '' } }),
  step({ log }, { turn }) {
    try {
      if (turn === 7) JSON.parse('{');
    } catch (error) {
      log.last = error.message;
    }
  },
});

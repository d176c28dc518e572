// The module keeps what it first read, but the length of a turn is the game's, and so the same in every match.
import { defineGame } from 'lockstep-rts';

let seconds = 0;

export default defineGame({
  name: 'seconds-a-turn',
  version: '1',
  commands: {},
  init: () => ({ travelled: 0 }),
  step(state, { setup }) {
    seconds ||= setup.turnMs / 1000;
    state.travelled += 4 * seconds;
  },
});

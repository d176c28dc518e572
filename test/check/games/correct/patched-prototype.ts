// With the patch, a table of sines and captured functions are the same on every peer.
import 'lockstep-rts/patch-globals';
import { defineGame } from 'lockstep-rts';

const { random, atan2 } = Math;
const { now } = Date;
// biome-ignore lint/style/useExponentiationOperator: the patch reaches only the function
const WAVE = Array.from({ length: 16 }, (_, at) => Math.sin(at) * Math.pow(1.1, at));

export default defineGame({
  name: 'patched-prototype',
  version: '1',
  commands: { fire: {} },
  patchGlobals: true,
  init: () => ({ aim: 0, firedAt: 0 }),
  step(state, { commands, turn }) {
    state.aim = atan2(WAVE[turn % 16], random());
    if (commands.length > 0) state.firedAt = now();
  },
});

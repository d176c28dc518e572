// Fails as host-math: /planck calls Math\.(sin|cos).*before planck loads/
import 'planck';
import 'lockstep-rts/patch-globals';
import { defineGame } from 'lockstep-rts';
import { crates } from '../shared/crates.ts';

export default defineGame({ ...crates, patchGlobals: true });

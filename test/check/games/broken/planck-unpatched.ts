// Fails as host-math: /planck calls Math\.(sin|cos).*Set patchGlobals: true/
import { defineGame } from 'lockstep-rts';
import { crates } from '../shared/crates.ts';

export default defineGame(crates);

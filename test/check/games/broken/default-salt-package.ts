// Fails as clock: /scatter/
import { defineGame } from 'lockstep-rts';
import { scatter } from 'scatter';

export default defineGame({
  name: 'default-salt-package',
  version: '1',
  commands: {},
  init: () => ({ trees: [0, 1, 2, 3].map((index) => scatter(index)) }),
  step() {},
});

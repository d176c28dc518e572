// The module adds to a prototype as it loads, so loading it twice in one program would change its rules.
import { defineGame } from 'lockstep-rts';

const inherited = Map.prototype.weight;
Map.prototype.weight = function () {
  return this.size + (inherited?.call(this) ?? 0);
};

export default defineGame({
  name: 'cargo',
  version: '1',
  commands: { stow: {} },
  init: () => ({ hold: new Map([[9, 1]]), weight: 0 }),
  step(state, { commands }) {
    for (const { player } of commands) state.hold.set(player, 1);
    state.weight = state.hold.weight();
  },
});

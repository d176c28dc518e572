// Fails as module-state: /played other matches first/
import { defineGame } from 'lockstep-rts';
import once from 'once-only';

const shareOf = once((seats: number) => Math.floor(120 / seats));

export default defineGame({
  name: 'tribute',
  version: '1',
  commands: { collect: {} },
  init: ({ players }) => ({ gold: players.map(() => 0) }),
  step({ gold }, { commands }) {
    for (const { player } of commands) gold[player] += shareOf(gold.length);
  },
});

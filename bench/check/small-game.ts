import { defineGame, field } from 'lockstep-rts';
export default defineGame({
  name: 'bank',
  version: '1',
  commands: { pay: { to: field.int(0, 1), gold: field.int(1, 50) } },
  init: ({ players }) => ({ gold: players.map(() => 100) }),
  step({ gold }, { commands }) {
    for (const command of commands) {
      if (gold[command.player] < command.gold) continue;
      gold[command.player] -= command.gold;
      gold[command.to] += command.gold;
    }
  },
});

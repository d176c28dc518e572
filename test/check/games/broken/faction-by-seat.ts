// Fails as module-state: /wood/
import { defineGame } from 'lockstep-rts';

const YIELDS = { elves: 3, dwarves: 1 };
const yieldOf = [];

export const playerData = [{ faction: 'elves' }, { faction: 'dwarves' }];

export default defineGame({
  name: 'faction-by-seat',
  version: '1',
  commands: {},
  init: ({ players }) => ({ wood: players.map(() => 0) }),
  step({ wood }, { setup }) {
    for (const player of setup.players) {
      yieldOf[player] ??= YIELDS[setup.playerData[player]?.faction] ?? 2;
      wood[player] += yieldOf[player];
    }
  },
});

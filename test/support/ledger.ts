import { defineGame, field } from 'lockstep-rts';

/** A tiny game whose state depends on the order of everything that it sees. */
export const ledger = defineGame({
  name: 'ledger',
  version: '1',
  commands: { add: { n: field.int(0, 1_000_000) }, finish: {}, explode: {} },
  init: ({ players }) => ({ sum: 0, counts: players.map(() => 0), comings: 0 }),
  step(state, { commands, random, joined, left, present, end, emit }) {
    const mix = (value) => {
      state.sum = (Math.imul(state.sum, 31) + value) | 0;
    };
    mix(random.int(0, 1000) + present.length);
    for (const command of commands) {
      if (command.type === 'finish') end({ winner: command.player });
      else if (command.type === 'explode') throw new Error('boom');
      else {
        mix(command.n + command.player);
        state.counts[command.player]++;
        emit(command.n);
      }
    }
    state.comings += joined.length + left.length;
  },
});

export const ledgerBot = ({ random }) =>
  random.int(0, 19) < 3 ? [{ type: 'add', n: random.int(0, 1000) }] : [];

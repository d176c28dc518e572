import { defineGame, field, Table } from 'lockstep-rts';

const COLUMNS = Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`c${index}`, 'int32']));

export class Flag {
  holder = -1;
}

/** A table of 16 columns, all rows of which change each turn. The option is their number. */
export const army = defineGame({
  name: 'army',
  version: '1',
  commands: { take: { n: field.int(0, 1000) } },
  classes: { Flag },
  options: (units = 10) => units,
  init({ options }) {
    const units = new Table(COLUMNS);
    while (units.size < options) units.add();
    return { units, flag: new Flag() };
  },
  step({ units, flag }, { turn, commands, emit }) {
    units.columns.c0.fill(turn, 0, units.size);
    for (const { player, n } of commands) {
      flag.holder = player;
      emit(n);
    }
  },
});

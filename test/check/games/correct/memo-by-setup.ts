// The module keeps a table for each setup, and makes it from nothing else.
import { createRandom, defineGame, field } from 'lockstep-rts';

const maps = new WeakMap();
function mapOf(setup) {
  if (!maps.has(setup)) {
    const random = createRandom(setup.seed);
    maps.set(
      setup,
      Array.from({ length: setup.options.size }, () => random.int(0, 9) * setup.turnMs),
    );
  }
  return maps.get(setup);
}

export default defineGame({
  name: 'memo-by-setup',
  version: '1',
  commands: { dig: { at: field.int(0, 99) } },
  options(given) {
    const size = given?.size ?? 16;
    if (size !== 16 && size !== 24) throw new Error('a map has 16 or 24 cells');
    return { size };
  },
  init: () => ({ ore: 0 }),
  step(state, { commands, setup }) {
    for (const { at } of commands) state.ore += mapOf(setup)[at % setup.options.size];
  },
});

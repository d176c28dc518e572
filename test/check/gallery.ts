// Broken games, one for each way to break. The line at fault, where a check can name it, ends in `// !`.
import { defineGame, field, fx, Table } from 'lockstep-rts';

const commands = { push: { by: field.int(0, 1000), loud: field.bool() }, wait: {} };

/** A game whose rule runs for each `push`. */
function onPush(name, rule, rest = {}) {
  return defineGame({
    name,
    version: '1',
    commands,
    init: () => ({ total: 0 }),
    step(state, context) {
      for (const command of context.commands) if (command.type === 'push') rule(state, command, context);
    },
    ...rest,
  });
}

function army() {
  const units = new Table({ hp: 'int16', x: 'fixed' });
  return { units, id: units.add({ hp: 100 }) };
}

class Unlisted {}
class Secretive {
  #count = 0;
  bump() {
    return ++this.#count;
  }
}

let nextId = 0;
let lastPush = 0;
const collator = new Intl.Collator();
const pushesOf = new WeakMap();
const IDLE = { name: 'idle' };
const map = {
  options: () => ({ rows: [{ gold: 5 }], cells: new Uint8Array(4), names: new Map([[1, { n: 0 }]]) }),
};

/** Name, the kind of fault, what the report must say, and the game. */
export const BROKEN = [
  [
    'host random',
    'random',
    /Math\.random.*random\.float/s,
    (state) => {
      state.total += Math.random(); // !
    },
  ],
  [
    'host random in init, hidden by a catch',
    'random',
    /on turn 0/,
    () => {},
    {
      init() {
        try {
          return { id: crypto.randomUUID() }; // !
        } catch {
          return {};
        }
      },
    },
  ],
  [
    'the clock',
    'clock',
    /Date\.now.*turn/s,
    (state) => {
      state.total = Date.now() > 0; // !
    },
  ],
  [
    'a new date',
    'clock',
    /new Date\(\)/,
    (state) => {
      state.total = new Date() > 0; // !
    },
  ],
  [
    'the fine clock',
    'clock',
    /performance\.now/,
    (state) => {
      state.total = performance.now() > 0; // !
    },
  ],
  [
    'a locale sort',
    'locale',
    /localeCompare/,
    (state) => {
      state.total = ['b', 'a'].sort((a, b) => a.localeCompare(b)); // !
    },
  ],
  [
    'a collator made earlier',
    'locale',
    /Collator/,
    (state) => {
      state.total = ['b', 'a'].sort(collator.compare); // !
    },
  ],
  [
    'host maths, rarely',
    'host-math',
    /Math\.sin.*fx\.sin.*"by":901,"loud":false/s,
    (state, { by }) => {
      if (by > 900) state.total = Math.sin(by); // !
    },
  ],
  [
    'a timer',
    'async',
    /setTimeout/,
    (state) => {
      setTimeout(() => state.total++); // !
    },
  ],
  ['an async step', 'async', /step returns a promise/, () => {}, { async step() {} }],
  [
    'overflow',
    'overflow',
    /fx\.mul\(182, 182\) is 33124/,
    (state, { by }) => {
      state.total = fx.mul(fx.from(by), fx.from(by)); // !
    },
  ],
  [
    'a float given to fx',
    'fraction',
    /fx\.mul was given 0\.5/,
    (state) => {
      state.total = fx.mul(fx.ONE, 0.5); // !
    },
  ],
  [
    'a fraction in a column',
    'fraction',
    /9\d\.5 is written to column hp/,
    (state, { by }) => {
      state.units.columns.hp[0] -= by / 2; // !
    },
    { init: army },
  ],
  [
    'NaN in a column',
    'fraction',
    /NaN is written to column x/,
    (state) => {
      state.units.columns.x[0] = state.missing * 2; // !
    },
    { init: army },
  ],
  [
    'a fraction in a new row',
    'fraction',
    /column hp .* 0\.5/,
    (state) => {
      state.units.add({ hp: 0.5 }); // !
    },
    { init: army },
  ],
  [
    'a write to the setup',
    'setup-write',
    /setup\.options\.rows\[0\]\.gold is set to 4, and was 5/,
    (_state, _push, { setup }) => {
      setup.options.rows[0].gold--; // !
    },
    map,
  ],
  [
    'a write to the map, through the state',
    'setup-write',
    /setup\.options\.cells\[1\]/,
    (state) => {
      state.cells[1] = 9; // !
    },
    { ...map, init: ({ options }) => ({ cells: options.cells }) },
  ],
  [
    'a write to the frozen seats',
    'setup-write',
    /setup\.players/,
    (_state, _push, { setup }) => {
      setup.players.reverse(); // !
    },
  ],
  [
    'a write to the setup that no proxy sees',
    'setup-write',
    /names\.get\(1\)\.n is 1, and was 0/,
    (_state, _push, { setup }) => {
      setup.options.names.get(1).n++;
    },
    map,
  ],
  [
    'a counter in a module',
    'module-state',
    /total is \d+, but \d+ when the match is played again/,
    (state) => {
      state.total = nextId++;
    },
  ],
  [
    'module state that init resets',
    'module-state',
    /another match runs between/,
    (state, { by }) => {
      state.total += lastPush;
      lastPush = by;
    },
    {
      init() {
        lastPush = 0;
        return { total: 0 };
      },
    },
  ],
  [
    'a stale cache',
    'cache',
    /total is 0, but 1 when the cache is dropped/,
    (state, { by }, { cache }) => {
      cache.first ??= by;
      state.total = cache.first;
    },
    { cache: () => ({}) },
  ],
  [
    'state in a WeakMap',
    'restore',
    /total is 2, but 1 when the state is restored/,
    (state) => {
      pushesOf.set(state, (pushesOf.get(state) ?? 0) + 1);
      state.total = pushesOf.get(state);
    },
  ],
  [
    'identity of a constant',
    'restore',
    /total is 1, but 0/,
    (state) => {
      if (state.mode === IDLE) state.total++;
    },
    { init: () => ({ total: 0, mode: IDLE }) },
  ],
  [
    'NaN in the state',
    'bad-state',
    /total.*NaN/,
    (state, { by }) => {
      state.total = by / by;
    },
  ],
  [
    'a function in the state',
    'bad-state',
    /later.*function/,
    (state) => {
      state.later = () => {};
    },
  ],
  [
    'an unlisted class',
    'bad-state',
    /total.*Unlisted/,
    (state) => {
      state.total = new Unlisted();
    },
  ],
  [
    'private fields',
    'bad-state',
    /#private/,
    (state) => {
      state.total = new Secretive();
    },
    { classes: { Secretive } },
  ],
  [
    'a field on an array',
    'bad-state',
    /list\.owner/,
    (state) => {
      state.list = Object.assign([], { owner: 1 });
    },
  ],
  [
    'a crash on a valid command',
    'exception',
    /step threw.*"by":2,/s,
    (state, { by }) => {
      state.total = [[0], [1]][by][0]; // !
    },
  ],
  [
    'a crash when a player leaves',
    'exception',
    /player \d leaves/,
    () => {},
    {
      step(state, { present }) {
        state.total = present[1].toFixed(); // !
      },
    },
  ],
].map(([name, kind, says, rule, rest]) => ({ name, kind, says, game: onPush(name, rule, rest) }));

// Writes to an array cannot be seen without a proxy, and a proxy is slow and not quite an array. So this
// plays a match of its own, for a bounded time, and believes nothing of it but the writes that it sees.
import type { Game, Setup } from '../../sim/game.ts';
import { TABLE, Table } from '../../sim/state/table.ts';
import { isObject, keyStep, show } from '../../sim/state/walk.ts';
import { World } from '../../sim/world.ts';
import { type Fault, KEEP_IN_RANGE, KEEP_WHOLE } from './fault.ts';
import { type Callable, patch, whilePatched } from './patches.ts';
import { disposeOf } from './reference.ts';
import { actsByTurn, inputOf, type Scenario, type Subject, specOf } from './scenario.ts';
import { COPY_THE_SETUP, shallowCopy } from './setup-watch.ts';
import { Witness } from './witness.ts';

const WATCHED_READS = 100_000;
const THOROUGH_WATCHED_READS = 2_000_000;
const MUTATORS = new Set(['set', 'add', 'delete', 'clear', 'fill', 'sort', 'reverse', 'copyWithin']);

class Watcher extends Witness {
  reads = 0;
  private readonly proxies = new WeakMap<object, object>();

  setup(setup: Setup): Setup {
    return this.inSetup(setup, 'setup') as Setup;
  }

  /** Makes a table hand out watched columns from now on. */
  table(table: Table): void {
    this.once(table, () => {
      const { names, types } = table[TABLE];
      const columns = new Proxy(table.columns, {
        get: (arrays, name: string) => {
          const type = types[names.indexOf(name)];
          const array = arrays[name];
          return type && !type.startsWith('float')
            ? this.once(array, () => this.column(array, name, type))
            : array;
        },
      });
      return Object.assign(table, { columns });
    });
  }

  private column(array: object, name: string, type: string): object {
    return new Proxy(array, {
      get: (target, key) => this.read(target, key),
      set: (target, key, value) => {
        const what = () => `${show(value)} is written to column ${name}, which is ${type}`;
        if (!Number.isInteger(Number(value)))
          this.report({ kind: 'fraction', what: what(), advice: KEEP_WHOLE });
        else if (type === 'fixed' && value !== (value | 0)) {
          this.report({ kind: 'overflow', what: what(), advice: KEEP_IN_RANGE });
        }
        return Reflect.set(target, key, value);
      },
    });
  }

  private inSetup(object: object, path: string): object {
    const changed = (where: string, what: string, values?: [string, string]) =>
      this.report({ kind: 'setup-write', what, path: where, values, advice: COPY_THE_SETUP });
    const write = (target: object, key: string | symbol, value: unknown) => {
      const [where, before] = [path + keyStep(String(key)), Reflect.get(target, key)];
      if (value === before || (isObject(before) && value === this.proxies.get(before))) return true;
      changed(where, `${where} is set to ${show(value)}, and was ${show(before)}`, [
        show(value),
        show(before),
      ]);
      // The match is over, and the options may be a constant that later ones share.
      return true;
    };
    // A proxy may not stand in for the fields of a frozen object.
    const watch = () =>
      new Proxy(Object.isFrozen(object) ? shallowCopy(object) : object, {
        get: (target, key) => {
          const value = this.read(target, key);
          // What `prepare` returned is watched as a constant, and may be a library's, which no proxy can stand for.
          if (path === 'setup' && key === 'prepared') return value;
          if (isObject(value) && !ArrayBuffer.isView(target))
            return this.inSetup(value, path + keyStep(String(key)));
          if (!isCollection(target) || !MUTATORS.has(key as string)) return value;
          return () => changed(path, `the rules call ${path}.${String(key)}`);
        },
        set: write,
        deleteProperty: (target, key) => write(target, key, undefined),
      });
    return this.once(object, watch);
  }

  private read(target: object, key: string | symbol): unknown {
    this.reads++;
    const value = Reflect.get(target, key);
    // The methods of these do not work on a proxy.
    return typeof value === 'function' && key !== 'constructor' && isCollection(target)
      ? value.bind(target)
      : value;
  }

  private once(object: object, make: () => object): object {
    const made = this.proxies.get(object) ?? make();
    this.proxies.set(object, made);
    return made;
  }
}

const isCollection = (object: object) =>
  ArrayBuffer.isView(object) || object instanceof Map || object instanceof Set;

/** Finds the line that writes to the setup, or writes to an integer column what it cannot hold. */
export function watchWrites(subject: Subject, scenario: Scenario): Fault | undefined {
  const watcher = new Watcher();
  const { game } = subject;
  const watched: Game = {
    ...game,
    cache: (setup) => game.cache?.(watcher.setup(setup)),
    init: ({ random, ...setup }) => game.init({ ...watcher.setup(setup), random }),
    step: (state, context) => game.step(state, { ...context, setup: watcher.setup(context.setup) }),
  };
  // No table has a row before it has reserved room.
  const reserving = (reserve: Callable) =>
    function (this: unknown, count: unknown) {
      watcher.table(this as Table);
      return reserve.call(this, count);
    };
  const maxReads = scenario.thorough ? THOROUGH_WATCHED_READS : WATCHED_READS;
  const script = actsByTurn(scenario);
  let turn = 0;
  let world: World | undefined;
  try {
    whilePatched(patch(Table.prototype, 'reserve', reserving), () => {
      world = new World(watched, specOf(subject, scenario));
      while (!watcher.sighting && turn < scenario.turns && watcher.reads < maxReads) {
        world.step(inputOf(subject, script[++turn]));
      }
    });
  } catch {
    // Either the reference has reported it, or it comes of the proxies.
  }
  disposeOf(world);
  return watcher.sighting && { ...watcher.sighting, turn };
}

import { defineGame, field } from 'lockstep-rts';
import { expect } from 'vitest';

export function thrownBy(job) {
  try {
    job();
  } catch (error) {
    return error;
  }
  throw new Error('nothing was thrown');
}

export const coded = (code, message) => ({ code, message: expect.stringMatching(message) });

/** A stand-in for a library in WebAssembly: its objects are opaque, must be freed, and throw once they are. */
export function nativeLibrary() {
  const live = new Set();
  let made = 0;
  class Counter {
    #total;
    constructor(total = 0) {
      this.#total = total;
      live.add(this);
      made++;
    }
    get total() {
      if (!live.has(this)) throw new Error('use after free');
      return this.#total;
    }
    add(amount) {
      this.#total = (Math.imul(this.total, 31) + amount) | 0;
    }
    free() {
      if (!live.delete(this)) throw new Error('double free');
    }
  }
  const codec = {
    type: Counter,
    save: (counter) => counter.total,
    load: (total) => new Counter(total),
    dispose: (counter) => counter.free(),
  };
  return { Counter, codec, live, made: () => made };
}

/** A game whose state and cache each hold one of the library's objects. `keys` are added to its definition. */
export function countingGame({ Counter, codec }, keys = {}) {
  return defineGame({
    name: 'counting',
    version: '1',
    commands: { add: { n: field.int(0, 1000) }, finish: {} },
    codecs: { counter: codec },
    cache: () => ({ scratch: new Counter() }),
    init: () => ({ counter: new Counter(), gold: 0, unseen: 0 }),
    step(state, { commands, random, cache, present, end }) {
      cache.scratch.add(1);
      state.counter.add(random.int(0, 1000) + present.length);
      for (const command of commands) {
        if (command.type === 'finish') end(state.gold);
        else state.gold += command.n;
      }
    },
    ...keys,
  });
}

export const digest = (state) => ({ gold: state.gold, total: state.counter.total });

/** The keys for each way that a game can be hashed and restored. */
export const KINDS = {
  'a codec': {},
  'a digest': { digest },
  'no snapshots': { digest, snapshots: false },
};

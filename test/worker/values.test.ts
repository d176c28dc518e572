// What becomes of a game's own values on their way to the page.
import { defineGame, field, Table } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { ledger } from '../support/ledger.ts';
import { heard, reportedErrors, rig } from './rig.ts';

class Hero {
  hp = 10;
  get isAlive() {
    return this.hp > 0;
  }
}
const kinds = { archer: { range: () => 5 } };

const rich = defineGame({
  name: 'rich',
  version: '1',
  commands: { finish: {} },
  classes: { Hero },
  constants: { kinds },
  options: () => ({ map: { size: 9 } }),
  init({ options }) {
    const hero = new Hero();
    const units = new Table({ x: 'int32' });
    return { hero, byName: new Map([['ada', hero]]), units, kind: kinds.archer, map: options.map };
  },
  step({ hero, units, kind }, { turn, commands, emit, end }) {
    hero.hp++;
    units.add({ x: turn });
    if (turn % 3 === 0) units.remove(units.ids[0]);
    emit({ hero, kind, turn });
    if (commands.length > 0) end({ hero });
  },
});

async function alone(game, options) {
  const all = await rig(game, options);
  return { ...all, match: await all.until(all.worker.join({ players: 1 })) };
}

test('classes, tables, constants, the setup and shared objects stay as they are', async () => {
  const { match, real, run } = await alone(rich);
  await run(1000);
  const { hero, byName, units, kind, map } = match.state;
  expect(match.state).toBe(match.state);
  expect(hero).toBeInstanceOf(Hero);
  expect(byName.get('ada')).toBe(hero);
  expect(kind).toBe(kinds.archer);
  expect(map).toBe(match.setup.options.map);
  const theirs = real.match.state.units;
  expect(units).toBeInstanceOf(Table);
  expect(units.size).toBeGreaterThan(5);
  for (const id of theirs.ids.subarray(0, theirs.size)) expect(units.get(id)).toEqual(theirs.get(id));
});

test('an effect is as it was when emitted, and a result keeps its classes', async () => {
  const { match, runBusy, run } = await alone(rich);
  const effects = heard(match, 'effect');
  await runBusy(1000);
  match.send({ type: 'finish' });
  await run(500);
  expect(effects.length).toBeGreaterThan(15);
  for (const { hero, kind, turn } of effects) {
    expect([hero.hp, hero.isAlive]).toEqual([10 + turn, true]);
    expect(kind).toBe(kinds.archer);
  }
  expect(match.ending.result.hero).toBeInstanceOf(Hero);
});

test('an effect that cannot be copied is reported by its path, and the others arrive', async () => {
  const game = defineGame({
    ...ledger,
    step(_, { turn, emit }) {
      if (turn === 5) for (const angle of [1, Number.NaN, 3]) emit({ angle });
    },
  });
  const { match, run } = await alone(game);
  const [effects, errors] = [heard(match, 'effect'), reportedErrors()];
  await run(600);
  expect(effects).toEqual([{ angle: 1 }, { angle: 3 }]);
  expect(errors).toMatchObject([{ code: 'bad-state', message: expect.stringMatching(/\.angle is NaN/) }]);
  expect(match.ending).toBeUndefined();
});

test('what the page writes to its state does not reach the match', async () => {
  const { match, real, run } = await alone(rich);
  match.state.hero.hp = -1;
  await run(300);
  expect(match.state.hero.hp).toBe(10 + real.match.turn);
});

test('a view replaces the state, also in a prediction', async () => {
  const view = ({ hero, map }, player, { players }) => ({ hero, map, player, seats: players.length });
  const { match, run } = await alone(rich, { view, link: { rttMs: 200 } });
  await run(500);
  const prediction = await match.predict();
  expect(match.state).toEqual({ hero: { hp: 10 + match.turn }, map: { size: 9 }, player: 0, seats: 1 });
  expect(match.state.map).toBe(match.setup.options.map);
  expect(prediction.turn).toBeGreaterThan(match.turn);
  expect(prediction.state.hero).toBeInstanceOf(Hero);
  expect(prediction.state.hero.hp).toBe(10 + prediction.turn);
});

test('a view that throws makes reading the state throw, and the match goes on', async () => {
  let isBroken = false;
  const view = ({ sum }) => (isBroken ? null.sum : sum);
  const { match, real, run } = await alone(ledger, { view });
  isBroken = true;
  await run(300);
  expect(() => match.state).toThrow(expect.objectContaining({ name: 'TypeError' }));
  isBroken = false;
  await run(300);
  expect(match.state).toBe(real.match.state.sum);
});

test('a game with a digest shows its whole state on every turn', async () => {
  const { match, run } = await alone(defineGame({ ...rich, digest: ({ hero }) => hero.hp }));
  const seen = [];
  match.on('turn', () => seen.push(match.state.hero.hp - match.turn));
  await run(500);
  expect(new Set(seen)).toEqual(new Set([10]));
});

test('a game without snapshots needs a view', async () => {
  const game = defineGame({
    ...ledger,
    snapshots: false,
    digest: ({ count }) => count(0),
    init() {
      let total = 0;
      return { count: (more) => (total += more) };
    },
    step: ({ count }) => void count(1),
  });
  await expect(rig(game)).rejects.toMatchObject({
    code: 'bad-game',
    message: expect.stringMatching(/a view/),
  });
  const { match, run } = await alone(game, { view: ({ count }) => count(0) });
  await run(500);
  expect([match.state, match.turn > 5]).toEqual([match.turn, true]);
});

test('the page loads a codec’s objects only for states that it reads, and frees each once', async () => {
  class Physics {
    constructor(public ticks) {}
  }
  class Vector {
    constructor(public x) {}
  }
  const gameOf = (loaded, freed) =>
    defineGame({
      name: 'physics',
      version: '1',
      commands: { push: { n: field.int(0, 9) } },
      codecs: {
        physics: {
          type: Physics,
          save: ({ ticks }) => ticks,
          load: (ticks) => loaded[loaded.push(new Physics(ticks)) - 1],
          dispose: (physics) => freed.push(physics),
        },
        vector: { type: Vector, save: ({ x }) => x, load: (x) => new Vector(x) },
      },
      init: () => ({ physics: new Physics(0) }),
      step: ({ physics }, { emit }) => emit(new Vector(++physics.ticks)),
    });
  const [loaded, freed] = [[], []];
  const { match, run } = await alone(gameOf([], []), {
    pageGame: gameOf(loaded, freed),
    link: { rttMs: 160 },
  });
  const effects = heard(match, 'effect');
  await run(1000);
  expect(loaded).toHaveLength(1);
  expect(effects.at(-1)).toStrictEqual(new Vector(match.turn));
  const prediction = await match.predict();
  for (let round = 0; round < 2; round++) {
    await run(100);
    expect([match.state.physics.ticks, prediction.state.physics.ticks]).toEqual([
      match.turn,
      prediction.turn,
    ]);
  }
  expect([loaded.length, freed.length]).toEqual([5, 3]);
  await match.dispose();
  await match.dispose();
  expect(freed).toHaveLength(loaded.length);
  expect(new Set(freed).size).toBe(loaded.length);
});

const preparing = (prepare) =>
  defineGame({ ...ledger, prepare, init: ({ prepared }) => ({ tile: prepared.tiles[0] }), step() {} });
const loadTiles = () => ({ tiles: [{ height: 3 }] });

test('the page prepares the game too, and misses no turn while it does', async () => {
  const finishers = [];
  const slow = () => new Promise((resolve) => finishers.push(resolve));
  const { worker, real, run, settle } = await rig(preparing(loadTiles), { pageGame: preparing(slow) });
  const joined = worker.join({ players: 1 }).then((match) => [match, heard(match, 'turn')]);
  await run(1000);
  finishers[0](loadTiles());
  const [match, turns] = await joined;
  await settle();
  expect(turns.length).toBeGreaterThan(10);
  expect(turns).toHaveLength(real.match.turn);
  expect(match.state.tile).toBe(match.setup.prepared.tiles[0]);
});

test('if the page cannot prepare, joining rejects and the worker leaves', async () => {
  const pageGame = preparing(() => Promise.reject(new Error('no tiles')));
  const { worker, real, until } = await rig(preparing(loadTiles), { pageGame });
  await expect(until(worker.join({ players: 1 }))).rejects.toMatchObject({ code: 'prepare-failed' });
  expect(real.match.ending.reason).toBe('left');
});

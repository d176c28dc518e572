import { createSimulation } from 'lockstep-rts';
import { expect, test } from 'vitest';
import skirmish, {
  BUILDINGS,
  Building,
  CELL,
  canBuild,
  cellOf,
  cellsFrom,
  queueOf,
  Task,
  terrainOf,
  UNIT_DIAMETER,
  UNITS,
  Unit,
} from '../../examples/skirmish/index.ts';
import { allTags, drawMap, emptyField, owned, place, run } from './support.ts';

const ofType = (effects, type) => effects.filter((effect) => effect.type === type);

test.each([
  [1, undefined, 10],
  [2, undefined, 20],
  [3, 1000, 1000],
  [64, 100, 100],
])('%i seats with units: %s each get a base, a mine and an even share', (players, units, total) => {
  const { state, setup } = createSimulation(skirmish, { players, options: { units } });
  const counts = setup.players.map((player) => owned(state.units, player).length);
  expect(state.units.size).toBe(total);
  expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
  const mines = owned(state.buildings, 255);
  for (const player of setup.players) {
    const [base] = owned(state.buildings, player);
    expect(mines.some((mine) => Math.hypot(mine.x - base.x, mine.y - base.y) < 11)).toBe(true);
  }
});

test('a seed that makes too much rock still gives every seat a base', () => {
  expect(createSimulation(skirmish, { players: 4, seed: 14 }).state.players).toHaveLength(4);
});

test('two players start opposite each other, on a map that the seed decides', () => {
  const homes = [1, 2, 3, 4].map((seed) => {
    const { players, width, height } = createSimulation(skirmish, { players: 2, seed }).state;
    expect([players[0].homeX + players[1].homeX, players[0].homeY + players[1].homeY]).toEqual([
      width - 1,
      height - 1,
    ]);
    return `${players[0].homeX} ${players[0].homeY}`;
  });
  expect(new Set(homes).size).toBeGreaterThan(1);
});

test.each([
  [{ units: -1 }, 'units must be a whole number from 0 to 500000, not -1'],
  [{ unit: 5 }, 'no option "unit"'],
  [{ endless: 1 }, 'endless must be true or false'],
  [{ map: `${drawMap(40)}.` }, 'line 45 of the map'],
  [{ map: drawMap(20) }, 'the map has room for 1 of 2 bases'],
  [{ map: drawMap(40), units: 5000 }, 'the map has room for only'],
])('bad options are refused: %#', (options, message) => {
  expect(() => createSimulation(skirmish, { players: 2, options })).toThrow(message);
});

test('a map saved on Windows gives the same setup', () => {
  const map = `\ufeff${drawMap(80).replaceAll('\n', '\r\n')}\r\n`;
  expect(emptyField(2, { map }).setup).toEqual(emptyField().setup);
});

test("nobody can order another player's units or buildings", () => {
  const game = emptyField();
  const units = [place(game, 1, Unit.soldier, 40, 40)];
  const buildings = allTags(game.state.buildings, 1);
  run(game, 5, [
    { type: 'move', player: 0, units, x: 5, y: 5 },
    { type: 'train', player: 0, buildings, kind: 'worker' },
  ]);
  expect(owned(game.state.units, 1)).toMatchObject([{ task: Task.idle, dx: 0 }]);
  expect(owned(game.state.buildings, 1)).toMatchObject([{ queue: 0 }]);
});

test('an order moves a unit on its own turn, and stop halts it', () => {
  const game = emptyField();
  const units = [place(game, 0, Unit.soldier, 40, 40)];
  game.step([{ type: 'move', player: 0, units, x: 60, y: 40 }]);
  expect(owned(game.state.units, 0)).toMatchObject([{ dx: UNITS[Unit.soldier].speed, dy: 0 }]);
  game.step([{ type: 'stop', player: 0, units }]);
  expect(owned(game.state.units, 0)).toMatchObject([{ dx: 0, task: Task.idle }]);
});

test('an army gets through a narrow gap and round a dead end, and stands apart', () => {
  const isRock = (x, y) =>
    (x >> 2 === 10 && y >> 1 !== 20) || (y === 55 && x > 50 && x < 75) || (x === 50 && y > 44 && y <= 55);
  const game = emptyField(1, { map: drawMap(80, isRock), units: 300 });
  const terrain = terrainOf(game.setup);
  const { units } = game.state;
  game.step([{ type: 'move', player: 0, units: allTags(units, 0), x: 64, y: 67 }]);
  const { x, y } = units.columns;
  for (let turn = 0; turn < 1300; turn++) {
    game.step();
    for (let row = 0; row < units.size; row++)
      if (!terrain.isOpen(cellOf(x[row]), cellOf(y[row]))) expect.fail('in a rock');
  }
  const army = owned(units, 0);
  expect(
    army.filter((unit) => unit.task !== Task.idle || Math.hypot(unit.x / CELL - 64, unit.y / CELL - 67) > 17),
  ).toEqual([]);
  const gaps = army.map((a) =>
    Math.min(...army.map((b) => (a === b ? Infinity : Math.hypot(a.x - b.x, a.y - b.y)))),
  );
  expect(Math.min(...gaps)).toBeGreaterThan(UNIT_DIAMETER * 0.8);
});

test('two groups pass each other in a corridor', () => {
  const game = emptyField(1, { map: drawMap(80, (x, y) => x > 30 && x < 50 && Math.abs(y - 40) > 1) });
  const group = (left) =>
    Array.from({ length: 49 }, (_, at) =>
      place(game, 0, Unit.soldier, left + (at % 7), 37 + Math.floor(at / 7)),
    );
  const [west, east] = [group(15), group(58)];
  run(game, 700, [
    { type: 'move', player: 0, units: west, x: 65, y: 40 },
    { type: 'move', player: 0, units: east, x: 15, y: 40 },
  ]);
  const late = owned(game.state.units, 0).filter(
    (unit) => Math.abs(unit.x / CELL - (west.includes(unit.tag) ? 65 : 15)) > 9,
  );
  expect(late).toEqual([]);
});

test('a goal that cannot be reached gives the nearest place that can', () => {
  const game = emptyField(1, { map: drawMap(80, (x) => x === 60) });
  run(game, 200, [{ type: 'move', player: 0, units: [place(game, 0, Unit.knight, 40, 30)], x: 2047, y: 40 }]);
  const [knight] = owned(game.state.units, 0);
  expect([knight.task, cellOf(knight.x), cellOf(knight.y)]).toEqual([Task.idle, 59, 40]);
});

test.each([
  ['move', 1],
  ['attack', 0],
])('%s past an enemy leaves %i of them', (type, left) => {
  const game = emptyField();
  const units = [place(game, 0, Unit.knight, 25, 40)];
  place(game, 1, Unit.worker, 40, 43);
  const effects = run(game, 300, [{ type, player: 0, units, x: 55, y: 40 }]);
  expect(owned(game.state.units, 1)).toHaveLength(left);
  expect([ofType(effects, 'shot').length, ofType(effects, 'died').length]).toEqual(left ? [0, 0] : [2, 1]);
  expect(cellOf(owned(game.state.units, 0)[0].x)).toBe(55);
});

test('a base trains what is paid for, and its workers bring in gold', () => {
  const game = emptyField();
  const train = (kind) => ({ type: 'train', player: 0, buildings: allTags(game.state.buildings, 0), kind });
  const effects = game.step([train('soldier'), ...Array(5).fill(train('worker'))]);
  expect(effects).toEqual([{ type: 'refused', owner: 0, reason: 'gold' }]);
  expect(queueOf(owned(game.state.buildings, 0)[0].queue)).toEqual(Array(4).fill(Unit.worker));
  expect(game.state.players[0].gold).toBe(0);
  expect(ofType(run(game, 1000), 'trained')).toHaveLength(4);
  expect(game.state.players[0].gold).toBeGreaterThan(300);
});

test('a worker builds barracks, which push units out, block the way and train to a rally point', () => {
  const game = emptyField();
  const { state } = game;
  state.players[0].gold = 1000;
  const build = {
    type: 'build',
    player: 0,
    units: [place(game, 0, Unit.worker, 40, 40)],
    kind: 'barracks',
    y: 40,
  };
  const walker = place(game, 0, Unit.soldier, 30, 40);
  game.step([
    { ...build, x: 40 },
    { type: 'move', player: 0, units: [walker], x: 50, y: 40 },
  ]);
  const site = state.buildings.size - 1;
  const effects = [];
  for (let turn = 0; turn < 420; turn++) {
    effects.push(...game.step());
    for (const unit of owned(state.units, 0))
      expect(cellsFrom(state, site, cellOf(unit.x), cellOf(unit.y))).toBeGreaterThan(0);
  }
  expect(effects).toMatchObject([{ type: 'built', kind: Building.barracks }]);
  expect(owned(state.buildings, 0)[1]).toMatchObject({ workLeft: 0, hp: BUILDINGS[Building.barracks].hp });
  expect(cellOf(owned(state.units, 0)[1].x)).toBe(50);

  expect([43, 44].map((x) => canBuild(terrainOf(game.setup), state, Building.barracks, x, 40))).toEqual([
    false,
    true,
  ]);
  expect(game.step([{ ...build, x: 43 }])).toEqual([{ type: 'refused', owner: 0, reason: 'place' }]);
  const buildings = allTags(state.buildings, 0).slice(1);
  run(game, 300, [
    { type: 'rally', player: 0, buildings, x: 40, y: 55 },
    { type: 'train', player: 0, buildings, kind: 'archer' },
  ]);
  const archer = owned(state.units, 0).at(-1);
  expect([archer.kind, cellOf(archer.x), cellOf(archer.y)]).toEqual([Unit.archer, 40, 55]);
});

test.each([false, true])('razing the last building, with endless: %s', (endless) => {
  const game = emptyField(2, { endless });
  const { homeX: x, homeY: y } = game.state.players[1];
  const units = Array.from({ length: 12 }, (_, at) => place(game, 0, Unit.knight, 34 + at, 40));
  const effects = run(game, 700, [{ type: 'attack', player: 0, units, x, y }]);
  expect(ofType(effects, 'shot').length).toBeGreaterThanOrEqual(100);
  expect(game.ended).toEqual(endless ? undefined : { result: { winner: 0 } });
});

test('who surrenders is out, and the last one in wins', () => {
  const game = emptyField(3, { units: 30 });
  expect(game.step([{ type: 'surrender', player: 0 }])).toContainEqual({ type: 'defeated', owner: 0 });
  expect([game.ended, owned(game.state.units, 0)]).toEqual([undefined, []]);
  game.step([{ type: 'surrender', player: 2 }]);
  expect(game.ended).toEqual({ result: { winner: 1 } });
});

import { createSimulation } from 'lockstep-rts';
import { expect, test } from 'vitest';
import skirmish, { SIGHT, terrainOf, Unit, visibleCells } from '../../examples/skirmish/index.ts';
import { encodeValue } from '../../sim/state/encode.ts';
import { allTags, botsFor, emptyField, owned, place, run } from './support.ts';

const viewOf = ({ state, setup }, player) => skirmish.view(state, player, setup);

test('a player sees a disc round each unit, and of an enemy in it only what shows', () => {
  const game = emptyField();
  place(game, 0, Unit.worker, 40, 40);
  const units = [place(game, 1, Unit.worker, 40 + SIGHT, 40), place(game, 1, Unit.worker, 41 + SIGHT, 40)];
  game.step([{ type: 'move', player: 1, units, x: 70, y: 40 }]);
  const visible = visibleCells(game.state, 0);
  expect([SIGHT, SIGHT + 1].map((dx) => visible[40 * 80 + 40 + dx])).toEqual([1, 0]);
  const view = viewOf(game, 0);
  expect(owned(view.units, 1)).toMatchObject([{ hp: 30, dx: 48, tag: 0, task: 0, goalX: 0, wayX: 0 }]);
  expect([owned(view.buildings, 1), view.players[1].gold]).toEqual([[], 0]);
  expect(visibleCells(view, 0)).toEqual(visible);
});

test('worlds that differ only out of sight give the same bytes', () => {
  const [quiet, busy] = [false, true].map((isBusy) => {
    const game = emptyField();
    const { units, buildings, players } = game.state;
    // Unseen births and deaths, which change the ids, tags and rows of everything after them.
    if (isBusy) for (let count = 0; count < 5; count++) place(game, 1, Unit.worker, 70, 10 + count);
    place(game, 0, Unit.worker, 40, 40);
    for (const x of isBusy ? [44, 46] : [46, 44]) place(game, 1, Unit.worker, x, 40);
    place(game, 0, Unit.worker, 38, 40);
    const train = (player) => ({
      type: 'train',
      player,
      buildings: allTags(buildings, player),
      kind: 'worker',
    });
    if (isBusy) {
      units.columns.hp[0] = 0;
      players[1].gold += 500;
    }
    run(game, 200, isBusy ? [train(0), train(1)] : [train(0)]);
    return game;
  });
  expect(owned(viewOf(quiet, 0).units, 1)).toHaveLength(2);
  expect(encodeValue(viewOf(busy, 0), 'view')).toEqual(encodeValue(viewOf(quiet, 0), 'view'));
  expect(encodeValue(viewOf(busy, 1), 'view')).not.toEqual(encodeValue(viewOf(quiet, 1), 'view'));
});

test('a view is enough to draw the terrain and to win', () => {
  const game = createSimulation(skirmish, { players: 2, seed: 5 });
  expect(terrainOf(viewOf(game, 0))).toEqual(terrainOf(game.setup));
  const thin = { setup: game.setup };
  const next = botsFor(thin, [0]);
  while (!game.ended && game.turn < 10_000) {
    Object.assign(thin, { turn: game.turn, state: game.turn % 7 ? thin.state : viewOf(game, 0) });
    game.step(next());
  }
  expect(game.ended).toEqual({ result: { winner: 0 } });
});

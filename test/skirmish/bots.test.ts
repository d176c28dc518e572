import { createSimulation } from 'lockstep-rts';
import { expect, test } from 'vitest';
import skirmish, { Task, traceBot } from '../../examples/skirmish/index.ts';
import { botsFor, owned, run } from './support.ts';

test.each([1, 2, 3])(
  'the bot beats a player who does nothing, at three orders a second (seed %i)',
  (seed) => {
    const game = createSimulation(skirmish, { players: 2, seed });
    const next = botsFor(game, [0]);
    let sent = 0;
    while (!game.ended && game.turn < 10_000) {
      const commands = next();
      sent += commands.length;
      game.step(commands);
    }
    expect(game.ended).toEqual({ result: { winner: 0 } });
    expect(sent / (game.turn / 20)).toBeCloseTo(2.9, 1);
  },
);

test('the computer plays a vacant seat, and takes over from a player who left', () => {
  const game = createSimulation(skirmish, { players: 3, vacant: [2] });
  const working = () =>
    [0, 1, 2].map((player) => owned(game.state.units, player).some((unit) => unit.task !== Task.idle));
  run(game, 60);
  expect(working()).toEqual([false, false, true]);
  game.step([], { left: [{ player: 1, reason: 'left' }] });
  run(game, 60);
  expect(working()).toEqual([false, true, true]);
});

test('each row of a trace but select and other is one order, for that many units, scaled to the map', () => {
  const row = (ms, kind, units, x = null, y = null, player = 0) => ({ ms, player, kind, units, x, y });
  const bot = traceBot([
    row(0, 'move', 3, -10, 5.5),
    row(10, 'select', 3),
    row(49, 'attack', 60, 30, 7.5),
    row(50, 'stop', 1),
    row(60, 'move', 2, 0, 6, 1),
    row(70, 'other', 0),
    row(120, 'train', 4),
    row(130, 'build', 1, 10, 6.5),
  ]);
  const game = createSimulation(skirmish, { players: 2 });
  const next = botsFor(game, [0], bot);
  const sent = [];
  for (let turn = 0; turn < 10; turn++) {
    const commands = next();
    sent.push(
      ...commands.map(({ type, units, buildings, x, y }) => [turn, type, (units ?? buildings).length, x, y]),
    );
    game.step(commands);
  }
  expect(sent).toEqual([
    [1, 'move', 3, 0, 0],
    [1, 'attack', 10, 111, 111],
    [2, 'stop', 1, undefined, undefined],
    [3, 'train', 1, undefined, undefined],
    [3, 'build', 1, 56, 56],
  ]);
});

import { createSimulation } from 'lockstep-rts';
import { expect, test } from 'vitest';
import skirmish from '../../examples/skirmish/index.ts';
import { botsFor, owned } from './support.ts';

const SETUP = { players: 4, seed: 'sync', vacant: [3], options: { units: 400, endless: true } };

test('a peer that is restored in mid-battle, with a cold cache each time, stays in sync', () => {
  const warm = createSimulation(skirmish, SETUP);
  const cold = createSimulation(skirmish, SETUP);
  const next = botsFor(warm, [0, 1, 2]);
  const seen = new Set();
  while (warm.turn < 1500) {
    if (warm.turn % 23 === 0) cold.restore(warm.snapshot());
    const commands = next();
    const effects = warm.step(commands);
    expect(cold.step(commands)).toEqual(effects);
    expect(cold.hash).toBe(warm.hash);
    for (const { type } of effects) seen.add(type);
  }
  expect([...seen]).toEqual(expect.arrayContaining(['shot', 'died', 'built', 'destroyed', 'trained']));
  for (const player of warm.setup.players)
    expect(owned(warm.state.units, player).length).toBeGreaterThanOrEqual(100);
});

test('a cache that is kept through a rewind changes nothing', () => {
  const kept = skirmish.cache(createSimulation(skirmish, SETUP).setup);
  const game = createSimulation({ ...skirmish, cache: () => kept }, SETUP);
  const next = botsFor(game, [0, 1, 2]);
  const start = game.snapshot();
  const buildings = game.state.buildings.size;
  const log = Array.from({ length: 600 }, () => {
    const commands = next();
    game.step(commands);
    return { commands, hash: game.hash };
  });
  expect(game.state.buildings.size).toBeGreaterThan(buildings);
  game.restore(start);
  for (const { commands, hash } of log) {
    game.step(commands);
    expect(game.hash).toBe(hash);
  }
});

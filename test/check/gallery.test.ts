import { readFileSync } from 'node:fs';
import { CheckError, checkDeterminism } from 'lockstep-rts/testing';
import { expect, test } from 'vitest';
import * as correct from './correct.ts';
import { BROKEN } from './gallery.ts';

const source = readFileSync(new URL('gallery.ts', import.meta.url), 'utf8');

test.each(BROKEN)(
  '$name fails as $kind, shrunk, and again when rerun',
  async ({ name, kind, says, game }) => {
    const error = await checkDeterminism(game, { seed: 1 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(CheckError);
    const { failure, message } = error;
    expect(failure.kind, message).toBe(kind);
    expect(message).toMatch(says);
    expect(failure.match.acts.length, message).toBeLessThanOrEqual(2);
    expect(failure.turn, message).toBeLessThanOrEqual(2);

    const next = BROKEN[BROKEN.findIndex((each) => each.name === name) + 1];
    const marked = source.indexOf('// !\n', source.indexOf(`'${name}'`));
    if (marked > 0 && (!next || marked < source.indexOf(`'${next.name}'`))) {
      expect(message).toContain(`gallery.ts:${source.slice(0, marked).split('\n').length}:`);
    }

    const [, rerun] = message.match(/rerun: '(.*)'/);
    const again = await checkDeterminism(game, { rerun }).catch((thrown) => thrown.failure);
    expect(again).toMatchObject({ kind, seed: 1, turn: failure.turn, match: failure.match });
  },
);

test.each(Object.values(correct))('$name passes', async (game) => {
  const summary = await checkDeterminism(game, { seed: 1, runs: 4 });
  expect(summary.turns).toBeGreaterThan(600);
});

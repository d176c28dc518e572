import { rmSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { GAMES, installGallery, misjudgement } from '../check/games/judge.ts';
import { CLI_FROM_SOURCE } from '../cli/run-cli.ts';

const { folder, project } = installGallery();
afterAll(() => rmSync(folder, { recursive: true }));

// One seed each. `npm run gallery` plays twenty.
test.each(GAMES)('the command judges $file rightly', async (game) => {
  const cli = CLI_FROM_SOURCE;
  expect(await misjudgement(game, { project, cli, flags: ['--seed', '1'] })).toBeUndefined();
});

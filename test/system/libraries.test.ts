import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { LAST_TURN } from '../libraries/third-party/live.ts';
import { filesIn, ROOT } from '../support/sources.ts';

const BUN = join(ROOT, 'node_modules/.bin/bun');
const PROGRAM = 'test/system/libraries-program.ts';
const games = [...filesIn('examples/libraries', '/game.ts'), 'test/libraries/third-party/cannon-es-game.ts'];
const folder = mkdtempSync(join(tmpdir(), 'lockstep-libraries-'));
afterAll(() => rmSync(folder, { recursive: true }));

const run = (program, ...flags) =>
  promisify(execFile)(program, ['--conditions=lockstep-source', ...flags], { cwd: ROOT });

// Each game has a process of its own, so that one's patched globals do not help another.
test.each(games)('a replay of %s from Node verifies under Bun', async (game) => {
  const file = join(folder, `${games.indexOf(game)}.lsr`);
  await run(process.execPath, '--import=tsx', PROGRAM, 'record', join(ROOT, game), file);
  const { stdout } = await run(BUN, '--no-install', PROGRAM, 'verify', join(ROOT, game), file);
  const { isBun, ok, checked } = JSON.parse(stdout);
  expect({ isBun, ok }).toEqual({ isBun: true, ok: true });
  expect(checked.turns).toBeGreaterThan(LAST_TURN);
});

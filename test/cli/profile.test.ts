import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { cli } from './run-cli.ts';

const folder = mkdtempSync(join(tmpdir(), 'profile-'));
afterAll(() => rmSync(folder, { recursive: true }));

function writeGame(name, { bot = "() => [{ type: 'say' }]", keys = '' } = {}) {
  const file = join(folder, `${name}.mjs`);
  writeFileSync(
    file,
    `import { defineGame } from 'lockstep-rts';
     export const options = { cells: 10 };
     export const bot = ${bot};
     export default defineGame({
       name: 'talk', version: '1', commands: { say: {} },
       prepare: async ({ options }) => options.cells,
       init: ({ prepared }) => ({ map: new Uint8Array(prepared), said: [] }),
       step(state, { commands }) { for (const _ of commands) state.said.push('hello'); },
       ${keys}
     });`,
  );
  return file;
}
const game = writeGame('talk');

test('profile prints the parts of a turn, the heavy paths and a remedy', async () => {
  const { code, stdout } = await cli('profile', game, '--turns', '5', '--options', '{"cells":2000000}');
  expect(stdout).toMatch(/^talk: over 5 turns.*rules.*snapshot.*hash.*state\.map .* 2,000,004 /s);
  expect(stdout).toMatch(/- state\.map was the same .* constants/);
  expect(code).toBe(0);
});

test("it plays the module's bot, or a replay from before a change", async () => {
  const replay = join(folder, 'talk.lsr');
  const json = async (...words) => JSON.parse((await cli(...words, '--json')).stdout);
  expect(await json('profile', game, '--turns', '10', '--players', '3')).toMatchObject({
    turns: 10,
    state: { children: expect.arrayContaining([expect.objectContaining({ path: 'state.said', items: 30 })]) },
  });
  const { peers } = await json(
    'simulate',
    '--game',
    game,
    '--players',
    '1',
    '--turns',
    '90',
    '--record',
    replay,
  );
  const changed = writeGame('changed', { keys: "version: '2', digest: ({ said }) => said.length" });
  expect(await json('profile', changed, '--replay', replay)).toMatchObject({
    turns: 90,
    state: {
      children: expect.arrayContaining([expect.objectContaining({ items: peers[0].commandsApplied })]),
    },
  });
});

test('TypeScript rules run as they were written, with no calls added to slow them', async () => {
  const file = join(folder, 'typed.ts');
  writeFileSync(
    file,
    `function init(): unknown { const made = (): number => 1; throw new Error(String(init).split('throw')[0]); }
     export default { name: 'typed', version: '1', commands: {}, init, step() {} };`,
  );
  expect((await cli('profile', file)).stderr).toMatch(
    /init threw: function init\(\) \{ const made = \(\) => 1;\s*$/,
  );
});

test.each([
  [
    [writeGame('bad-bot', { bot: "() => [{ type: 'shout' }]" })],
    /^error: the bot failed after turn 0: .*shout.*\n$/,
  ],
  [[game, '--replay', 'any.lsr', '--seed', '1'], /cannot be used with/],
])('bad input gets one line', async (words, line) => {
  expect(await cli('profile', ...words)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(line),
  });
});

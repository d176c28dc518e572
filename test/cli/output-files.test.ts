import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { relative } from 'node:path';
import { expect, test, vi } from 'vitest';
import { COMMANDS } from '../../cli/commands.ts';
import { exportLog } from '../../replay/text-log/export.ts';
import { played, scratch } from '../replay/support.ts';
import { cli } from './run-cli.ts';

vi.mock('../../cli/support/load-game.ts', async () => {
  const { default: game } = await import('../fixtures/frozen-game.ts');
  return { loadGame: async () => ({ game, exports: { traceBot: () => () => [] } }) };
});

const path = scratch();
const { replay } = played();
const files = {
  'a.lsr': replay,
  'a.jsonl': [...exportLog(replay)].join('\n'),
  'game.ts': 'export { default } from "./rules.ts";',
  'rules.ts': 'export default {};',
  'a.map': 'a map',
  'commands.jsonl': '{"ms":0,"player":0,"kind":"move","units":1}',
  'trace.csv': 'ms,rtt_ms\n0,10\n',
};
for (const [name, content] of Object.entries(files)) writeFileSync(path(name), content);
mkdirSync(path('folder'));

async function run(name, ...words) {
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  const listened = vi.spyOn(process, 'once').mockReturnThis();
  try {
    await (await COMMANDS.get(name)()).parseAsync(words, { from: 'user' });
  } finally {
    printed.mockRestore();
    listened.mockRestore();
  }
}

const bot = ['bot', '--url=ws://127.0.0.1:1', '--room=r'];
const matchCommands = [['match'], ['simulate'], bot];
const writers = [
  ['replay', 'export', path('a.lsr'), '--out'],
  ['replay', 'export', path('a.lsr'), '--turn=1', '--out'],
  ['replay', 'import', path('a.jsonl'), '--out'],
  ...matchCommands.map((words) => [...words, '--record']),
];

test.each([
  ['a.lsr', writers[0]],
  ['a.lsr', writers[1]],
  ['a.jsonl', writers[2]],
  ['trace.csv', ['simulate', `--trace=0=${path('trace.csv')}`, '--record']],
  ...matchCommands.flatMap((words) => [
    ['a.map', [...words, `--map=${path('a.map')}`, '--record']],
    ['commands.jsonl', [...words, `--commands=${path('commands.jsonl')}`, '--record']],
  ]),
  ...writers.flatMap((words) =>
    ['game.ts', 'rules.ts'].map((name) => [name, words.toSpliced(-1, 0, `--game=${path('game.ts')}`)]),
  ),
])('--force cannot replace the input %s, by any name (%#)', async (name, words) => {
  const input = path(name);
  if (!existsSync(`${input}.soft`)) {
    symlinkSync(input, `${input}.soft`);
    linkSync(input, `${input}.hard`);
  }
  const spellings = [input, relative('.', input), `${path('folder')}/../${name}`, `${input}.soft`];
  for (const output of name === 'rules.ts' ? spellings : [...spellings, `${input}.hard`]) {
    await expect(run(...words, output, '--force')).rejects.toThrow(/this command reads|may import/);
    expect(readFileSync(input)).toEqual(Buffer.from(files[name]));
  }
});

test.each(writers)('%s %s refuses a bad output path, and leaves nothing behind (%#)', async (...words) => {
  const before = readdirSync(path(''));
  for (const output of [path('no/such'), path('folder'), path('a.map/x'), path('x'.repeat(300)), ''])
    for (const force of [[], ['--force']])
      await expect(run(...words, output, ...force)).rejects.toMatchObject({
        code: 'file',
        message: expect.stringContaining(`cannot write ${output}: `),
      });
  expect(readdirSync(path(''))).toEqual(before);
});

test('--force still replaces another file, also through a link to nothing', async () => {
  writeFileSync(path('old'), 'old');
  symlinkSync(path('target'), path('dangling'));
  for (const output of ['old', 'dangling']) await run(...writers[0], path(output), '--force');
  for (const name of ['old', 'target'])
    expect(readFileSync(path(name), 'utf8').trim()).toBe(files['a.jsonl']);
});

test('a bad output path is one line and exit code 2, before a match of a week is played', async () => {
  const { code, stdout, stderr } = await cli('match', '--turns=12000000', `--record=${path('no/such')}`);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(/^error: cannot write \S+: ENOENT: no such file or directory\n$/);
});

import { ESLint } from 'eslint';
import { deterministicRules } from 'lockstep-rts/eslint';
import { expect, test } from 'vitest';

async function complaints(code, filePath = 'src/rules/deep/a.js', folders = ['./src/rules/']) {
  const eslint = new ESLint({ overrideConfigFile: true, overrideConfig: [deterministicRules(folders)] });
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.map(({ message }) => message);
}

test.each([
  ['Math.random()', 'random.float()'],
  ['const { sin } = Math', 'fx.sin'],
  ["Math['hypot'](1, 2)", 'math.hypot'],
  ['Date.now()', 'turn'],
  ['new Date()', 'turn'],
  ['performance.now()', 'turn'],
  ['crypto.randomUUID()', 'random.float()'],
  ['a.localeCompare(b)', 'with < and >'],
  ['new Intl.Collator()', 'with < and >'],
  ['setTimeout(f)', 'within step'],
  ['a ** 2', 'math.pow'],
  ['a **= 2', 'math.pow'],
  ['class A { #hp = 1; hit() { this.#hp--; } }', '#private'],
  ['globalThis.Math.random()', 'Name the global directly'],
])('%s is banned, with what to do instead', async (code, advice) => {
  expect(await complaints(code)).toEqual([expect.stringContaining(advice)]);
});

test('exact operations, and files outside the folders, are left alone', async () => {
  expect(await complaints('Math.sqrt(Math.floor(Math.imul(a, b))); math.sin(calendar.getDay())')).toEqual([]);
  expect(await complaints('Math.random()', 'src/draw.js')).toEqual([]);
});

test.each(['src/game.js', 'src/*.js', 'src', '.', 'src\\'])('%s names src/game.js', async (folder) => {
  expect(await complaints('Math.random()', 'src/game.js', folder)).toHaveLength(1);
});

test('naming no folder is refused', () => {
  expect(() => deterministicRules()).toThrow('name the folders');
  expect(() => deterministicRules([])).toThrow('name the folders');
});

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { CLI_FROM_SOURCE } from '../cli/run-cli.ts';

const CLI = `node ${CLI_FROM_SOURCE.join(' ')}`;
const shell = (command) => spawnSync(command, { shell: true, encoding: 'utf8' });
const check = (flags) => shell(`${CLI} check test/check/greedy.ts --seed 1 --runs 2 --turns 50 ${flags}`);

test('a correct game passes', () => {
  const { status, stdout } = check('--json');
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, game: 'greedy', runs: 2, turns: 100 });
});

test('a broken game exits with 1, and the printed command shows the same failure in a new process', () => {
  const first = check(`--options '{"price": 1000, "note": "it'\\''s"}'`);
  expect(first.status).toBe(1);
  expect(first.stdout).toMatch(/\(overflow\) on turn 1: fx\.mul\(33, 1000\).*\n {2}in .*greedy\.ts:13:/);
  const [, flags] = first.stdout.match(/Rerun it with: npx --no-install lockstep-rts (.*)/);
  const second = shell(`${CLI} ${flags} --json`);
  expect(second.status).toBe(1);
  expect(JSON.parse(second.stdout)).toMatchObject({
    ok: false,
    kind: 'overflow',
    turn: 1,
    match: { acts: [{ does: { type: 'buy', count: 33 } }] },
  });
});

test('bad input exits with 2 and one line', () => {
  const { status, stderr } = check('--rerun nonsense');
  expect(status).toBe(2);
  expect(stderr).toMatch(/^.*rerun must be the whole text.*\n$/);
});

test.each([
  ['--engines safari', /a list such as bun,firefox,chromium/],
  ['--allow random', /KIND:PACKAGE, where the kinds are random, clock/],
])('%s is refused in one line', (flags, says) => {
  const { status, stderr } = check(flags);
  expect([status, stderr.trim().split('\n')]).toEqual([2, [expect.stringMatching(says)]]);
});

test('a missing engine gets one line on how to install it', () => {
  const { status, stderr } = shell(
    `FIREFOX=no/such/program ${CLI} check test/check/greedy.ts --engines firefox`,
  );
  expect(status).toBe(2);
  expect(stderr).toMatch(/^error: firefox was not found: run apt install firefox-esr.*\n$/);
});

test('--allow lets one package make one kind of call', () => {
  const planck = (allowed) =>
    shell(`${CLI} check test/check/games/broken/planck-unpatched.ts --runs 1 --turns 5 --allow ${allowed}`);
  expect(planck('host-math:planck').status).toBe(0);
  expect(planck('random:planck --allow host-math:other').stdout).toContain('--allow host-math:planck');
});

test('a game of several files loads in a project that is not an ES module, and plays on Bun', ({
  onTestFinished,
}) => {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-check-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = {
    'package.json': '{ "type": "commonjs" }',
    'speed.ts': "import { fx } from 'lockstep-rts';\nexport const SPEED = fx.from(2);",
    'start.js': `import { fx } from '${pathToFileURL('exports/index.ts')}';\nexport const START = fx.from(1);`,
    'game.ts': `import { SPEED } from './speed.ts';
      import { START } from './start.js';
      export default { name: 'g', version: '1', commands: {}, init: () => ({ x: START }), step(state) { state.x += SPEED; } };`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const { stdout, stderr } = shell(
    `${CLI} check ${join(folder, 'game.ts')} --runs 1 --turns 5 --engines bun`,
  );
  expect(stdout, stderr).toMatch(/^g passed the check.*\nbun agrees with Node on every turn\.\n$/);
});

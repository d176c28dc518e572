import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

const CLI = 'node --import tsx --conditions=lockstep-source cli/main.ts';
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

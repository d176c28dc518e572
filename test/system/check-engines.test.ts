import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { CLI_FROM_SOURCE } from '../cli/run-cli.ts';
import { ROOT } from '../support/sources.ts';

// The browsers get a network namespace with only loopback.
const ISOLATED = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
const CLI = [process.execPath, ...CLI_FROM_SOURCE];
const SLOW = { timeout: 300_000 };

const check = (file, engines, ...flags) =>
  spawnSync(
    'unshare',
    [...ISOLATED, ...CLI, 'check', file, '--seed=1', '--runs=2', '--engines', engines, ...flags],
    {
      cwd: ROOT,
      encoding: 'utf8',
    },
  );

test('planck with patchGlobals plays alike on Node, Bun, Firefox and Chromium', SLOW, () => {
  const { status, stdout, stderr } = check(
    'test/check/games/correct/planck-patched.ts',
    'bun,firefox,chromium',
  );
  expect(status, stdout + stderr).toBe(0);
  expect(stdout.match(/^\w+(?= agrees with Node on every turn)/gm)).toEqual(['bun', 'firefox', 'chromium']);
});

test('planck without it fails by the name of the call, and Bun shows the harm', SLOW, () => {
  const { status, stdout } = check('test/check/games/broken/planck-unpatched.ts', 'bun');
  expect(status).toBe(1);
  expect(stdout).toMatch(/planck calls Math\.(sin|cos).*\nbun first differs on turn \d+: \S+ is /s);
});

test('what differs only on another engine is named by turn and field', SLOW, () => {
  const { status, stdout } = check('test/check/error-text.ts', 'bun,firefox', '--json');
  const differs = { ok: false, turn: 7, path: 'log.last' };
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    ...differs,
    kind: 'engine',
    command: expect.stringContaining('--engines bun,firefox'),
    engines: [
      { engine: 'bun', ...differs },
      { engine: 'firefox', ...differs },
    ],
  });
});

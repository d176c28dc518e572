// Operators upgrade a relay while players still have the old pages open, so release 1 itself plays here.
import { spawnSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { checkOutRelease1 } from '../release-1/checkout.ts';
import { ROOT } from '../support/sources.ts';

const NODE = [process.execPath, '--import=tsx', '--conditions=lockstep-source'];
// ICE probes every interface that it finds, so the programs get a network namespace with only loopback.
const ISOLATED = ['unshare', '--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
const PROGRAM = 'test/release-1/program';
const SLOW = { timeout: 300_000 };
let folder = '';

beforeAll(() => {
  folder = checkOutRelease1();
  return () => rmSync(folder, { recursive: true, force: true });
});

function run([program, ...args], options = {}) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: 'utf8',
    timeout: 280_000,
    ...options,
  });
  expect({ status, error }, stdout + stderr).toEqual({ status: 0, error: undefined });
  return stdout;
}

test("clients of release 1 play on today's relay", SLOW, () => {
  const program = join(import.meta.dirname, 'release-1-clients.ts');
  expect(run([...ISOLATED, ...NODE, program, folder])).toMatch(/pass [1-9]/);
});

test('the program of release 1 runs today', SLOW, () => {
  expect(run([...ISOLATED, ...NODE, join(PROGRAM, 'main.ts')])).toMatch(/works/);
});

test('and compiles and runs on release 1, so nobody has bent it to fit a change', SLOW, () => {
  cpSync(join(ROOT, PROGRAM), join(folder, PROGRAM), { recursive: true });
  run(['npx', '--no-install', 'tsc', '-p', PROGRAM], { cwd: folder });
  expect(run([...ISOLATED, ...NODE, join(PROGRAM, 'main.ts')], { cwd: folder })).toMatch(/works/);
});

test('every command and flag of release 1 works today', SLOW, () => {
  expect(run([...ISOLATED, ...NODE, 'test/release-1/command-lines.ts', ...NODE, 'cli/main.ts'])).toMatch(
    /work/,
  );
});

// Operators upgrade a relay while players still have the old pages open, so release 1 itself plays here.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { checkOutRelease1 } from '../release-1/checkout.ts';

const NODE = [process.execPath, '--import=tsx', '--conditions=lockstep-source'];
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

test("clients of release 1 play on today's relay", { timeout: 300_000 }, () => {
  // ICE probes every interface that it finds, so the program gets a network namespace with only loopback.
  const isolate = ['unshare', '--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const program = join(import.meta.dirname, 'release-1-clients.ts');
  expect(run([...isolate, ...NODE, program, folder])).toMatch(/pass [1-9]/);
});

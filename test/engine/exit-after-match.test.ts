import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { relayWith } from '../server/support.ts';

const PROGRAM = [
  '--import=tsx',
  '--conditions=lockstep-source',
  join(import.meta.dirname, 'exit-after-match.ts'),
];

// The chat after a match stays open for a minute, which is longer than this test may take.
test.each(['a WebSocket', 'localRelay'])(
  'chat after the result on %s keeps no program from exiting',
  async (kind) => {
    const where = kind === 'localRelay' ? [] : [(await relayWith()).url];
    const { stdout } = await promisify(execFile)(process.execPath, [...PROGRAM, ...where], {
      timeout: 45_000,
    });
    expect(stdout).toBe('gg\n');
  },
  50_000,
);

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { cli } from './run-cli.ts';

const folder = mkdtempSync(join(tmpdir(), 'cli-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('match plays in real processes, reports each peer, and never overwrites a recording', async () => {
  const words = [
    'match',
    '--players=2',
    '--turns=40',
    '--units=40',
    `--record=${join(folder, 'a.lsr')}`,
    '--json',
  ];
  const { code, stdout } = await cli(...words);
  const report = JSON.parse(stdout);
  const { hash, allHashes } = report.peers[0];
  expect([code, report]).toMatchObject([
    0,
    { turns: 40, desyncs: 0, peers: [0, 1].map((player) => ({ player, turn: 40, hash, allHashes })) },
  ]);
  expect(await cli(...words)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^error: .*exists already.*\n$/),
  });
});

test('simulate loads a TypeScript game from outside any project, and a planted divergence is exit 1 on its turn', async () => {
  const file = join(folder, 'drifting.ts');
  writeFileSync(
    file,
    `import { defineGame } from 'lockstep-rts';
     let leaked: number = 0;
     export default defineGame({ name: 'drifting', version: '1', commands: {}, init: () => ({ x: 0 }),
       step(state, { turn }) { if (turn === 17) state.x = leaked++ === 0 ? 1 : 2; } });`,
  );
  const { code, stdout, stderr } = await cli(
    'simulate',
    `--game=${file}`,
    '--players=3',
    '--turns=60',
    '--json',
  );
  expect([code, JSON.parse(stdout).desyncs]).toEqual([1, 1]);
  expect(stderr).toMatch(/^desync: turn 17: player \d differs from players \d, \d: x is 1, theirs 2\n$/);
});

test.each([
  [['simulate', '--players=0'], /--players.*1 to 64/],
  [['simulate', '--players=3', '--rtt=10,20'], /--rtt has 2 values/],
  [['simulate', '--commands=missing.jsonl'], /cannot read missing.jsonl/],
])('bad usage is one line and exit 2: %j', async (words, message) => {
  const { code, stdout, stderr } = await cli(...words);
  expect([code, stdout, stderr.trimEnd().split('\n')]).toEqual([2, '', [expect.stringMatching(message)]]);
});

import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { replayCommand } from '../../cli/replay/replay.ts';
import { played, scratch } from './support.ts';

vi.mock('../../cli/support/load-game.ts', async () => {
  const { default: game } = await import('../fixtures/frozen-game.ts');
  return { loadGame: async (file) => ({ game: file ? game : { ...game, name: 'skirmish' } }) };
});

const path = scratch();
const { replay, hashes } = played();
const [good, damaged, log, again] = ['good.lsr', 'damaged.lsr', 'log.jsonl', 'again.lsr'].map(path);
writeFileSync(good, replay);
writeFileSync(damaged, replay.with(-60, replay.at(-60) ^ 1));

async function run(...args) {
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  const complained = vi.spyOn(console, 'error').mockImplementation(() => {});
  try {
    await replayCommand().parseAsync(args, { from: 'user' });
    return [process.exitCode ?? 0, [...printed.mock.calls, ...complained.mock.calls].join('\n')];
  } finally {
    process.exitCode = undefined;
    vi.restoreAllMocks();
  }
}

test('info and verify report, and exit with 1 for damage', async () => {
  expect(await run('info', good)).toEqual([0, expect.stringContaining('turns 0 to 100 (0:05)')]);
  expect(JSON.parse((await run('verify', good, '--game=g', '--json'))[1])).toMatchObject({
    ok: true,
    hash: hashes[100],
  });
  for (const args of [['info'], ['verify', '--game=g'], ['diff', good]]) {
    expect(await run(...args, damaged)).toEqual([1, expect.stringContaining('the replay is damaged')]);
  }
  await expect(run('verify', good)).rejects.toThrow(
    'has game "frozen", but this program has game "skirmish"',
  );
});

test('export, edit, import and diff need no game, and overwrite nothing', async () => {
  await run('export', good, '--out', log);
  expect(await run('import', log, '--out', again)).toEqual([0, expect.stringContaining('without hashes')]);
  expect(await run('diff', good, again)).toEqual([0, 'the replays are alike from turn 0 to 100']);
  await expect(run('import', log, '--out', again)).rejects.toThrow('exists already');
  await expect(run('export', good, '--out', log)).rejects.toThrow('exists already');
  writeFileSync(log, '{"turn":1,"event":"pause","player":0}', { flag: 'a' });
  await run('import', log, '--out', again, '--force', '--game=g');
  expect(await run('diff', good, again)).toEqual([1, expect.stringContaining('turn 1: the commands differ')]);
});

test('export gives the state at a turn', async () => {
  await run('export', good, '--turn=60', '--game=g', '--out', path('state.json'));
  const { hash, state } = JSON.parse(readFileSync(path('state.json'), 'utf8'));
  expect([hash, state.scores.$map[0][1].$class]).toEqual([hashes[60], 'Score']);
});

import { existsSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fileStore } from '../../server/stores/file-store.ts';
import { contextWith, playOn, relayProcess, relayWith, scratch, table, until } from './support.ts';

const IN_USE = { code: 'store-failed', message: expect.stringContaining('another relay is using') };
const ELSEWHERE = 'another machine\nits relay';

test('a second relay is refused, by whatever path, until the first has closed', async () => {
  const data = scratch();
  const alias = join(scratch(), 'alias');
  symlinkSync(data, alias);
  const first = await relayWith({ data });
  for (const path of [data, alias]) await expect(relayWith({ data: path })).rejects.toMatchObject(IN_USE);
  await playOn(await table([first.url]), 2);
  await first.close();
  expect(existsSync(join(data, '.lock'))).toBe(false);
  await relayWith({ data: alias });
});

test('a new directory is free, even if it was made just after a locked one was removed', async () => {
  // Most file systems give the inode that was freed last to the next directory.
  const removed = scratch();
  await relayWith({ data: removed });
  rmSync(removed, { recursive: true });
  expect((await relayWith({ data: scratch() })).healthy).toBe(true);
});

test('of two relays that find a lock file stale together, the one that wrote first does not start', async () => {
  const data = scratch();
  const file = join(data, '.lock');
  const RIVAL = 'a third machine\nits relay';
  writeFileSync(file, ELSEWHERE);
  const after = (_, callback) => {
    if (readFileSync(file, 'utf8') !== ELSEWHERE) writeFileSync(file, RIVAL);
    callback();
  };
  const context = { ...contextWith(), clock: { now: () => 0, after } };
  await expect(fileStore(data, context)).rejects.toMatchObject(IN_USE);
  expect(readFileSync(file, 'utf8')).toBe(RIVAL);
});

test('a relay that fails to listen keeps no lock', async () => {
  const [data, { port }] = [scratch(), await relayWith()];
  await expect(relayWith({ data, port })).rejects.toMatchObject({ code: 'port-in-use' });
  await relayWith({ data });
});

test('a frozen relay keeps the directory, and a killed one does not', async () => {
  const data = scratch();
  const { child, exited } = await relayProcess(['--port', '0', '--data', data]);
  child.kill('SIGSTOP');
  await expect(relayWith({ data })).rejects.toMatchObject(IN_USE);
  child.kill('SIGKILL');
  await exited;
  await relayWith({ data });
});

test('a relay on another machine holds the directory for as long as it touches the lock file', async () => {
  const data = scratch();
  const file = join(data, '.lock');
  writeFileSync(file, ELSEWHERE);
  const toucher = setInterval(() => utimesSync(file, new Date(), new Date()), 50);
  await expect(relayWith({ data }).finally(() => clearInterval(toucher))).rejects.toMatchObject(IN_USE);
  await relayWith({ data });
  expect(readFileSync(file, 'utf8')).not.toBe(ELSEWHERE);
});

test('a relay puts back a lock file that was removed, and writes no more once another has it', async () => {
  const data = scratch();
  const file = join(data, '.lock');
  const store = await fileStore(data, contextWith());
  onTestFinished(() => store.close());
  let isLost = false;
  const { lease } = await store.acquire('r', () => {
    isLost = true;
  });
  rmSync(file);
  await until(() => existsSync(file) && readFileSync(file).length > 0);
  await lease.write(0, Uint8Array.of(1), Uint8Array.of(1));
  writeFileSync(file, ELSEWHERE);
  await until(() => isLost);
  await expect(lease.write(1, Uint8Array.of(2), undefined)).rejects.toThrow('another relay');
  await lease.release();
  expect(store.isUp).toBe(false);
  await store.close();
  expect(readFileSync(file, 'utf8')).toBe(ELSEWHERE);
});

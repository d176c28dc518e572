import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { demoCommand, viewCommand } from '../../cli/demo/demo.ts';
import { type Demo, startDemo } from '../../cli/demo/demo-server.ts';
import { defineGame, joinMatch, startLocal, webSocket } from '../../exports/index.ts';

const root = mkdtempSync(join(tmpdir(), 'demo-'));
const folder = join(root, 'pages');
const idle = defineGame({ name: 'idle', version: '1', commands: {}, init: () => ({}), step() {} });
const fileOf = (name, content) => {
  writeFileSync(join(root, name), content);
  return join(root, name);
};
let demo: Demo;

/** Unlike `fetch`, this sends the path as it is written. */
const request = (path, headers = {}) =>
  new Promise<{ status?: number; body: string }>((resolve, reject) => {
    get({ host: '127.0.0.1', port: demo.port, path, headers }, async (response) =>
      resolve({ status: response.statusCode, body: await text(response) }),
    ).on('error', reject);
  });

beforeAll(async () => {
  mkdirSync(join(folder, 'assets'), { recursive: true });
  mkdirSync(`${folder}-private`);
  fileOf('pages/index.html', 'front page');
  fileOf('outside.txt', 'outside');
  fileOf('pages-private/outside.txt', 'outside');
  demo = await startDemo({ folder, port: 0, host: '127.0.0.1', map: 'the map' });
});

afterAll(async () => {
  await demo.close();
  rmSync(root, { recursive: true });
});

describe('the file server', () => {
  test('serves its folder, and what it was given', async () => {
    expect(await request('/?room=a')).toEqual({ status: 200, body: 'front page' });
    expect(await request('/given/map')).toEqual({ status: 200, body: 'the map' });
    expect(await request('/given/replay')).toEqual({ status: 204, body: '' });
  });

  test.each([
    '/../outside.txt',
    '/assets/../../outside.txt',
    '/%2e%2e/outside.txt',
    '/%2e%2e%2foutside.txt',
    '/%252e%252e/outside.txt',
    '/..%5coutside.txt',
    '/..\\outside.txt',
    '/../pages-private/outside.txt',
    '/given/../../outside.txt',
    `/${root}/outside.txt`,
    '/index.html%00',
    '/%E0%A4%A',
    '/assets/',
    '/__proto__',
  ])('serves nothing for %s', async (path) => {
    expect(await request(path)).toEqual({ status: 404, body: '' });
  });

  test('survives a backward range, and a file that a new build removed', async () => {
    expect(await request('/', { range: 'bytes=5-2' })).toEqual({ status: 200, body: 'front page' });
    const old = fileOf('pages/assets/old.js', 'old');
    expect((await request('/assets/old.js')).body).toBe('old');
    rmSync(old);
    expect((await request('/assets/old.js')).status).toBe(404);
  });

  test('has a relay on the same origin', async () => {
    const match = await joinMatch(idle, { transport: webSocket(demo.url), room: 'a', players: 1 });
    await expect.poll(() => match.turn, { timeout: 30_000 }).toBeGreaterThan(0);
    match.leave();
  });

  test('names a port in use, and pages that are not built', async () => {
    const { port } = demo;
    await expect(startDemo({ folder, port, host: '127.0.0.1' })).rejects.toThrow(`port ${port}`);
    await expect(startDemo({ folder: root, port: 0, host: '127.0.0.1' })).rejects.toThrow('npm run build');
  });
});

describe('before serving', () => {
  const run = (command, ...words) => command.parseAsync([...words, '--port', '0'], { from: 'user' });

  test('demo refuses a ragged map by line, and one with no room for the bases', async () => {
    const mapOf = (rows) =>
      fileOf('a.map', `\uFEFFtype octile\r\nheight 2\r\nwidth 3\r\nmap\r\n${rows}\r\n\r\n`);
    await expect(run(demoCommand(), '--map', mapOf('...\r\n..'))).rejects.toThrow('line 6');
    await expect(run(demoCommand(), '--map', mapOf('...\r\n...'))).rejects.toThrow('room for 0 of 2 bases');
  });

  test('replay view refuses what is no replay of skirmish', async () => {
    const match = startLocal(idle);
    const other = fileOf('idle.lsr', match.save());
    match.leave();
    await expect(run(viewCommand(), other)).rejects.toThrow(/idle/);
    await expect(run(viewCommand(), join(root, 'outside.txt'))).rejects.toThrow(/replay/);
    await expect(run(viewCommand(), join(root, 'missing.lsr'))).rejects.toThrow('cannot read');
  });
});

test('hello is at most 30 lines', () => {
  const source = readFileSync(new URL('../../examples/hello/main.ts', import.meta.url), 'utf8');
  expect(source.trimEnd().split('\n').length).toBeLessThanOrEqual(30);
});

import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { playToEnd, reportSuite } from '../server/report-suite.ts';
import { memoryLogger, playOn, relayProcess, relayWith, table, until } from '../server/support.ts';
import { prepareRedis } from './redis-place.ts';

describe('one relay', () => reportSuite(prepareRedis, { isDurable: true }));

describe('several relays', () => {
  test('each sees and closes the rooms of all', async () => {
    const { options } = await prepareRedis();
    const reports = [];
    const start = () => relayWith({ ...options, onEnd: (report) => reports.push(report) });
    const relays = [await start(), await start(), await start()];
    const [a] = await table([relays[0].url], { room: 'a' });
    const [b] = await table([relays[1].url], { room: 'b' });
    for (const relay of relays) expect((await relay.rooms()).map(({ room }) => room)).toEqual(['a', 'b']);
    expect(await relays[2].closeRoom('a', 'Bye')).toBe(true);
    await until(() => a.match.ending && reports.length > 0);
    expect([a.match.ending.error.code, reports]).toMatchObject([
      'room-closed',
      [{ room: 'a', reason: 'closed' }],
    ]);
    expect(await relays[0].rooms()).toMatchObject([{ room: 'b' }]);
    await playOn([b]);
  });

  test('a killed relay holds up neither the list nor a closing', async () => {
    const { options } = await prepareRedis();
    const killed = await relayProcess(['--port', '0', '--redis', options.redis]);
    const relay = await relayWith(options);
    await table([killed.url]);
    expect(await relay.rooms()).toHaveLength(1);
    killed.child.kill('SIGKILL');
    await killed.exited;
    expect(await Promise.all([relay.rooms(), relay.closeRoom('r')])).toEqual([[], true]);
  });

  test('a report that one cannot deliver is left to it, until it stops', async () => {
    const { options } = await prepareRedis();
    const [failed, delivered] = [[], []];
    const failing = await relayWith({
      ...options,
      logger: memoryLogger(),
      onEnd: (report) => Promise.reject(failed.push(report)),
    });
    await relayWith({ ...options, onEnd: (report) => delivered.push(report) });
    await playToEnd(await table([failing.url]));
    await until(() => failed.length === 4);
    expect(delivered).toEqual([]);
    await failing.close();
    expect(await until(() => delivered[0])).toEqual(failed[0]);
  });

  test("a client without a relay's key cannot ask for the rooms", async () => {
    const relay = await relayWith((await prepareRedis()).options);
    const [{ match }] = await table([relay.url]);
    const socket = new WebSocket(relay.url, { headers: { 'x-lockstep-admin': '1' } });
    await once(socket, 'open');
    socket.send(Buffer.from(JSON.stringify({ ask: 'close', room: 'r', message: 'x' })));
    await once(socket, 'close');
    await playOn([{ match }]);
  });
});

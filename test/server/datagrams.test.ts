// The settings only. Tests that open channels need a network namespace, and are in test/system.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { startRelay } from 'lockstep-rts/server';
import { expect, test } from 'vitest';
import { addressReached, bindAddressOf } from '../../server/datagrams/options.ts';
import { relayProcess, relayWith, spawnRelay, until } from './support.ts';

async function isFree(port) {
  const socket = createSocket('udp4').bind(port, '127.0.0.1');
  const isBound = await once(socket, 'listening').then(Boolean, () => false);
  await once(socket.close(), 'close');
  return isBound;
}

test('a relay holds its UDP port from its start until it closes', async () => {
  const relay = await relayWith({ datagrams: { port: 0 } });
  const datagrams = { port: relay.datagramPort };
  await expect(startRelay({ port: 0, datagrams })).rejects.toMatchObject({
    code: 'port-in-use',
    message: `UDP port ${datagrams.port} is already in use`,
  });
  await relay.close();
  expect((await relayWith({ datagrams })).datagramPort).toBe(datagrams.port);
});

test('a relay that fails to start lets go of its UDP port', async () => {
  const earlier = await relayWith({ datagrams: { port: 0 } });
  const datagrams = { port: earlier.datagramPort };
  await earlier.close();
  const { port } = await relayWith();
  await expect(startRelay({ port, datagrams })).rejects.toThrow(`port ${port} on`);
  await expect(startRelay({ port: 0, datagrams, redis: 'nonsense' })).rejects.toThrow('Redis');
  expect(await isFree(datagrams.port)).toBe(true);
});

test.each([
  [{ datagrams: true }, /datagrams must be an object such as \{ port: 8080 \}/],
  [{ datagrams: {} }, /datagrams.port/],
  [{ datagrams: { port: 0, address: 'relay.example.com' } }, /an IP address.*not "relay.example.com"/],
  [{ datagrams: { port: 0, address: '0.0.0.0' } }, /not "0.0.0.0"/],
  [{ datagrams: { port: 0 }, proxies: 1 }, /do not pass through a proxy/],
])('%j is refused', async (options, message) => {
  await expect(startRelay({ port: 0, ...options })).rejects.toMatchObject({
    code: 'bad-argument',
    message: expect.stringMatching(message),
  });
});

test.each([
  ['127.0.0.1', undefined, '127.0.0.1'],
  ['127.0.0.1', '127.0.0.2', '127.0.0.1'],
  ['127.0.0.1', '203.0.113.5', undefined],
  ['192.0.2.1', '203.0.113.5', '192.0.2.1'],
  ['0.0.0.0', '2001:db8::5', undefined],
  ['::', undefined, undefined],
])('with the host %s and the address %s, the port is opened on %s', (host, address, bound) => {
  expect(bindAddressOf(host, address)).toBe(bound);
});

test.each([
  ['203.0.113.5:8080', '192.0.2.1', '203.0.113.5'],
  ['[2001:db8::5]:8080', '192.0.2.1', '2001:db8::5'],
  ['relay.example.com', '::ffff:192.0.2.1', '192.0.2.1'],
  ['0.0.0.0:8080', '127.0.0.1', '127.0.0.1'],
  [undefined, 'fe80::1%eth0', 'fe80::1'],
])('a client that dials %s and arrives at %s is sent to %s', (host, localAddress, announced) => {
  expect(addressReached({ headers: { host }, socket: { localAddress } })).toBe(announced);
});

test('the command takes a port with or without an address, and explains anything else', async () => {
  const { logs, child, exited } = await relayProcess(['--port', '0'], { LOCKSTEP_DATAGRAMS: '127.0.0.1:0' });
  expect(await isFree(JSON.parse(await until(() => logs[0])).datagramPort)).toBe(false);
  child.kill('SIGTERM');
  expect(await exited).toEqual([0, null]);
  const refused = spawnRelay(['--port', '0', '--datagrams', '::1:0']);
  expect(await text(refused.stderr)).toMatch(/^error: .*--datagrams.*must look like 8080/);
});

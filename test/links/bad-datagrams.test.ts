import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { VirtualClock } from '../../testkit/network/virtual-clock.ts';
import { writeHandshake } from '../../transport/datagram/handshake.ts';
import { DatagramListener, dialListener } from '../../transport/datagram/listener.ts';
import { MAX_PACKET_BYTES, noDrops, readPacket, writePacket } from '../../transport/datagram/packet.ts';
import { hmacSecrets } from '../../transport/udp/udp-socket.ts';

/** A listener and one client, in memory, with every packet kept. */
function wire() {
  const clock = new VirtualClock();
  const context = () => ({
    clock,
    secrets: hmacSecrets(),
    dropped: noDrops(),
    defer: (job) => clock.after(0, job),
  });
  const far = context();
  const seen = { up: [], down: [], messages: [], closes: [], accepted: 0 };
  let toCaller = (_packet) => {};
  const listener = new DatagramListener(
    far,
    (address, packet) => {
      seen.down.push({ address, packet });
      if (address === 'caller') clock.after(5, () => toCaller(packet));
    },
    () => {
      seen.accepted++;
      return { message: (bytes) => seen.messages.push(bytes), close: (reason) => seen.closes.push(reason) };
    },
  );
  const link = dialListener(context(), (events) => {
    toCaller = events.packet;
    const send = (packet) => {
      seen.up.push(packet);
      clock.after(5, () => listener.receive('caller', packet));
    };
    return { send, close() {} };
  })({ open: () => link.send(Uint8Array.of(0)), message() {}, close() {} });
  clock.run(500);
  expect(seen.messages.length).toBe(1);
  return { clock, listener, link, seen, dropped: far.dropped };
}

test('stray, stale, replayed, truncated and forged datagrams are counted, and change nothing', () => {
  const { clock, listener, link, seen, dropped } = wire();
  for (let n = 1; n <= 40; n++) {
    link.send(Uint8Array.of(n));
    clock.run(100);
  }
  const [oldest, newest] = [seen.up[3], seen.up.at(-1)];
  expect(dropped).toEqual(noDrops());
  listener.receive('elsewhere', newest);
  listener.receive('caller', oldest);
  listener.receive('caller', newest);
  listener.receive('caller', newest.subarray(0, 5));
  for (let bit = 0; bit < 8 * newest.length; bit++) {
    // The first byte's top bit would make it a handshake.
    if (bit !== 7) listener.receive('caller', newest.with(bit >> 3, newest[bit >> 3] ^ (1 << (bit % 8))));
  }
  expect(dropped).toEqual({ stray: 1, stale: 1, replayed: 1, malformed: 1, forged: 8 * newest.length - 1 });
  link.send(Uint8Array.of(41));
  clock.run(100);
  expect(seen.messages.map(([n]) => n)).toEqual(Array.from({ length: 42 }, (_, n) => n));
});

test('a recorded handshake opens no second link: not at once, not later, not from elsewhere', () => {
  const { clock, listener, link, seen, dropped } = wire();
  const recorded = [...seen.up];
  const replay = (address) => {
    for (const packet of recorded) listener.receive(address, packet);
  };
  replay('caller');
  replay('elsewhere');
  link.close();
  clock.run(1000);
  replay('caller');
  clock.run(30_000);
  replay('caller');
  expect([seen.accepted, seen.messages.length, dropped.forged]).toEqual([1, 1, 2]);
});

test('an unproven address never gets more than it sent, and no link', () => {
  const { clock, listener, seen } = wire();
  const nonce = fc.uint8Array({ minLength: 8, maxLength: 8 });
  const handshake = fc.tuple(fc.constantFrom('connect', 'confirm', 'pair', 'probe'), nonce, nonce);
  const packets = fc.oneof(
    fc.uint8Array({ maxLength: 40 }),
    handshake.map((parts) => writeHandshake(...parts)),
  );
  let replies = 0;
  fc.assert(
    fc.property(packets, (packet) => {
      seen.down.length = 0;
      listener.receive('stranger', packet);
      clock.run(200);
      const answers = seen.down.filter(({ address }) => address === 'stranger');
      replies += answers.length;
      expect(answers.reduce((sum, answer) => sum + answer.packet.length, 0)).toBeLessThanOrEqual(
        packet.length,
      );
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(replies).toBeGreaterThan(0);
  expect(seen.accepted).toBe(1);
});

test('packets stay under 1,200 bytes, and a message over the limit costs its sender the link', () => {
  const { clock, link, seen } = wire();
  for (const size of [600, 600, 1100, 64 * 1024, 64 * 1024 + 1]) link.send(new Uint8Array(size));
  clock.run(5000);
  expect(Math.max(...seen.up.map(({ length }) => length))).toBeLessThanOrEqual(MAX_PACKET_BYTES);
  expect(seen.messages.map(({ length }) => length)).toEqual([1, 600, 600, 1100, 64 * 1024]);
  expect(seen.closes).toEqual(['a message is over the limit of 65536 bytes']);
});

test('nonsense under a good tag is read or refused, and never throws', () => {
  const read = fc
    .sample(fc.uint8Array({ minLength: 5, maxLength: 30 }), { seed: 1, numRuns: 2000 })
    .map((body) => readPacket(Uint8Array.of(...body, 0, 0, 0, 0), 0, () => 0));
  expect(new Set(read.map((packet) => (typeof packet === 'string' ? packet : 'read')))).toEqual(
    new Set(['read', 'malformed']),
  );
});

// The tag was computed apart from this code, with Python's hmac module.
test("the manual's example packet is what the code writes and reads", () => {
  const page = readFileSync(new URL('../../docs/peer-to-peer.md', import.meta.url), 'utf8');
  const hex = /```text\n(02 [^`]+)```/
    .exec(page)[1]
    .replace(/ {2,}.*/g, '')
    .replace(/\s/g, '');
  const key = Uint8Array.from({ length: 16 }, (_, n) => n);
  const sign = (bytes) => hmacSecrets().tag(key, bytes);
  const packet = {
    ...{ number: 65_541, ack: 300, mask: 0, wantsMask: false, closes: false },
    latest: { bytes: Uint8Array.of(0xaa, 0xbb), isRepeat: false, fence: 0 },
    pieces: [
      { isBulk: false, index: 7, continues: false, bytes: Uint8Array.of(0x68, 0x69) },
      { isBulk: false, index: 8, continues: false, bytes: Uint8Array.of(0x21) },
    ],
  };
  expect(Buffer.from(writePacket(packet, sign)).toString('hex')).toBe(hex);
  const bytes = Uint8Array.from(Buffer.from(hex, 'hex'));
  expect(readPacket(bytes, 65_530, sign)).toEqual(packet);
  expect(readPacket(bytes, 4, sign)).toBe('forged');
});

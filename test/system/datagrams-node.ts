// Run by web-rtc.test.ts. It must also end by itself, which shows that nothing is left open.
import './isolated.ts';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { SignJWT } from 'jose';
import { webSocket } from 'lockstep-rts';
import { datagramRelay } from 'lockstep-rts/datagrams';
import { startRelay } from 'lockstep-rts/server';
import { WebSocket } from 'ws';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { FIRST_KIND, socketMessage } from '../../transport/multipath/messages.ts';
import { peerConnectionClass } from '../../transport/web-rtc/peer-connection-class.ts';
import { CONFORMANCE, onStage, realTime } from '../links/conformance.ts';
import { startRedis } from '../server/redis-server.ts';
import { commonHashes } from '../support/table.ts';
import { metricOf, natFor, PUBLIC_ADDRESS } from './nat.ts';

const connectWebRtc = (configuration) =>
  new (peerConnectionClass())({ ...configuration, bindAddress: '127.0.0.1' });
const areOnDatagrams = (peers) => peers.every(({ transport }) => transport.usesDatagrams);

async function stage(options = {}) {
  const relay = await startRelay({ port: 0, datagrams: { port: 0 }, ...options });
  const transport = (more) =>
    datagramRelay(relay.url + (more?.query ?? ''), { connectWebRtc, ...more?.options });
  return { ...realTime, relay, transport, ready: areOnDatagrams, close: () => relay.close() };
}

async function untilMetric(relay, name, value) {
  for (let tries = 0; (await metricOf(relay, name)) !== value; tries++) {
    assert.ok(tries < 1000, `${name} never came to ${value}`);
    await realTime.sleep(20);
  }
}

/** A transport that keeps its sockets and its WebRTC connections, and the offers that it was sent. */
function watched({ transport }) {
  const kept = { sockets: [], connections: [], channels: [], offers: [] };
  const options = {
    connect(url) {
      kept.sockets.push(new WebSocket(url));
      return kept.sockets.at(-1).on('message', (data) => {
        const frame = new Uint8Array(data);
        if (frame[0] === FIRST_KIND) kept.offers.push(unpack(socketMessage, frame));
      });
    },
    connectWebRtc(configuration) {
      const connection = connectWebRtc(configuration);
      const create = connection.createDataChannel.bind(connection);
      kept.connections.push(connection);
      connection.createDataChannel = (...given) => kept.channels[kept.channels.push(create(...given)) - 1];
      return connection;
    },
  };
  return Object.assign(transport({ options }), kept);
}

for (const [what, play] of Object.entries(CONFORMANCE)) test(what, async () => onStage(await stage(), play));

test('all clients share one port at the announced address, and learn no other', async () =>
  onStage(await stage({ datagrams: { port: 0, address: PUBLIC_ADDRESS } }), async (on) => {
    const nat = await natFor(on.relay);
    const peers = await Promise.all([0, 1].map((seat) => on.enter({ players: 2, seat }, watched(on))));
    await on.until(() => areOnDatagrams(peers)).finally(nat.close);
    for (const { transport } of peers) {
      const [{ address, port, sdp }] = transport.offers;
      assert.deepEqual([address, port], [PUBLIC_ADDRESS, on.relay.datagramPort]);
      assert.doesNotMatch(sdp, /candidate/);
    }
  }));

test('a client stays on the socket of a relay without datagrams, and a plain client is offered none', async () => {
  await onStage(await stage({ datagrams: undefined }), async ({ enter, playOn }) => {
    const peer = await enter({ players: 1 });
    await playOn([peer], 20);
    assert.equal(peer.transport.usesDatagrams, false);
  });
  await onStage(await stage({ path: '/relay' }), async ({ enter, playOn, until, relay, transport }) => {
    const transports = [webSocket(relay.url), transport({ query: '?region=a%20b' })];
    const peers = await Promise.all(transports.map((each, seat) => enter({ players: 2, seat }, each)));
    await until(() => transports[1].usesDatagrams);
    // The plain client would end its match over an offer, as over any message that it does not know.
    await playOn(peers, 20);
  });
});

test('where there is no WebRTC, a client warns and asks for no channel', async ({ mock }) =>
  onStage(await stage(), async ({ enter, playOn, relay, transport }) => {
    const warn = mock.method(console, 'warn', () => {});
    const options = { connectWebRtc: () => assert.fail('switched off') };
    await playOn([await enter({ players: 1 }, transport({ options }))], 10);
    assert.match(warn.mock.calls[0].arguments[0], /only the WebSocket: switched off/);
    assert.equal(await metricOf(relay, 'datagram_offers_total'), 0);
  }));

test('only a client with a good token is offered a channel', async () => {
  const tokenSecret = crypto.getRandomValues(new Uint8Array(32));
  const token = await new SignJWT({ room: 'r' })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('1h')
    .sign(tokenSecret);
  await onStage(await stage({ tokenSecret }), async ({ enter, until, relay }) => {
    await assert.rejects(enter({ players: 1 }), { code: 'no-token' });
    await assert.rejects(enter({ players: 1, token: `${token}x` }), { code: 'bad-token' });
    assert.equal(await metricOf(relay, 'datagram_offers_total'), 0);
    const peer = await enter({ players: 1, token });
    await until(() => peer.transport.usesDatagrams);
  });
});

const MISTAKES = {
  'sends faster than the limit': ({ channels }) => {
    for (let count = 0; count < 300; count++) channels.at(-1).send(new Uint8Array(20));
  },
  'sends text': ({ channels }) => channels.at(-1).send('hello'),
  'opens a second channel': ({ connections }) => connections.at(-1).createDataChannel('more'),
};

for (const [what, mistake] of Object.entries(MISTAKES))
  test(`a client that ${what} loses its channel, plays on, and gets another`, async () =>
    onStage(await stage({ limits: { messagesPerSecond: 400 } }), async (on) => {
      const peer = await on.enter({ players: 1 }, watched(on));
      const { transport, match } = peer;
      await on.until(() => transport.usesDatagrams);
      const offers = transport.offers.length;
      mistake(transport);
      for (let n = 0; n < 10; n++) match.send({ type: 'add', n });
      await on.until(() => transport.offers.length > offers && transport.usesDatagrams);
      assert.deepEqual([match.state.counts, transport.sockets.length], [[10], 1]);
      assert.equal(
        await metricOf(on.relay, 'cuts_total{code="datagram-rate"}'),
        what.includes('limit') ? 1 : 0,
      );
    }));

test('an answer with more than its three values in it is not used', async () =>
  onStage(await stage(), async (on) => {
    const transport = watched(on);
    const joining = on.enter({ players: 1 }, transport);
    await on.until(() => transport.sockets.length > 0);
    const [socket] = transport.sockets;
    const send = socket.send.bind(socket);
    socket.send = (frame) => {
      if (frame[0] !== FIRST_KIND + 1) return send(frame);
      const answer = unpack(socketMessage, frame);
      return send(pack(socketMessage, { ...answer, ufrag: `${answer.ufrag}\r\na=sendrecv` }));
    };
    await joining;
    await on.until(() => transport.offers.length > 1);
    assert.equal(await metricOf(on.relay, 'datagrams_received_total'), 0);
  }));

test('a broken socket takes its channel with it, and the next socket gets a new one', async () =>
  onStage(await stage(), async (on) => {
    const { transport, match } = await on.enter({ players: 1 }, watched(on));
    await on.until(() => transport.usesDatagrams);
    transport.sockets[0].terminate();
    await once(transport.sockets[0], 'close');
    assert.equal(transport.usesDatagrams, false);
    await on.until(() => transport.usesDatagrams);
    await untilMetric(on.relay, 'datagram_connections', 1);
    match.leave();
    await untilMetric(on.relay, 'datagram_connections', 0);
  }));

test("on Redis, each relay ends its own clients' channels, and play outlives the room's owner", async (context) => {
  const redis = await startRedis();
  context.after(redis.stop);
  const [owner, other] = [await stage({ redis: redis.url }), await stage({ redis: redis.url })];
  context.after(owner.close);
  await onStage(other, async ({ enter, until, playOn, sleep }) => {
    let entrance = owner;
    const connect = (url) => new WebSocket(url.replace(owner.relay.url, entrance.relay.url));
    const first = enter({ players: 2, seat: 0 }, owner.transport({ options: { connect } }));
    while ((await metricOf(owner.relay, 'rooms')) === 0) await sleep(20);
    const peers = await Promise.all([first, enter({ players: 2, seat: 1 })]);
    await until(() => areOnDatagrams(peers));
    await untilMetric(other.relay, 'piped_connections', 1);
    for (const { relay } of [owner, other]) await untilMetric(relay, 'datagram_connections', 1);
    for (const { match } of peers) for (let n = 0; n < 10; n++) match.send({ type: 'add', n });
    entrance = other;
    await owner.close();
    await untilMetric(other.relay, 'datagram_connections', 2);
    await playOn(peers, 20);
    for (const { match } of peers) assert.deepEqual(match.state.counts, [10, 10]);
    assert.equal(commonHashes(peers).size, 1);
  });
});

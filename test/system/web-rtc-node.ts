// Run by web-rtc.test.ts. It must also end by itself, which shows that nothing is left open.
import './isolated.ts';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { webRtc } from 'lockstep-rts/p2p';
import { startRelay } from 'lockstep-rts/server';
import { peerConnectionClass } from '../../transport/web-rtc/peer-connection-class.ts';
import { CONFORMANCE, guestsOutliveHost, onStage, realTime } from '../links/conformance.ts';
import { commonHashes } from '../support/table.ts';

const direct = (configuration) => new (peerConnectionClass())({ ...configuration, bindAddress: '127.0.0.1' });

/** As behind a strict NAT: none of the other end's addresses is of any use. */
function blocked(configuration) {
  const connection = direct(configuration);
  const describe = connection.setRemoteDescription.bind(connection);
  return Object.assign(connection, {
    addIceCandidate: async () => {},
    setRemoteDescription: ({ type, sdp }) => describe({ type, sdp: sdp.replace(/^a=candidate.*\r\n/gm, '') }),
  });
}

async function stage(topology, connect = direct) {
  const relay = await startRelay({ port: 0 });
  const expected = (seat) => (connect === blocked ? 0 : topology === 'mesh' || seat === 0 ? 2 : 1);
  return {
    ...realTime,
    relay,
    transport: () => webRtc(relay.url, { topology, connect }),
    ready: (peers) => peers.every(({ transport }, seat) => transport.directPeers === expected(seat)),
    close: () => relay.close(),
  };
}

for (const topology of ['host', 'mesh']) {
  for (const [what, play] of Object.entries(CONFORMANCE))
    test(`${topology}: ${what}`, async () => onStage(await stage(topology), play));

  test(`${topology}: plays on without the relay`, async () =>
    onStage(await stage(topology), async ({ seat, playOn, relay }) => {
      const peers = await seat(3);
      await relay.close();
      await playOn(peers, 60);
      assert.equal(commonHashes(peers).size, 1);
    }));

  test(`${topology}: pairs that cannot connect go through the relay`, async () =>
    onStage(await stage(topology, blocked), async ({ seat, playOn }) => {
      const peers = await seat(3);
      await playOn(peers, 40);
      assert.equal(commonHashes(peers).size, 1);
      for (const { transport } of peers) assert.equal(transport.directPeers, 0);
    }));
}

test('the guests end, and can save, when the host leaves', async () =>
  onStage(await stage('host'), guestsOutliveHost));

test("a TURN server's name and password reach node-datachannel escaped", () => {
  // A connection contacts no server until it gathers candidates, which this one never does.
  const server = { urls: 'turn:127.0.0.1', username: '1767225600:ada@example.com', credential: 'a/b+c=%' };
  const connection = direct({ iceServers: [server] });
  const [{ username, credential }] = connection.getConfiguration().iceServers;
  connection.close();
  assert.deepEqual([username, credential], ['1767225600%3Aada%40example.com', 'a%2Fb%2Bc%3D%25']);
});

test('a bad ICE server is refused at once', () => {
  assert.throws(() => webRtc('ws://127.0.0.1:1', { iceServers: [{ urls: 'nonsense' }], connect: direct }), {
    code: 'bad-argument',
  });
});

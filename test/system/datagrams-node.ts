// Run by web-rtc.test.ts. It must also end by itself, which shows that nothing is left open.
import './isolated.ts';
import { test } from 'node:test';
import { datagramRelay } from 'lockstep-rts/datagrams';
import { startRelay } from 'lockstep-rts/server';
import { peerConnectionClass } from '../../transport/web-rtc/peer-connection-class.ts';
import { CONFORMANCE, onStage, realTime } from '../links/conformance.ts';

const connectWebRtc = (configuration) =>
  new (peerConnectionClass())({ ...configuration, bindAddress: '127.0.0.1' });
const areOnDatagrams = (peers) => peers.every(({ transport }) => transport.usesDatagrams);

async function stage(options = {}) {
  const relay = await startRelay({ port: 0, datagrams: { port: 0 }, ...options });
  return {
    ...realTime,
    relay,
    transport: () => datagramRelay(relay.url, { connectWebRtc }),
    ready: areOnDatagrams,
    close: () => relay.close(),
  };
}

for (const [what, play] of Object.entries(CONFORMANCE)) test(what, async () => onStage(await stage(), play));

// Run by web-rtc.test.ts. Linux answers a packet sent to 127.0.0.2 from 127.0.0.1, as a machine with two
// addresses answers from its first.
import './isolated.ts';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { udp } from 'lockstep-rts/p2p';
import { onStage, realTime } from '../links/conformance.ts';
import { commonHashes } from '../support/table.ts';

for (const [port, topology] of [
  [7777, 'host'],
  [7778, 'mesh'],
]) {
  test(`${topology}: a host on 0.0.0.0 is reached at each of its addresses`, () =>
    onStage(realTime, async ({ enter, playOn }) => {
      const at = (address, host) => enter({ players: 3 }, udp(`${address}:${port}`, { topology, host }));
      const hosting = at('0.0.0.0', true);
      await realTime.sleep(200);
      const peers = await Promise.all([hosting, at('127.0.0.1', false), at('127.0.0.2', false)]);
      await playOn(peers, 20);
      assert.equal(commonHashes(peers).size, 1);
    }));
}

import { expect, test } from 'vitest';
import { ChecksumExchange } from '../../engine/mesh/checksum-exchange.ts';
import { observe } from '../../engine/playback/observed.ts';
import { commonHashes } from '../support/table.ts';
import { meshTable } from './table.ts';

/** What a newcomer takes as agreed for turn 1. Each vote is a checksum, and whether its giver still has that state. */
function agreedByNewcomer(...votes) {
  const exchange = new ChecksumExchange(7, 0, { closed: () => 1 });
  exchange.setMembers([...votes.keys()], 7);
  for (const [seat, [checksum, isVoting]] of votes.entries())
    exchange.receive(seat, { kind: 'voting', isVoting, runId: 1, after: 0, sum: 0, checksums: [checksum] });
  exchange.advance(1);
  return exchange.agreedAt(1);
}

test('a newcomer takes no side in a tie, though one side has already stopped', () => {
  expect(agreedByNewcomer([5, true], [6, false])).toBe(-1);
  expect(agreedByNewcomer([5, true], [6, false], [6, false])).toBe(-1);
  expect(agreedByNewcomer([5, true], [5, true], [6, false])).toBe(5);
});

test('a member that plays on with an outvoted state is dropped, and comes back with the right one', async () => {
  const { seat, clock } = meshTable();
  const peers = await seat(3);
  clock.run(1000);
  observe(peers[2].match).source.started.session.exchange.decide = () => false;
  peers[2].match.state.sum++;
  clock.run(9000);
  expect(commonHashes(peers).size).toBe(2);
  clock.run(5000);
  expect(commonHashes(peers).size).toBe(1);
  expect(peers[2].heard.reset).toMatchObject([{ cause: 'rejoin' }]);
});

import { virtualMatch } from 'lockstep-rts/testing';
import { expect, test } from 'vitest';
import { dataFile } from '../../bench/measure.ts';
import { readCommandTrace } from '../../cli/match/command-trace.ts';
import skirmish, { traceBot } from '../../examples/skirmish/index.ts';

test('all of a real eight-player match plays with no desync, each command once, within the byte budget', () => {
  const rows = readCommandTrace(dataFile('commands/aoe2-8p.jsonl'));
  const turns = Math.ceil(rows.at(-1).ms / 50) + 60;
  const options = { units: 200, endless: true };
  const { desyncs, peers } = virtualMatch(skirmish, {
    players: 8,
    turns,
    options,
    bot: traceBot(rows),
    links: { rttMs: 60, jitterMs: 5 },
  });
  expect([desyncs, new Set(peers.map(({ allHashes }) => allHashes)).size]).toEqual([0, 1]);
  for (const peer of peers) {
    const orders = rows.filter(
      ({ player, kind }) => player === peer.player && kind !== 'select' && kind !== 'other',
    ).length;
    expect(peer).toMatchObject({ turn: turns, commandsSent: orders, commandsApplied: orders });
    expect(peer.bytesUpPerSecond).toBeLessThanOrEqual(300);
    expect(peer.bytesDownPerSecond).toBeLessThanOrEqual(400);
  }
}, 600_000);

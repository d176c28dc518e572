import { expect, test } from 'vitest';
import { LocalSource } from '../../engine/client/local-source.ts';
import { joinMatch } from '../../exports/index.ts';
import { ReplayReader } from '../../replay/format/reader.ts';
import { ReplayPlayer } from '../../replay/playing/player.ts';
import { VirtualClock } from '../../testkit/network/virtual-clock.ts';
import { frozen, played } from '../replay/support.ts';
import { ledger } from '../support/ledger.ts';

async function offline(clock) {
  const open = (join, host) => new LocalSource(join, host, () => clock.now());
  return clock.until(joinMatch(ledger, { transport: { clock, open }, room: '' }));
}

function replay(clock) {
  const player = new ReplayPlayer(frozen, new ReplayReader(played().replay), clock);
  player.play();
  return player;
}

test.each([
  ['an offline match', 'the same speed', offline, (match) => match.setSpeed(1), 32],
  ['an offline match', 'resume', offline, (match) => match.resume(), 32],
  ['an offline match', 'a moving slider', offline, (match, frame) => match.setSpeed(1 + (frame % 2)), 48],
  ['a replay', 'the same speed', replay, (player) => player.setSpeed(1), 32],
  ['a replay', 'a moving slider', replay, (player, frame) => player.setSpeed(1 + (frame % 2)), 48],
])('%s plays on under %s in every frame', async (_, __, open, control, turns) => {
  const clock = new VirtualClock();
  const playback = await open(clock);
  for (let frame = 0; frame < 100; frame++) {
    control(playback, frame);
    clock.run(16);
  }
  expect(Math.abs(playback.turn - turns)).toBeLessThanOrEqual(1);
});

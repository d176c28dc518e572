import { joinMatch } from 'lockstep-rts';
import { expect, test } from 'vitest';
import pong, { bot, DOWN, UP, WINNING_SCORE } from '../../examples/pong/game.ts';
import { narrate, steering } from '../../examples/pong/table.ts';
import { viaDatagrams } from '../../testkit/network/virtual-datagram.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { playVirtually } from '../../testkit/virtual-match.ts';

test('a player who follows the ball beats one who hides in a corner, over lossy datagrams', () => {
  const matches = [];
  const oneSided = (context) =>
    context.player === 1 ? bot(context) : context.turn === 1 ? [{ type: 'keys', held: UP }] : [];
  const options = {
    turns: 20_000,
    bot: oneSided,
    links: { rttMs: 20, loss: 0.1 },
    onMatch: (match) => matches.push(match),
  };
  expect(playVirtually(pong, options, viaDatagrams).desyncs).toBe(0);
  for (const { ending, state } of matches)
    expect([ending.result, state.paddles[1].score]).toEqual([{ winner: 1 }, WINNING_SCORE]);
});

test('keys are sent only when they change, and chat and leaving are told', async () => {
  const network = new VirtualNetwork();
  const join = (name) => joinMatch(pong, { transport: network.transport(), room: 'r', players: 2, name });
  const [ada, bo] = await network.clock.until(Promise.all([join('Ada'), join('Bo')]));
  const [lines, commands] = [[], []];
  narrate(ada, (line) => lines.push(line));
  ada.on('turn', (turn) => commands.push(...turn.commands.map(({ held }) => held)));
  const steer = steering(bo);
  for (const held of [0, UP, UP, UP | DOWN, UP | DOWN, 0, 0]) steer(held);
  bo.chat('hello');
  network.clock.run(500);
  bo.leave();
  network.clock.run(500);
  expect(commands).toEqual([UP, UP | DOWN, 0]);
  expect(lines).toEqual(['You are on the left, against Bo.', 'Bo: hello', 'Bo left.']);
});

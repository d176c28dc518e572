import { defineGame, localRelay, referee, webSocket } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { game, player, playOn, relayWith, scratch, table, until } from '../server/support.ts';

const next = defineGame({ ...game, version: '2', init: (context) => ({ ...game.init(context), sum: 5 }) });
const other = defineGame({ ...game, name: 'other' });

test.each([
  ['a relay', async (options) => webSocket((await relayWith(options)).url)],
  ['localRelay', localRelay],
])('%s gives each room the referee of its game and version', async (_, open) => {
  const results = [];
  const games = [game, next, other];
  const onResult =
    (index) =>
    ({ room, hash }) =>
      results.push([index, Number(room), hash]);
  const transport = await open({
    referee: games.map((each, index) => referee(each, { onResult: onResult(index) })),
  });
  const players = await Promise.all(
    games.map((each, index) => player(transport, { game: each, room: String(index), players: 1 })),
  );
  for (const { match } of players) match.send({ type: 'finish' });
  await until(() => players.every(({ match }) => match.ending));
  expect(results.sort()).toEqual(players.map(({ match }, index) => [index, index, match.hash]));

  for (const [change, code, message] of [
    [
      { version: '3' },
      'version-mismatch',
      'the referees have version "1", "2", but this program has version "3"',
    ],
    [
      { name: 'x' },
      'game-mismatch',
      'the referees have game "ledger", "other", but this program has game "x"',
    ],
  ])
    await expect(
      player(transport, { game: defineGame({ ...game, ...change }), players: 1 }),
    ).rejects.toMatchObject({ code, message });
});

test('a stored match of the old version goes on beside the new one', async () => {
  const data = scratch();
  const first = await relayWith({ data, referee: referee(game) });
  const old = await table([first.url, first.url]);
  await playOn(old);
  await first.close();
  const { url } = await relayWith({ data, port: first.port, referee: [referee(next), referee(game)] });
  const fresh = await table([url], { game: next, room: 'new' });
  await playOn(old, 20);
  expect([...old, ...fresh].flatMap(({ troubles }) => troubles)).toEqual([]);
});

test.each([
  [[referee(game), referee(game)], 'two referees'],
  [[], 'one or more'],
  [[game], 'referee(game)'],
])('a bad list of referees is refused', async (list, text) => {
  await expect(relayWith({ referee: list })).rejects.toMatchObject({
    code: 'bad-argument',
    message: expect.stringContaining(text),
  });
});

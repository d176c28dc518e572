import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { verifyReplay } from 'lockstep-rts/replay';
import { expect, test } from 'vitest';
import {
  expectOneHistory,
  game,
  playOn,
  relayProcess,
  scratch,
  spawnRelay,
  table,
  until,
} from './support.ts';

test('killed in mid-match and restarted on the same --data, the relay loses no turn and no command', async () => {
  const data = scratch();
  const flags = ['--data', data, '--referee', 'test/server/game.ts'];
  const first = await relayProcess(['--port', '0', ...flags]);
  const players = await table([first.url, first.url, first.url]);
  await playOn(players, 20);
  first.child.kill('SIGKILL');
  await first.exited;
  const second = await relayProcess(flags, { LOCKSTEP_PORT: String(first.port) });
  await playOn(players, 20);
  await expectOneHistory(players);

  players[2].match.send({ type: 'finish' });
  const logged = (message) => second.logs.map((line) => JSON.parse(line)).find(({ msg }) => msg === message);
  await until(() => players.every(({ match }) => match.ending) && logged('room closed'));
  const { hash, secret } = players[0].match;
  expect(players.map(({ match }) => match.hash)).toEqual([hash, hash, hash]);
  expect(logged('match result')).toMatchObject({ room: 'r', result: { winner: 2 }, hash });
  expect(verifyReplay(game, logged('room closed').replay)).toMatchObject({ ok: true, hash });
  expect(readdirSync(join(data, 'live'))).toEqual([expect.stringMatching(/\.ended$/)]);
  expect([...first.logs, ...second.logs].join()).not.toContain(secret);
  second.child.kill('SIGTERM');
  expect(await second.exited).toEqual([0, null]);
});

test('a bad setting is one line and exit 2', async () => {
  const child = spawnRelay(['--port', '0'], { LOCKSTEP_MAX_ROOMS: 'many' });
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  expect(stderr).toMatch(/^error: .*LOCKSTEP_MAX_ROOMS.*whole number.*\n$/);
  expect(code).toBe(2);
});

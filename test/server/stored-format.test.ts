import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { joinMatch, webSocket } from 'lockstep-rts';
import { startRelay } from 'lockstep-rts/server';
import { expect, onTestFinished, test } from 'vitest';
import game from '../fixtures/frozen-game.ts';

// relay-data-1 is what a relay of format 1 left in mid-match, and the hash is what its player saw. Never change either.
test('a room stored in format 1 goes on', async () => {
  const data = mkdtempSync(join(tmpdir(), 'relay-data-'));
  cpSync(join(import.meta.dirname, '../fixtures/relay-data-1'), data, { recursive: true });
  const relay = await startRelay({ port: 0, data });
  onTestFinished(() => relay.close().then(() => rmSync(data, { recursive: true })));
  const secret = 'd695d1f900f4bb8dc67c5ac93d8fc0d7';
  const match = await joinMatch(game, {
    transport: webSocket(relay.url),
    room: 'kept',
    secret,
    lateness: 'skip',
  });
  const hashes = [];
  await new Promise((resolve) => match.on('turn', ({ hash }) => hashes.push(hash) === 25 && resolve()));
  match.leave();
  expect(hashes[9]).toBe('b2afbb6ccc1bf7cb');
  expect(match.setup).toMatchObject({
    seed: 5,
    vacant: [1],
    options: { map: 'isle' },
    playerData: [{ team: 1 }, null],
  });
  expect(match.members).toMatchObject([{ id: 0, name: 'Ada' }]);
});

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { record } from '../../exports/replay.ts';
import { virtualMatch } from '../../testkit/virtual-match.ts';
import frozen from '../fixtures/frozen-game.ts';

export { frozen };

/** Plays a virtual match, and returns each seat's replay, and the hashes that seat 0 saw by turn. */
export function played({ game = frozen, keyframeTurns = 25, onMatch = undefined, ...options } = {}) {
  const recordings = [];
  const hashes = [];
  virtualMatch(game, {
    turns: 100,
    links: { rttMs: 60 },
    ...options,
    onMatch(match) {
      recordings[match.player] = record(match, { keyframeTurns });
      onMatch?.(match);
      if (match.player !== 0) return;
      hashes[0] = match.hash;
      match.on('turn', ({ turn, hash }) => hashes.splice(turn, 1, hash));
    },
  });
  const replays = recordings.map((recording) => recording.bytes());
  return { replay: replays[0], replays, hashes };
}

/** Makes one seat's state go wrong after a turn. */
export const spoil = (seat, at) => (match) =>
  match.on('turn', ({ turn }) => {
    if (match.player === seat && turn === at) match.state.scores.get(0).points += 1000;
  });

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'replay-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name) => join(folder, name);
}

export function thrownBy(job) {
  try {
    job();
  } catch (error) {
    return `${error.code}: ${error.message}`;
  }
  return 'nothing';
}

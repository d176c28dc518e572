import { defineGame } from 'lockstep-rts';
import { openReplay, record, verifyReplay } from 'lockstep-rts/replay';
import { virtualMatch } from 'lockstep-rts/testing';
import { expect, test } from 'vitest';

const CHANGED =
  'the likely cause is that the rules have changed since it was recorded, though the version is still "1"';

const mine = (dig) =>
  defineGame({
    name: 'mine',
    version: '1',
    commands: {},
    init: () => ({ gold: 0 }),
    step(state, { turn }) {
      if (turn === 30) dig(state);
    },
  });
const before = mine((state) => (state.gold += 5));
const after = mine((state) => (state.gold += 6));
const throwing = mine(() => {
  throw new Error('no such mine');
});

function recorded(game, { fromTurn = 0, ...options } = {}) {
  const recordings = [];
  const onMatch = (match) => {
    if (fromTurn === 0) recordings.push(record(match, options));
    match.on('turn', ({ turn }) => turn === fromTurn && recordings.push(record(match, options)));
  };
  virtualMatch(game, { players: 1, turns: 100, onMatch });
  return recordings[0].bytes();
}

test('verify names a change of rules as the likely cause, with the field where a keyframe gives one', () => {
  const cause = `${CHANGED}; if not, they are not deterministic`;
  expect(verifyReplay(after, recorded(before)).message).toBe(`turn 30 differs from the recording; ${cause}`);
  expect(verifyReplay(after, recorded(before, { keyframeTurns: 50 })).message).toBe(
    `turn 30 differs from the recording: gold is 6, theirs 5 (at turn 50); ${cause}`,
  );
});

test('a run that began at a snapshot names restoring too', () => {
  expect(verifyReplay(after, recorded(before, { fromTurn: 10 })).message).toMatch(
    /rules have changed.*the snapshot of turn 10 lost$/,
  );
});

test('so does a throw, unless the rules threw there when they were recorded', () => {
  expect(verifyReplay(throwing, recorded(before)).message).toMatch(`no such mine; ${CHANGED}`);
  expect(verifyReplay(throwing, recorded(throwing)).message).toBe('step threw on turn 30: no such mine');
});

test('a replay that is played says the same', () => {
  const replay = openReplay(after, recorded(before));
  replay.on('end', () => {});
  while (replay.step());
  expect(replay.ending.error).toMatchObject({
    code: 'replay-mismatch',
    message: expect.stringContaining(CHANGED),
  });
});

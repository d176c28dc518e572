import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { deflateSync } from 'fflate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startLocal } from '../../exports/index.ts';
import { openReplay, record, replayInfo, verifyReplay } from '../../exports/replay.ts';
import { KEYFRAME, MAX_BODY_BYTES } from '../../replay/format/format.ts';
import { ReplayReader } from '../../replay/format/reader.ts';
import {
  checksumRecords,
  concat,
  endRecord,
  frame,
  startRecords,
  turnRecords,
} from '../../replay/format/records.ts';
import { frozen, played, scratch, thrownBy } from './support.ts';

const path = scratch();
const { replay: bytes, hashes } = played({ turns: 45 });
const { setup } = new ReplayReader(bytes);
const matchStart = startRecords(setup);

test('the format 1 fixture verifies', () => {
  // Recorded by the repaired peer of a three-player virtual match, when format 1 was fixed.
  const fixture = 'test/fixtures/format-1.lsr';
  expect(verifyReplay(frozen, fixture)).toMatchInlineSnapshot(`
    {
      "checked": {
        "through": 300,
        "turns": 294,
      },
      "differences": [],
      "failedTurn": undefined,
      "hash": "8341cfb55287ffa6",
      "message": "turns 1 to 300 ran; 294 match a recorded hash, the last at turn 300",
      "ok": true,
      "sides": [],
      "status": "complete",
      "turn": 300,
    }
  `);
  expect(replayInfo(fixture)).toMatchObject({ ending: 'finished', resets: [{ cause: 'repair' }] });
});

test('a file cut at any byte plays to its last whole record, and says so', () => {
  const lastTurns = new Set();
  for (let length = 1; length < bytes.length; length++) {
    const cut = bytes.subarray(0, length);
    if (thrownBy(() => replayInfo(cut)).startsWith('replay-cut') && lastTurns.size === 0) continue;
    const result = verifyReplay(frozen, cut);
    expect(result).toMatchObject({ ok: true, status: 'cut', hash: hashes[result.turn] });
    expect(result.message).toMatch(`was cut after turn ${result.turn}`);
    lastTurns.add(result.turn);
  }
  expect([...lastTurns]).toEqual(expect.arrayContaining([0, 18, 45]));
});

test('any changed byte is reported with its turns, and nothing after it is played', () => {
  for (let at = 8; at < bytes.length; at++) {
    const damaged = bytes.with(at, bytes[at] ^ (1 << (at % 8)));
    if (/^replay-damaged: .* in its setup/.test(thrownBy(() => replayInfo(damaged)))) continue;
    const replay = openReplay(frozen, damaged);
    replay.seek(replay.info.lastTurn);
    expect(replay.hash).toBe(hashes[replay.turn]);
    expect(replay.ending.error.message).toMatch(/damaged (in turns \d+ to \d+|at turn \d+|from turn \d+ on)/);
  }
  const result = verifyReplay(
    frozen,
    concat([matchStart, turnRecords(0, [Uint8Array.of(0, 0)]).with(14, 9)]),
  );
  expect(result).toMatchObject({
    ok: false,
    status: 'damaged',
    message: expect.stringContaining('in turns 1 to 1'),
  });
});

test('each kind of bad file has its own error', () => {
  const bomb = deflateSync(new Uint8Array(1_000_000));
  const errors = [
    [new Uint8Array(0), 'replay-empty: the replay is empty'],
    [Buffer.from('{"turn": 1}'), 'not-a-replay'],
    [bytes.with(7, 2), 'replay-newer: the replay has format 2, but'],
    [concat([matchStart, frame(0xbf, 0, 0, Uint8Array.of(1))]), 'replay-newer: the replay needs a newer'],
    [
      startRecords({ ...setup, game: 'pong' }),
      'game-mismatch: the replay has game "pong", but this program has game "frozen"',
    ],
    [startRecords({ ...setup, version: '0' }), 'version-mismatch'],
    [path('absent.lsr'), 'file: cannot read'],
    [path(''), 'file: cannot read'],
    [
      concat([matchStart, frame(KEYFRAME, 0, 0, bomb, 100)]),
      "replay-too-large: the replay's record at turn 0 grows past its limit of 100 bytes",
    ],
    [
      concat([matchStart, frame(KEYFRAME | 0x40, 0, 0, Uint8Array.of(0, 0, 0, 255))]),
      `past its limit of ${MAX_BODY_BYTES} bytes`,
    ],
  ];
  for (const [file, error] of errors) expect(thrownBy(() => verifyReplay(frozen, file))).toMatch(error);
});

test('unknown records are skipped, and hashes may be absent', () => {
  const reader = new ReplayReader(bytes);
  const frames = [...reader.frames(reader.segments[0])];
  const file = concat([
    matchStart,
    frame(0x3f, 0, 0, Uint8Array.of(1, 2, 3)),
    turnRecords(
      0,
      frames.map((each) => each.bytes),
    ),
    checksumRecords(
      0,
      frames.slice(0, 20).map((each) => each.checksum),
    ),
    endRecord(45, 'turns'),
  ]);
  expect(verifyReplay(frozen, file)).toMatchObject({
    ok: true,
    hash: hashes[45],
    checked: { turns: 20, through: 20 },
  });
});

test('a cut file goes on from its last whole record', () => {
  const whole = new ReplayReader(bytes);
  const cut = new ReplayReader(bytes.subarray(0, bytes.length - 150));
  const rest = Array.from(whole.frames(whole.segments[0], cut.lastTurn), (each) => each.bytes);
  const mended = concat([
    bytes.subarray(0, cut.validLength),
    turnRecords(cut.lastTurn, rest),
    endRecord(45, 'turns'),
  ]);
  expect(rest.length).toBeGreaterThan(0);
  expect(verifyReplay(frozen, mended)).toMatchObject({ ok: true, status: 'complete', hash: hashes[45] });
});

test('records with good checks and any contents give a result or a coded error', () => {
  let seed = 1;
  const next = (below) => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % below;
  };
  for (let run = 0; run < 1500; run++) {
    const kinds = [0x81, 0x82, 0x82, 0x83, 4, 5, 6, 7, 8, 0x45, 0xc2];
    const body = () => Uint8Array.from({ length: next(9) }, () => [0, 1, 2, 11, 64, 65, next(256)][next(7)]);
    const records = Array.from({ length: 3 }, () =>
      frame(kinds[next(kinds.length)], next(2), next(3), body()),
    );
    const file = concat([matchStart, ...records]);
    for (const use of [
      () => verifyReplay(frozen, file),
      () => replayInfo(file),
      () => openReplay(frozen, file).step(),
    ]) {
      expect(thrownBy(use)).toMatch(/^(nothing|replay-|malformed)/);
    }
  }
});

test('an existing file is replaced only when asked, and a failing output stops only the recording', () => {
  const file = path('taken.lsr');
  writeFileSync(file, 'mine');
  const match = startLocal(frozen, { name: 'Ada' });
  expect(thrownBy(() => record(match, { file }))).toMatch('file-exists');
  expect(readFileSync(file, 'utf8')).toBe('mine');
  record(match, { file, overwrite: true });
  let writes = 0;
  const write = () => {
    if (++writes > 2) throw new Error('the disk is full');
  };
  const failing = record(match, { write });
  match.leave();
  expect(replayInfo(file)).toMatchObject({ ending: 'left', players: [{ name: 'Ada' }] });
  expect(thrownBy(() => failing.stop())).toBe('recording-failed: the recording stopped: the disk is full');
});

test('a recorder killed with SIGKILL loses at most its last second', async () => {
  const file = path('killed.lsr');
  const program = `
    import { startLocal } from 'lockstep-rts';
    import { record } from 'lockstep-rts/replay';
    import game from './test/fixtures/frozen-game.ts';
    const match = startLocal(game);
    record(match, { file: process.argv[1] });
    match.setSpeed(8);
    match.on('turn', ({ turn }) => turn === 53 && process.kill(process.pid, 'SIGKILL'));`;
  const flags = ['--import=tsx', '--conditions=lockstep-source', '--input-type=module'];
  const [, signal] = await once(
    spawn(process.execPath, [...flags, '-e', program, file], { stdio: 'inherit' }),
    'exit',
  );
  const result = verifyReplay(frozen, file);
  expect([signal, result.ok, result.status]).toEqual(['SIGKILL', true, 'cut']);
  expect(53 - result.turn).toBeLessThanOrEqual(20);
});

test('turns are written within a second even if no more come', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const pieces = [];
  const replay = openReplay(frozen, bytes);
  record(replay, { write: (piece) => pieces.push(piece) });
  replay.step();
  const lastTurns = [0, 999].map((waitMs) => {
    vi.advanceTimersByTime(waitMs);
    return replayInfo(concat(pieces)).lastTurn;
  });
  expect(lastTurns).toEqual([0, 1]);
});

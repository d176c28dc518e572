import assert from 'node:assert/strict';
import {
  type DesyncReport,
  type Difference,
  type Ending,
  fx,
  type Playback,
  type PlaybackEvents,
  type StartOptions,
  startLocal,
  type TurnEvent,
} from 'lockstep-rts';
import {
  desyncReplay,
  diffReplays,
  exportLog,
  importLog,
  openReplay,
  type Recording,
  type RecordOptions,
  type Replay,
  type ReplayDiff,
  type ReplayInfo,
  type ReplaySource,
  record,
  replayInfo,
  type Verification,
  verifyReplay,
} from 'lockstep-rts/replay';
import { virtualMatch } from 'lockstep-rts/testing';
import { type Race, race } from './game.ts';

export const endOf = (playback: Playback<Race>): Promise<Ending> =>
  new Promise<PlaybackEvents<Race>['end']>((resolve) => playback.on('end', resolve));

function keepEvidenceOfDesync(): void {
  const reports: DesyncReport[] = [];
  virtualMatch(race, {
    players: 3,
    turns: 200,
    bot: () => [],
    onMatch(match) {
      match.on('desync', (report) => reports.push(report));
      match.on('turn', ({ turn }) => {
        if (turn === 10 && match.player === 2) match.state.runners.columns.x[0] = fx.ONE;
      });
    },
  });
  const [report] = reports;
  const differences: readonly Difference[] = report.differences;
  assert.deepEqual([report.turn, report.odd, differences.length], [11, [2], 1]);
  const { sides } = verifyReplay(race, desyncReplay(report));
  assert.equal(sides.find(({ peer }) => peer === 2)?.agrees, false);
}

export async function playAndReplay(): Promise<void> {
  const start: StartOptions = { players: 1, seed: 'offline', name: 'Ada', guardState: true };
  const match = startLocal(race, { ...start, turns: 12 });
  const recording: Recording = record(match, { keyframeTurns: 5 } satisfies RecordOptions);
  const turns: TurnEvent<Race>[] = [];
  match.on('turn', (event) => turns.push(event));
  match.send({ type: 'move', by: fx.ONE });
  assert.equal((await endOf(match)).reason, 'turns');

  const bytes: ReplaySource = recording.bytes();
  const info: ReplayInfo = replayInfo(bytes);
  assert.deepEqual([info.status, info.lastTurn, info.commands], ['complete', 12, 1]);
  const verification: Verification = verifyReplay(race, bytes);
  assert.deepEqual([verification.ok, verification.hash], [true, match.hash]);
  const diff: ReplayDiff = diffReplays(bytes, importLog([...exportLog(bytes)].join('\n'), race), race);
  assert.equal(diff.what, undefined);

  const replay: Replay<Race> = openReplay(race, bytes);
  replay.seek(7);
  replay.step();
  assert.equal(replay.hash, turns[7].hash);
  replay.close();
  assert.throws(() => openReplay({ ...race, name: 'other' }, bytes), { code: 'game-mismatch' });
  keepEvidenceOfDesync();
}

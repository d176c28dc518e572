import { LockstepError } from '../../../sim/errors.ts';
import { DesyncJudge, outvoted } from '../../lockstep/desync-verdict.ts';
import type { MatchStart } from '../../lockstep/turn-source.ts';
import type { Emitter } from '../../playback/emitter.ts';
import { Playhead, type PlayheadEvents } from '../../playback/playhead.ts';
import type { Playout } from '../../playback/playout.ts';
import { SnapshotHistory } from '../../playback/snapshot-history.ts';
import { donate, snapshotTransfers } from '../../playback/snapshot-transfers.ts';
import { FIRST_SPECTATOR, REFEREE, type Verdict } from '../../protocol/messages.ts';
import { spectatorLagTurns } from '../../protocol/settings.ts';
import type { PayloadSource, Topic, Transfers } from '../../protocol/transfers.ts';
import { Participant, type ParticipantParts } from '../participant.ts';
import { DesyncDiagnosis } from './desync-diagnosis.ts';
import type { DesyncReport } from './desync-report.ts';
import { Recovery } from './recovery.ts';
import { assertUntouched } from './state-guard.ts';

export interface PeerEvents extends PlayheadEvents {
  desync: DesyncReport;
}

/** After the last turn, a peer waits for the others' checksums for the match's timeout and this much more. */
const LAST_AGREEMENT_MS = 5000;

/** A participant that runs the rules. It compares its checksums with the agreed ones, and recovers a bad state. */
export class Peer extends Participant<PeerEvents> {
  readonly history = new SnapshotHistory();
  playhead: Playhead | undefined;
  matchStart: MatchStart | undefined;
  private readonly transfers: Transfers;
  private readonly diagnosis: DesyncDiagnosis;
  private desyncs: DesyncJudge | undefined;
  private recovery: Recovery | undefined;
  /** The state is there, and not known to be wrong. */
  private isGood = false;
  private lastTurnUntilMs: number | undefined;

  constructor(
    parts: ParticipantParts,
    private readonly guardState = false,
  ) {
    super(parts);
    const { now } = parts;
    this.transfers = snapshotTransfers(this.sideChannel, {
      now,
      serve: (to, topic, turn) => this.serve(to, topic, turn),
      served: (to, topic, turn) => topic === 'evidence' && this.diagnosis.served(to, turn),
    });
    this.diagnosis = new DesyncDiagnosis(this.source, this.history, this.transfers, {
      now,
      playhead: () => this.playhead as Playhead,
      report: (report, verdict) => this.reported(report, verdict),
    });
    // The history subscribes first, since a later listener may save the game, which reads the history.
    this.events.on('reset', () => this.history.restart((this.playhead as Playhead).world));
    this.events.on('ran', ({ turn, entries }) => {
      const { world } = this.playhead as Playhead;
      this.history.add(world, entries);
      this.source.ran(turn, world.checksum);
    });
  }

  get turn(): number {
    return this.playhead?.world.turn ?? 0;
  }

  get stepMs(): number {
    return this.playhead?.stepMs ?? 0;
  }

  get playout(): Playout | undefined {
    return this.playhead?.playout;
  }

  override release(): void {
    if (this.playhead) this.playhead.halted = !this.isGood;
    super.release();
  }

  override roster(): void {
    const { members } = this.source;
    this.transfers.forget(
      (peer) => peer !== REFEREE && !members.some(({ id, connected }) => id === peer && connected),
    );
    super.roster();
  }

  start(matchStart: MatchStart, needsSnapshot: number | undefined): void {
    this.matchStart = matchStart;
    this.desyncs = new DesyncJudge(matchStart.settings.onDesync, matchStart.setup.turnMs);
    if (needsSnapshot === undefined) this.load(matchStart.snapshot, 'rejoin');
    else this.gap(needsSnapshot);
  }

  gap(minTurn: number): void {
    this.recover(minTurn, 'rejoin');
  }

  verdict(verdict: Verdict): void {
    if (this.playhead) this.diagnose(verdict, false);
  }

  protected advance(): number {
    const playsAtMs = this.playout?.advance(this.source) ?? Number.POSITIVE_INFINITY;
    if (this.released) this.compareChecksums();
    const deadlineMs = Math.min(
      playsAtMs,
      this.transfers.tick(),
      this.diagnosis.tick(),
      this.recovery?.tick() ?? Number.POSITIVE_INFINITY,
      this.ending ? Number.POSITIVE_INFINITY : this.source.tick(),
    );
    this.endIfDone();
    return deadlineMs;
  }

  protected override stopping(): void {
    this.setGood(false);
    this.recovery = undefined;
    this.diagnosis.concludeAll();
  }

  private setGood(isGood: boolean): void {
    this.isGood = isGood;
    if (this.playhead) this.playhead.halted = !isGood || !this.released;
  }

  private load(snapshot: Uint8Array | undefined, cause: 'rejoin' | 'repair'): void {
    const earlier = this.playhead;
    const { setup } = this.matchStart as MatchStart;
    const playhead =
      earlier ??
      new Playhead(
        this.game,
        setup,
        this.now,
        snapshot,
        this.events as Emitter<object> as Emitter<PlayheadEvents>,
      );
    if (earlier && snapshot) earlier.load(snapshot, cause);
    this.playhead = playhead;
    this.recovery = undefined;
    this.lastTurnUntilMs = undefined;
    if (!earlier) this.history.restart(playhead.world);
    this.source.loaded(playhead.world.turn);
    this.setGood(!this.ending);
    if (earlier) return;
    if (this.guardState) playhead.beforeTurn = () => assertUntouched(playhead.world, this.history);
    this.events.emit('ready', undefined);
  }

  private recover(minTurn: number, cause: 'rejoin' | 'repair'): void {
    this.setGood(false);
    this.recovery?.cancel();
    const code = cause === 'repair' ? 'desync' : 'no-donor';
    this.recovery = new Recovery(
      minTurn,
      this.source,
      this.transfers,
      (this.matchStart as MatchStart).settings,
      {
        now: this.now,
        load: (snapshot) => this.load(snapshot, cause),
        giveUp: () =>
          this.fail(new LockstepError(code, 'no peer gave a snapshot that matches the agreed hash')),
      },
    );
  }

  private serve(to: number, topic: Topic, turn: number): PayloadSource {
    if (topic !== 'snapshot')
      return to < FIRST_SPECTATOR || to === REFEREE ? this.diagnosis.serve(turn) : () => undefined;
    const { matchStart } = this;
    const lagTurns =
      matchStart && to >= FIRST_SPECTATOR
        ? spectatorLagTurns(matchStart.settings, matchStart.setup.turnMs)
        : 0;
    return donate(this.history, turn, lagTurns, () => this.isGood);
  }

  private compareChecksums(): void {
    const { history, source } = this;
    while (this.isGood && history.checksums.length > 0) {
      const turn = history.checksums.after + 1;
      const checksum = source.agreedAt(turn);
      if (checksum === undefined) return;
      if (checksum === history.checksums.at(turn)) {
        history.agree(turn);
        this.events.emit('agreed', { turn, checksum });
        continue;
      }
      // No verdict told this peer that it differs: it had no vote, as a spectator or while away, or missed the
      // message. So it judges itself by the same rule.
      const believed = source.members
        .filter(({ id, ready }) => ready && id !== source.self)
        .map(({ id }) => id);
      this.diagnose((this.desyncs as DesyncJudge).judge(turn, [believed, [source.self]], false), true);
    }
  }

  private isAgainst(verdict: Verdict): boolean {
    return outvoted(verdict).includes(this.source.self);
  }

  private diagnose(verdict: Verdict, alone: boolean): void {
    this.diagnosis.begin(verdict, alone);
    if (!this.isAgainst(verdict)) return;
    this.setGood(false);
    this.source.sitOut();
  }

  private reported(report: DesyncReport, verdict: Verdict): void {
    this.events.emit('desync', report);
    // After a tie there is no good state left to repair from, also for a peer that had no vote.
    if (this.ending || !(this.isAgainst(verdict) || (verdict.tie && !this.isGood))) return;
    if (verdict.tie || verdict.stopped.includes(this.source.self))
      this.stop('desync', { error: new LockstepError('desync', report.message) });
    else if (!this.recovery && !this.isGood) this.recover((this.playhead as Playhead).world.turn, 'repair');
  }

  /**
   * A match is over only once the peers agree on its last turn, because a peer may have ended through a
   * desync.
   */
  private endIfDone(): void {
    if (!this.isGood || !this.released || !this.diagnosis.isIdle) return;
    const { ending, world } = this.playhead as Playhead;
    const { turns, timeoutMs } = (this.matchStart as MatchStart).settings;
    const reason = ending?.reason ?? (turns > 0 && world.turn >= turns ? 'turns' : undefined);
    if (!reason) return;
    this.lastTurnUntilMs ??= this.now() + timeoutMs + LAST_AGREEMENT_MS;
    const isAgreed = this.history.checksums.length === 0 || reason === 'abandoned' || reason === 'desync';
    // In a mesh, a peer that is cut off may have run turns that the others have since discarded. It does not
    // end on those: its source either reconnects or fails.
    if (isAgreed || (this.now() > this.lastTurnUntilMs && this.source.phase !== 'reconnecting'))
      this.stop(reason, ending);
  }
}

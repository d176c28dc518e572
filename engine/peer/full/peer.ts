import type { Command } from '../../../sim/commands/field.ts';
import { LockstepError, messageOf } from '../../../sim/errors.ts';
import type { Game } from '../../../sim/game.ts';
import { DesyncJudge, outvoted } from '../../lockstep/desync-verdict.ts';
import type { Ending } from '../../lockstep/ending.ts';
import type {
  JoinRequest,
  MatchStart,
  OpenSource,
  SourceHost,
  TurnSource,
} from '../../lockstep/turn-source.ts';
import { Emitter } from '../../playback/emitter.ts';
import { Playhead, type PlayheadEvents } from '../../playback/playhead.ts';
import { SnapshotHistory } from '../../playback/snapshot-history.ts';
import { donate, snapshotTransfers } from '../../playback/snapshot-transfers.ts';
import { type ChatMessage, openChat } from '../../protocol/chat.ts';
import { FIRST_SPECTATOR, REFEREE, type Verdict } from '../../protocol/messages.ts';
import { spectatorLagTurns } from '../../protocol/settings.ts';
import { SideChannel } from '../../protocol/side-channel.ts';
import type { PayloadSource, Topic, Transfers } from '../../protocol/transfers.ts';
import { type MatchStatus, statusOf } from '../status.ts';
import { DesyncDiagnosis } from './desync-diagnosis.ts';
import type { DesyncReport } from './desync-report.ts';
import { Recovery } from './recovery.ts';
import { assertUntouched } from './state-guard.ts';

export interface PeerEvents extends PlayheadEvents {
  desync: DesyncReport;
  chat: ChatMessage;
  refused: { readonly command: Command; readonly reason: string };
  status: MatchStatus;
  roster: undefined;
  /** Once, when the peer first has a state. No turn runs until `release`. */
  ready: Playhead;
}

/** The last turn waits this much longer than a silent player is given, for the others' hashes. */
const LAST_AGREEMENT_MS = 5000;

/** A program in a match. It runs a source's turns, holds its hashes against the agreed ones, and recovers. */
export class Peer implements SourceHost {
  readonly events = new Emitter<PeerEvents>();
  readonly source: TurnSource;
  readonly say: (text: string) => void;
  readonly history = new SnapshotHistory();
  playhead: Playhead | undefined;
  ending: Ending | undefined;
  matchStart: MatchStart | undefined;
  private readonly sideChannel = new SideChannel((to, bytes) => this.source.sendSide(to, bytes));
  private readonly transfers: Transfers;
  private readonly diagnosis: DesyncDiagnosis;
  private desyncs: DesyncJudge | undefined;
  private recovery: Recovery | undefined;
  /** The state is there, and not known to be wrong. */
  private isGood = false;
  private released = false;
  private lastTurnUntilMs: number | undefined;
  private toldStatus = '';

  constructor(
    readonly game: Game,
    readonly request: JoinRequest,
    open: OpenSource,
    readonly now: () => number,
    readonly wake: () => void,
    private readonly guardState = false,
  ) {
    this.say = openChat(
      this.sideChannel,
      () => this.source,
      now,
      (message) => this.events.emit('chat', message),
    );
    this.transfers = snapshotTransfers(this.sideChannel, {
      now,
      serve: (to, topic, turn) => this.serve(to, topic, turn),
      served: (to, topic, turn) => topic === 'evidence' && this.diagnosis.served(to, turn),
    });
    this.source = open(request, this);
    this.diagnosis = new DesyncDiagnosis(this.source, this.history, this.transfers, {
      now,
      playhead: () => this.playhead as Playhead,
      report: (report, verdict) => this.reported(report, verdict),
    });
    // Before any other listener, which may save the game.
    this.events.on('reset', () => this.history.restart((this.playhead as Playhead).world));
    this.events.on('ran', ({ turn, entries }) => {
      const { world } = this.playhead as Playhead;
      this.history.add(world, entries);
      this.source.ran(turn, world.checksum);
    });
  }

  get status(): MatchStatus {
    const { playhead } = this;
    if (this.ending || !playhead) return { kind: 'ended', waitingFor: [] };
    return statusOf(this.source, { overdueMs: playhead.overdueMs, turn: playhead.world.turn });
  }

  release(): void {
    this.released = true;
    this.setGood(this.isGood);
    this.wake();
  }

  /** Does all that is due, and returns when to call again. A fault stops this peer and no other. */
  tick(): number {
    if (this.ending) return Number.POSITIVE_INFINITY;
    try {
      const playsAtMs = this.playhead?.advance(this.source) ?? Number.POSITIVE_INFINITY;
      if (this.released) this.compareChecksums();
      const deadlineMs = Math.min(
        playsAtMs,
        this.transfers.tick(),
        this.diagnosis.tick(),
        this.recovery?.tick() ?? Number.POSITIVE_INFINITY,
        this.ending ? Number.POSITIVE_INFINITY : this.source.tick(),
      );
      this.endIfDone();
      this.tellStatus();
      return this.ending ? Number.POSITIVE_INFINITY : deadlineMs;
    } catch (cause) {
      this.fail(
        cause instanceof LockstepError ? cause : new LockstepError('failed', messageOf(cause), { cause }),
      );
      return Number.POSITIVE_INFINITY;
    }
  }

  stop(reason: Ending['reason'], more?: Partial<Ending>): void {
    if (this.ending) return;
    this.ending = { reason, turn: this.playhead?.world.turn ?? 0, ...more };
    this.setGood(false);
    this.recovery = undefined;
    this.diagnosis.concludeAll();
    if (reason === 'finished' || reason === 'turns') {
      for (const { bytes } of this.source.pending) this.refused(bytes, 'the match ended first');
    }
    this.source.leave();
    this.tellStatus();
    this.events.emit('end', this.ending);
  }

  roster(): void {
    const { members } = this.source;
    this.transfers.forget(
      (peer) => peer !== REFEREE && !members.some(({ id, connected }) => id === peer && connected),
    );
    this.events.emit('roster', undefined);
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

  refused(bytes: Uint8Array, reason: string): void {
    const command = this.playhead?.codec.decode(bytes, this.source.self);
    if (command) this.events.emit('refused', { command, reason });
  }

  side(from: number, bytes: Uint8Array): void {
    this.sideChannel.receive(from, bytes);
  }

  fail(error: LockstepError): void {
    this.stop(error.code === 'desync' ? 'desync' : 'error', { error });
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
    this.events.emit('ready', playhead);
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
      // It had no vote on this turn, being a spectator or away, or it missed the verdict.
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

  /** A match is over once the peers agree on its last turn: a peer that ended alone has desynced. */
  private endIfDone(): void {
    if (!this.isGood || !this.released || !this.diagnosis.isIdle) return;
    const { ending, world } = this.playhead as Playhead;
    const { turns, timeoutMs } = (this.matchStart as MatchStart).settings;
    const reason = ending?.reason ?? (turns > 0 && world.turn >= turns ? 'turns' : undefined);
    if (!reason) return;
    this.lastTurnUntilMs ??= this.now() + timeoutMs + LAST_AGREEMENT_MS;
    const isAgreed = this.history.checksums.length === 0 || reason === 'abandoned' || reason === 'desync';
    // A peer that is cut off may hold turns that the others have voided; its source gives up by itself.
    if (isAgreed || (this.now() > this.lastTurnUntilMs && this.source.phase !== 'reconnecting'))
      this.stop(reason, ending);
  }

  private tellStatus(): void {
    if (!this.events.isHeard('status')) return;
    const { status } = this;
    const text = JSON.stringify(status);
    if (text === this.toldStatus) return;
    this.toldStatus = text;
    this.events.emit('status', status);
  }
}

import type { Command } from '../../sim/commands/field.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Game } from '../../sim/game.ts';
import { type ChatMessage, openChat } from '../chat.ts';
import { Emitter } from '../emitter.ts';
import type { Ending } from '../playback.ts';
import { Playhead, type PlayheadEvents } from '../playhead.ts';
import { spectatorLagTurns } from '../settings.ts';
import { SideChannel } from '../side-channel.ts';
import type { JoinRequest, Opening, OpenSource, SourceHost, TurnSource } from '../source.ts';
import { type MatchStatus, statusOf } from '../status.ts';
import { Strikes } from '../strikes.ts';
import type { Parcel, Topic, Transfers } from '../transfers.ts';
import { FIRST_SPECTATOR, REFEREE, type Verdict } from '../wire.ts';
import { History } from './history.ts';
import { Inquiries } from './inquiries.ts';
import { Recovery } from './recovery.ts';
import type { DesyncReport } from './report.ts';
import { donate, snapshotTransfers } from './snapshots.ts';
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
  readonly history = new History();
  playhead: Playhead | undefined;
  ending: Ending | undefined;
  opening: Opening | undefined;
  private readonly sideChannel = new SideChannel((to, bytes) => this.source.sendSide(to, bytes));
  private readonly transfers: Transfers;
  private readonly inquiries: Inquiries;
  private readonly strikes: Strikes;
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
    this.strikes = new Strikes(request.hello.turnMs);
    this.say = openChat(
      this.sideChannel,
      () => this.source,
      now,
      (message) => this.events.emit('chat', message),
    );
    this.transfers = snapshotTransfers(this.sideChannel, {
      now,
      serve: (to, topic, turn) => this.serve(to, topic, turn),
      served: (to, topic, turn) => topic === 'evidence' && this.inquiries.served(to, turn),
    });
    this.source = open(request, this);
    this.inquiries = new Inquiries(this.source, this.history, this.transfers, {
      now,
      playhead: () => this.playhead as Playhead,
      report: (report, verdict) => this.reported(report, verdict),
    });
    // Before any other listener, which may save the game.
    this.events.on('reset', () => this.history.restart((this.playhead as Playhead).world));
    this.events.on('ran', ({ turn, entries }) => {
      const { world } = this.playhead as Playhead;
      this.history.add(world, entries);
      this.source.ran(turn, world.check);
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
      if (this.released) this.compareChecks();
      const deadlineMs = Math.min(
        playsAtMs,
        this.transfers.tick(),
        this.inquiries.tick(),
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
    this.inquiries.concludeAll();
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

  start(opening: Opening, needsSnapshot: number | undefined): void {
    this.opening = opening;
    if (needsSnapshot === undefined) this.load(opening.snapshot, 'rejoin');
    else this.gap(needsSnapshot);
  }

  gap(minTurn: number): void {
    this.recover(minTurn, 'rejoin');
  }

  verdict(verdict: Verdict): void {
    if (this.playhead) this.inquire(verdict, false);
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
    const { setup } = this.opening as Opening;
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
    this.recovery = new Recovery(minTurn, this.source, this.transfers, (this.opening as Opening).settings, {
      now: this.now,
      load: (snapshot) => this.load(snapshot, cause),
      giveUp: () =>
        this.fail(new LockstepError(code, 'no peer gave a snapshot that matches the agreed hash')),
    });
  }

  private serve(to: number, topic: Topic, turn: number): Parcel {
    if (topic !== 'snapshot')
      return to < FIRST_SPECTATOR || to === REFEREE ? this.inquiries.serve(turn) : () => undefined;
    const { opening } = this;
    const lagTurns =
      opening && to >= FIRST_SPECTATOR ? spectatorLagTurns(opening.settings, opening.setup.turnMs) : 0;
    return donate(this.history, turn, lagTurns, () => this.isGood);
  }

  private compareChecks(): void {
    const { history, source } = this;
    while (this.isGood && history.checks.length > 0) {
      const turn = history.checks.after + 1;
      const check = source.agreedAt(turn);
      if (check === undefined) return;
      if (check === history.checks.at(turn)) {
        history.agree(turn);
        this.events.emit('agreed', { turn, check });
        continue;
      }
      // It had no vote on this turn, being a spectator or away, or it missed the verdict.
      const believed = source.members
        .filter(({ id, ready }) => ready && id !== source.self)
        .map(({ id }) => id);
      const mayRepair = this.opening?.settings.onDesync === 'repair' && this.strikes.allow(turn);
      this.inquire(
        { turn, groups: [believed, [source.self]], tie: false, stopped: mayRepair ? [] : [source.self] },
        true,
      );
    }
  }

  private isAgainst({ tie, groups }: Verdict): boolean {
    return groups.slice(tie ? 0 : 1).some((group) => group.includes(this.source.self));
  }

  private inquire(verdict: Verdict, alone: boolean): void {
    this.inquiries.begin(verdict, alone);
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
    if (!this.isGood || !this.released || !this.inquiries.isIdle) return;
    const { ending, world } = this.playhead as Playhead;
    const { turns, timeoutMs } = (this.opening as Opening).settings;
    const reason = ending?.reason ?? (turns > 0 && world.turn >= turns ? 'turns' : undefined);
    if (!reason) return;
    this.lastTurnUntilMs ??= this.now() + timeoutMs + LAST_AGREEMENT_MS;
    const isAgreed = this.history.checks.length === 0 || reason === 'abandoned' || reason === 'desync';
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

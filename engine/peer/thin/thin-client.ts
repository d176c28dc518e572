import { type CommandCodec, commandCodec } from '../../../sim/commands/codec.ts';
import type { Command } from '../../../sim/commands/field.ts';
import { LockstepError, messageOf } from '../../../sim/errors.ts';
import type { Game } from '../../../sim/game.ts';
import type { Ending } from '../../lockstep/ending.ts';
import type {
  JoinRequest,
  MatchStart,
  OpenSource,
  SourceHost,
  TurnSource,
} from '../../lockstep/turn-source.ts';
import { Emitter } from '../../playback/emitter.ts';
import { type ChatMessage, openChat } from '../../protocol/chat.ts';
import { endOf } from '../../protocol/log.ts';
import { REFEREE } from '../../protocol/messages.ts';
import { SideChannel } from '../../protocol/side-channel.ts';
import { type MatchStatus, statusOf } from '../status.ts';
import { decodeView, ViewBuffer } from './view-buffer.ts';
import { type EncodedView, ViewStream } from './view-stream.ts';

export interface ThinClientEvents {
  turn: { readonly turn: number };
  view: { readonly turn: number };
  chat: ChatMessage;
  refused: { readonly command: Command; readonly reason: string };
  status: MatchStatus;
  roster: undefined;
  /** Once, with the first view. No turn passes until `release`. */
  ready: ViewBuffer;
  end: Ending;
}

/** Views that wait for their turn. With one more, the oldest is shown early. */
const MAX_WAITING_VIEWS = 64;
/** A view this late, beyond the link's own delay, is taken to be lost; so is the answer to asking. */
const LOST_MS = 1000;
const NEVER = Number.POSITIVE_INFINITY;

/** A player who runs no rules. Turns only keep the time, and tell what became of its commands. */
export class ThinClient implements SourceHost {
  readonly events = new Emitter<ThinClientEvents>();
  readonly source: TurnSource;
  readonly codec: CommandCodec;
  readonly say: (text: string) => void;
  views: ViewBuffer | undefined;
  ending: Ending | undefined;
  turn = 0;
  stallMs = 0;
  /** A moving mean of what a view costs to decode. */
  stepMs = 0;
  private readonly sideChannel = new SideChannel((to, bytes) => this.source.sendSide(to, bytes));
  private readonly stream = new ViewStream();
  private readonly ask: (to: number, bytes: Uint8Array) => void;
  private readonly waiting: EncodedView[] = [];
  private started = false;
  private released = false;
  private logEnded = false;
  private shownAtMs = 0;
  private passedAtMs = 0;
  private stalledSinceMs: number | undefined;
  private missedSinceMs: number | undefined;
  private mayAskAtMs = -NEVER;
  private toldStatus = '';

  constructor(
    private readonly game: Game,
    readonly request: JoinRequest,
    open: OpenSource,
    readonly now: () => number,
    readonly wake: () => void,
  ) {
    this.codec = commandCodec(game.commands);
    const hear = (message: ChatMessage): void => this.events.emit('chat', message);
    this.say = openChat(this.sideChannel, () => this.source, now, hear);
    this.ask = this.sideChannel.open('view', (from, bytes) => {
      // Players can address this channel too.
      const view = from === REFEREE ? this.stream.receive(bytes) : undefined;
      if (!view) return;
      this.missedSinceMs = undefined;
      this.waiting.push(view);
    });
    this.source = open(request, this);
  }

  get status(): MatchStatus {
    if (this.ending) return { kind: 'ended', waitingFor: [] };
    const { source, turn } = this;
    const lateMs = this.now() - Math.max(source.dueAt(turn + 1), this.passedAtMs);
    return statusOf(source, { overdueMs: this.stalledSinceMs === undefined ? 0 : lateMs, turn });
  }

  get alpha(): number {
    const spanMs = (this.stream.everyTurns * this.request.hello.turnMs * 100) / this.source.speedPercent;
    return Math.min(1, (this.now() - this.shownAtMs) / spanMs);
  }

  release(): void {
    this.released = true;
    this.wake();
  }

  tick(): number {
    if (this.ending) return NEVER;
    try {
      if (this.started && !this.views && this.waiting.length > 0) this.begin();
      const playsAtMs = this.views && this.released ? this.play(this.views) : NEVER;
      if (this.ending) return NEVER;
      const deadlineMs = Math.min(playsAtMs, this.source.tick(), this.askIfLost());
      this.tellStatus();
      return this.ending ? NEVER : deadlineMs;
    } catch (cause) {
      this.fail(
        cause instanceof LockstepError ? cause : new LockstepError('failed', messageOf(cause), { cause }),
      );
      return NEVER;
    }
  }

  stop(reason: Ending['reason'], more?: Partial<Ending>): void {
    if (this.ending) return;
    this.ending = { reason, turn: this.turn, ...more };
    const isOver = reason === 'finished' || reason === 'turns';
    for (const { bytes } of isOver ? this.source.pending : []) this.refused(bytes, 'the match ended first');
    this.source.leave();
    this.tellStatus();
    this.events.emit('end', this.ending);
  }

  roster(): void {
    this.events.emit('roster', undefined);
  }

  start(_matchStart: MatchStart, after: number | undefined): void {
    this.started = true;
    // At once, before any view, since a room does not wait for a player who has nothing loaded.
    this.gap(after ?? 0);
  }

  gap(after: number): void {
    this.turn = after;
    this.logEnded = false;
    this.source.loaded(after);
  }

  /** Thin clients give no hashes, so nothing is ever disputed. */
  verdict(): void {}

  refused(bytes: Uint8Array, reason: string): void {
    const command = this.codec.decode(bytes, this.source.self);
    if (command) this.events.emit('refused', { command, reason });
  }

  side(from: number, bytes: Uint8Array): void {
    this.sideChannel.receive(from, bytes);
  }

  fail(error: LockstepError): void {
    this.stop('error', { error });
  }

  private begin(): void {
    const first = this.waiting.shift() as EncodedView;
    this.views = new ViewBuffer(this.game, this.codec, first);
    this.shownAtMs = this.passedAtMs = this.now();
    this.turn = Math.max(this.turn, first.turn);
    this.source.loaded(this.turn);
    this.events.emit('ready', this.views);
  }

  /** Passes the turns that are due, and shows their views. */
  private play(views: ViewBuffer): number {
    const { source, stream } = this;
    const nowMs = this.now();
    this.stallMs += nowMs - (this.stalledSinceMs ?? nowMs);
    this.stalledSinceMs = undefined;
    this.showDue(views);
    while (!this.ending) {
      const { end } = stream;
      if (end && views.shown.turn === end.turn) {
        this.turn = end.turn;
        this.stop(end.reason, end.reason === 'finished' ? { result: decodeView(this.game, end.result) } : {});
      }
      if (this.ending || this.logEnded || (end && this.turn >= end.turn)) break;
      const dueAtMs = source.dueAt(this.turn + 1);
      if (dueAtMs > nowMs) return dueAtMs;
      const entries = source.take(this.turn + 1);
      if (!entries) {
        this.stalledSinceMs = nowMs;
        break;
      }
      this.passedAtMs = nowMs;
      const turn = ++this.turn;
      source.ran(turn, undefined);
      this.logEnded = endOf(entries) !== undefined;
      views.passed(turn, entries);
      this.showDue(views);
      this.events.emit('turn', { turn });
    }
    return NEVER;
  }

  private showDue(views: ViewBuffer): void {
    const { waiting } = this;
    while (
      !this.ending &&
      waiting.length > 0 &&
      (waiting[0].turn <= this.turn || waiting.length > MAX_WAITING_VIEWS)
    ) {
      this.shownAtMs = this.now();
      views.show(waiting.shift() as EncodedView);
      this.stepMs += (this.now() - this.shownAtMs - this.stepMs) / 16;
      this.events.emit('view', { turn: views.shown.turn });
    }
  }

  /** A loss shows in the next message or, if none comes, in the turns that pass without one. */
  private askIfLost(): number {
    const { newest, everyTurns, hasGap } = this.stream;
    const nowMs = this.now();
    const isMissed = newest ? this.logEnded || this.turn >= newest.turn + everyTurns : this.started;
    this.missedSinceMs = isMissed ? (this.missedSinceMs ?? nowMs) : undefined;
    const patienceMs = LOST_MS + this.source.figures.delayMs;
    const askAtMs = Math.max(this.mayAskAtMs, hasGap ? nowMs : (this.missedSinceMs ?? NEVER) + patienceMs);
    if (askAtMs > nowMs) return askAtMs;
    this.ask(REFEREE, new Uint8Array(0));
    this.mayAskAtMs = nowMs + patienceMs;
    return this.mayAskAtMs;
  }

  private tellStatus(): void {
    const status = this.events.isHeard('status') && this.status;
    if (!status || JSON.stringify(status) === this.toldStatus) return;
    this.toldStatus = JSON.stringify(status);
    this.events.emit('status', status);
  }
}

import type { MatchStart } from '../../lockstep/turn-source.ts';
import { Playout, type TurnRunner } from '../../playback/playout.ts';
import { endOf, type Turn } from '../../protocol/log.ts';
import { REFEREE } from '../../protocol/messages.ts';
import { Participant, type ParticipantParts } from '../participant.ts';
import { decodeView, ViewBuffer } from './view-buffer.ts';
import { type EncodedView, ViewStream } from './view-stream.ts';

export interface ThinClientEvents {
  turn: { readonly turn: number };
  view: { readonly turn: number };
}

/** Views that wait for their turn. With one more, the oldest is shown early. */
const MAX_WAITING_VIEWS = 64;
/** A view is taken to be lost when it is this late, beyond the link's own delay. The client then asks for one. */
const LOST_MS = 1000;
const NEVER = Number.POSITIVE_INFINITY;

/** A participant that runs no rules, and shows a referee's views. Turns only keep its time and confirm its commands. */
export class ThinClient extends Participant<ThinClientEvents> implements TurnRunner {
  views: ViewBuffer | undefined;
  playout: Playout | undefined;
  turn = 0;
  /** A moving mean of what a view costs to decode. */
  stepMs = 0;
  readonly rulesMs = 0;
  private readonly stream = new ViewStream();
  private readonly ask: (to: number, bytes: Uint8Array) => void;
  private readonly waiting: EncodedView[] = [];
  private started = false;
  private logEnded = false;
  private shownAtMs = 0;
  private missedSinceMs: number | undefined;
  private mayAskAtMs = -NEVER;

  constructor(parts: ParticipantParts) {
    super(parts);
    this.ask = this.sideChannel.open('view', (from, bytes) => {
      // Other players can send on this channel too, and must not be able to forge a view.
      const view = from === REFEREE ? this.stream.receive(bytes) : undefined;
      if (!view) return;
      this.missedSinceMs = undefined;
      this.waiting.push(view);
    });
  }

  get alpha(): number {
    const spanMs = (this.stream.everyTurns * this.request.hello.turnMs * 100) / this.source.speed.percent;
    return Math.min(1, (this.now() - this.shownAtMs) / spanMs);
  }

  get nextTurn(): number | undefined {
    const isOver = this.ending || this.logEnded || this.turn >= (this.stream.end?.turn ?? NEVER);
    return isOver ? undefined : this.turn + 1;
  }

  run(entries: Turn): void {
    const views = this.views as ViewBuffer;
    const turn = ++this.turn;
    this.source.ran(turn, undefined);
    this.logEnded = endOf(entries) !== undefined;
    views.passed(turn, entries);
    this.showDue(views);
    this.events.emit('turn', { turn });
    this.endIfShown(views);
  }

  start(_matchStart: MatchStart, after: number | undefined): void {
    this.started = true;
    // The source is told that this client is loaded before any view is here. Otherwise the room would not wait for it.
    this.gap(after ?? 0);
  }

  gap(after: number): void {
    this.turn = after;
    this.logEnded = false;
    this.source.loaded(after);
  }

  /** Thin clients give no hashes, so nothing is ever disputed. */
  verdict(): void {}

  protected advance(): number {
    if (this.started && !this.views && this.waiting.length > 0) this.begin();
    const { views, playout, source } = this;
    let playsAtMs = NEVER;
    if (views && playout && this.released) {
      this.showDue(views);
      this.endIfShown(views);
      playsAtMs = playout.advance(source);
    }
    return this.ending ? NEVER : Math.min(playsAtMs, source.tick(), this.askIfLost());
  }

  private begin(): void {
    const first = this.waiting.shift() as EncodedView;
    this.views = new ViewBuffer(this.game, this.codec, first);
    this.playout = new Playout(this, this.request.hello.turnMs, this.now);
    this.shownAtMs = this.now();
    this.turn = Math.max(this.turn, first.turn);
    this.source.loaded(this.turn);
    this.events.emit('ready', undefined);
  }

  /** The match is over for a thin client once it shows the view of the last turn. */
  private endIfShown(views: ViewBuffer): void {
    const { end } = this.stream;
    if (this.ending || views.shown.turn !== end?.turn) return;
    this.turn = end.turn;
    this.stop(end.reason, end.reason === 'finished' ? { result: decodeView(this.game, end.result) } : {});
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

  /** A lost view shows as a gap in the next message or, if none comes, as turns that pass without a view. */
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
}

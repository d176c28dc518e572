import { type CommandCodec, commandCodec } from '../../sim/commands/codec.ts';
import type { Game } from '../../sim/game.ts';
import { World } from '../../sim/world.ts';
import type { Ending } from '../lockstep/ending.ts';
import type { TurnFeed } from '../lockstep/turn-source.ts';
import { endOf, inputOf, type LogEnd, type SetupRecord, type Turn } from '../protocol/log.ts';
import { Emitter } from './emitter.ts';
import type { PlaybackEvents } from './playback.ts';

/** The public events, and more for what observes a playback, such as a recorder. */
export interface PlayheadEvents extends PlaybackEvents {
  /** The turn has run and the world is sealed, but no public listener has seen it yet. */
  ran: { readonly turn: number; readonly entries: Turn };
  /** The rules threw on this turn. A recording keeps it, so that the replay shows the fault again. */
  failed: { readonly entries: Turn };
  /** The peers agree on this turn's check, and so does this one. In order, trailing `ran`. */
  agreed: { readonly turn: number; readonly checksum: number };
}

// Catching up yields this often, so that a page still draws and takes input.
const SLICE_MS = 8;
const SLICE_TURNS = 64;

/** Runs a game from sealed turns, at their pace. Live play, replays and the referee share it. */
export class Playhead {
  readonly world: World;
  readonly codec: CommandCodec;
  /** Set while no turn may run, whatever is due. */
  halted = false;
  /** Called before each turn. */
  beforeTurn: (() => void) | undefined;
  /** Time that due turns have waited to arrive. */
  stallMs = 0;
  /** A moving mean of what a turn costs to step and hash. */
  stepMs = 0;
  private logEnd: LogEnd | undefined;
  private ranAtMs: number;
  private nextAtMs = Number.POSITIVE_INFINITY;
  private stalledSinceMs: number | undefined;

  constructor(
    game: Game,
    readonly record: SetupRecord,
    readonly now: () => number,
    snapshot?: Uint8Array,
    readonly events = new Emitter<PlayheadEvents>(),
  ) {
    this.codec = commandCodec(game.commands);
    this.world = new World(game, record, snapshot);
    this.world.takeSnapshot();
    this.ranAtMs = now();
  }

  /** Set once the rules or the log have ended the match. */
  get ending(): Ending | undefined {
    const { ended, turn } = this.world;
    if (ended) return { reason: 'finished', turn, result: ended.result };
    return this.logEnd && { reason: this.logEnd, turn };
  }

  get alpha(): number {
    const spanMs = Math.min(this.nextAtMs - this.ranAtMs, 10 * this.record.turnMs);
    if (this.nextAtMs === Number.POSITIVE_INFINITY || spanMs <= 0) return 1;
    return Math.min(1, (this.now() - this.ranAtMs) / spanMs);
  }

  /** How long the next turn has been due without being here. */
  get overdueMs(): number {
    return this.stalledSinceMs === undefined
      ? 0
      : Math.max(0, this.now() - Math.max(this.nextAtMs, this.ranAtMs));
  }

  /** Runs the next turn now. An exception in the rules comes out as a `step-failed` error. */
  run(entries: Turn): void {
    const { world, events } = this;
    this.beforeTurn?.();
    const startedAtMs = this.now();
    const input = inputOf(entries, this.codec);
    let effects: readonly unknown[];
    try {
      effects = world.step(input);
      world.takeSnapshot();
    } catch (error) {
      events.emit('failed', { entries });
      throw error;
    }
    this.stepMs += (this.now() - startedAtMs - this.stepMs) / 16;
    this.ranAtMs = startedAtMs;
    this.logEnd = endOf(entries);
    const { turn } = world;
    events.emit('ran', { turn, entries });
    for (const effect of effects) events.emit('effect', effect);
    if (!events.isHeard('turn')) return;
    events.emit('turn', {
      turn,
      commands: input.commands,
      joined: input.joined,
      left: input.left,
      hash: world.hash,
    });
  }

  /** Runs a bounded slice of the turns that are due, and returns when to call again. */
  advance(feed: TurnFeed): number {
    const startedAtMs = this.now();
    const wasStalled = this.stalledSinceMs !== undefined;
    this.stallMs += startedAtMs - (this.stalledSinceMs ?? startedAtMs);
    this.stalledSinceMs = undefined;
    for (let count = 0, nowMs = startedAtMs; ; count++, nowMs = this.now()) {
      if (this.halted || this.logEnd || this.world.ended) return Number.POSITIVE_INFINITY;
      this.nextAtMs = feed.dueAt(this.world.turn + 1);
      if (this.nextAtMs > nowMs) {
        // Putting off a turn that was already overdue does not end the wait. Only a pause does.
        if (wasStalled && count === 0 && Number.isFinite(this.nextAtMs)) this.stalledSinceMs = nowMs;
        return this.nextAtMs;
      }
      if (count === SLICE_TURNS || nowMs - startedAtMs >= SLICE_MS) return nowMs;
      const entries = feed.take(this.world.turn + 1);
      if (!entries) {
        this.stalledSinceMs = nowMs;
        return Number.POSITIVE_INFINITY;
      }
      this.run(entries);
    }
  }

  /** Replaces the state. Bytes that are no snapshot throw, and change nothing. */
  load(snapshot: Uint8Array, cause: PlaybackEvents['reset']['cause']): void {
    this.world.restore(snapshot);
    this.world.takeSnapshot();
    this.logEnd = undefined;
    this.events.emit('reset', { turn: this.world.turn, cause });
  }
}

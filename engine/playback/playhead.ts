import { type CommandCodec, commandCodec } from '../../sim/commands/codec.ts';
import { TurnTimer } from '../../sim/turn-timer.ts';
import type { World } from '../../sim/world.ts';
import type { Ending } from '../lockstep/ending.ts';
import { endOf, inputOf, type LogEnd, type SetupRecord, type Turn } from '../protocol/log.ts';
import { Emitter } from './emitter.ts';
import type { PlaybackEvents } from './playback.ts';
import { Playout, type TurnRunner } from './playout.ts';

/** The public events, and more for what observes a playback, such as a recorder. */
export interface PlayheadEvents extends PlaybackEvents {
  /** The turn has run and is hashed, but no public listener has seen it yet. */
  ran: { readonly turn: number; readonly entries: Turn };
  /** The rules threw on this turn. A recording keeps it, so that the replay shows the fault again. */
  failed: { readonly entries: Turn };
  /** Whatever keeps a world of its own beside this one disposes of it too. */
  disposing: undefined;
  /** The peers agree on this turn's checksum, and so does this one. In order, trailing `ran`. */
  agreed: { readonly turn: number; readonly checksum: number };
}

/** The moving means follow about this many turns. */
const MEAN_TURNS = 16;

/** Runs a game from sealed turns, at their pace. Live play, replays and the referee share it. */
export class Playhead implements TurnRunner {
  readonly codec: CommandCodec;
  readonly playout: Playout;
  /** Set while no turn may run, whatever is due. */
  halted = false;
  /** Called before each turn. */
  beforeTurn: (() => void) | undefined;
  /** A moving mean of what a turn costs to step and hash. */
  stepMs = 0;
  /** The part of `stepMs` that is spent in the game's `step`. */
  rulesMs = 0;
  private readonly timer: TurnTimer;
  private logEnd: LogEnd | undefined;

  constructor(
    /** Hashed already, as `World.open` leaves it. */
    readonly world: World,
    readonly record: SetupRecord,
    readonly now: () => number,
    readonly events = new Emitter<PlayheadEvents>(),
  ) {
    this.codec = commandCodec(world.game.commands);
    this.timer = new TurnTimer(now);
    this.playout = new Playout(this, record.turnMs, now);
  }

  /** Set once the rules or the log have ended the match. */
  get ending(): Ending | undefined {
    const { ended, turn } = this.world;
    if (ended) return { reason: 'finished', turn, result: ended.result };
    return this.logEnd && { reason: this.logEnd, turn };
  }

  get nextTurn(): number | undefined {
    return this.halted || this.logEnd || this.world.ended ? undefined : this.world.turn + 1;
  }

  /** Runs the next turn now. An exception in the rules comes out as a `step-failed` error. */
  run(entries: Turn): void {
    const { world, events, timer } = this;
    this.beforeTurn?.();
    timer.start();
    const input = inputOf(entries, this.codec);
    let effects: readonly unknown[];
    try {
      effects = world.step(input, timer);
      world.updateHash(timer);
    } catch (error) {
      events.emit('failed', { entries });
      throw error;
    }
    this.stepMs += (timer.totalMs - this.stepMs) / MEAN_TURNS;
    this.rulesMs += (timer.ms.rules - this.rulesMs) / MEAN_TURNS;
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

  /** Tells the listeners that the world has been taken to another state. */
  reset(cause: PlaybackEvents['reset']['cause']): void {
    this.world.updateHash();
    this.logEnd = undefined;
    this.events.emit('reset', { turn: this.world.turn, cause });
  }

  dispose(): void {
    this.halted = true;
    this.events.emit('disposing', undefined);
    this.world.dispose();
  }
}

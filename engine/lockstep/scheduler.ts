import { malformed } from '../../sim/bytes.ts';
import type { DepartureReason } from '../../sim/game.ts';
import { type Entry, type LogEnd, MAX_REASON_LENGTH, MAX_SPEED_PERCENT, type Turn } from '../protocol/log.ts';
import {
  type ClientMessage,
  MAX_DELAY_MS,
  MAX_PENDING_BYTES,
  MAX_PENDING_COMMANDS,
} from '../protocol/messages.ts';
import { RateLimiter } from '../time/rate-limiter.ts';

/**
 * The most that one player may get into the log in a second of game time. Further commands wait for later
 * turns. A second's worth may go at once.
 */
export interface CommandRates {
  readonly commandsPerSecond: number;
  readonly commandBytesPerSecond: number;
}

export const DEFAULT_COMMAND_RATES: CommandRates = {
  commandsPerSecond: 256,
  commandBytesPerSecond: 64 * 1024,
};

export interface CommandFilter {
  /** Returns the command to seal, or the reason for refusing it. */
  filter(player: number, command: Uint8Array): Uint8Array | string;
}

/** Pauses and changes of speed between two turns. Later ones take effect, but only the last is logged. */
const MAX_NOTES = 16;

export class Seat {
  /** Turns wait for this seat's commands. A seat is present but not awaited while its player catches up. */
  awaited = false;
  arriving = false;
  departing: DepartureReason | undefined;
  /** The last turn for which the player has said that it has no more commands. */
  closed = 0;
  /** How many of this seat's commands the log holds, refused ones too. */
  loggedCommands = 0;
  queue: { readonly turn: number; readonly bytes: Uint8Array }[] = [];
  queuedBytes = 0;

  constructor(
    readonly player: number,
    /** Whether the log, up to the last sealed turn, has a player in this seat. */
    public present: boolean,
    /** Counts in turns, so that every peer of a mesh seals the same commands. */
    readonly limiter: RateLimiter,
  ) {}

  get staying(): boolean {
    return this.arriving || (this.present && !this.departing);
  }
}

/** Queues each seat's commands, and seals them into turns in one order. It knows nothing of time. */
export class Scheduler {
  readonly seats: readonly Seat[];
  private notes: Entry[] = [];
  private readonly turnsPerSecond: number;

  constructor(
    present: readonly boolean[],
    public sealed: number,
    turnMs: number,
    private readonly rates: CommandRates,
    private readonly referee?: CommandFilter,
  ) {
    this.turnsPerSecond = 1000 / turnMs;
    this.seats = present.map(
      (isPresent, player) => new Seat(player, isPresent, new RateLimiter(this.turnsPerSecond, 0)),
    );
  }

  /** Drops a seat's unsealed commands. Its new connection sends them again, so none is lost or doubled. */
  rewind(seat: Seat): void {
    seat.closed = this.sealed;
    seat.queue = [];
    seat.queuedBytes = 0;
  }

  take(seat: Seat, { commands, closes }: Pick<ClientMessage<'bundle'>, 'commands' | 'closes'>): void {
    const maxAhead = 2 * (MAX_DELAY_MS / 1000) * (MAX_SPEED_PERCENT / 100) * this.turnsPerSecond;
    if (seat.closed + closes > this.sealed + maxAhead) throw malformed('a bundle is stamped too far ahead');
    for (const bytes of seat.staying ? commands : []) {
      seat.queue.push({ turn: seat.closed + 1, bytes: new Uint8Array(bytes) });
      seat.queuedBytes += bytes.length;
    }
    if (seat.queue.length > MAX_PENDING_COMMANDS || seat.queuedBytes > MAX_PENDING_BYTES) {
      this.rewind(seat);
      throw malformed('too many commands are waiting to be sealed');
    }
    seat.closed += closes;
  }

  enter(seat: Seat): void {
    seat.arriving ||= !seat.staying;
    seat.awaited = true;
  }

  sitOut(seat: Seat): void {
    seat.awaited = false;
  }

  dismiss(seat: Seat, reason: DepartureReason): void {
    seat.awaited = false;
    seat.arriving = false;
    if (seat.present) seat.departing ??= reason;
    else Object.assign(seat, { queue: [], queuedBytes: 0 });
  }

  note(entry: Entry): void {
    this.notes[Math.min(this.notes.length, MAX_NOTES - 1)] = entry;
  }

  isLate(seat: Seat): boolean {
    return seat.awaited && seat.closed <= this.sealed;
  }

  /**
   * Seals the next turn with the commands that have arrived. One stamped for an earlier turn goes into this
   * one. A departure is logged only after the leaver's last commands.
   */
  seal(end?: LogEnd): Turn {
    const turn = this.notes;
    this.notes = [];
    this.sealed++;
    for (const seat of this.seats) {
      if (seat.queue.length > 0) this.drain(seat, turn);
      const { player, departing } = seat;
      if (departing && (seat.queue.length === 0 || seat.arriving || end)) {
        turn.push({ kind: 'departure', player, reason: departing });
        seat.departing = undefined;
        seat.present = false;
      }
      if (seat.arriving) {
        turn.push({ kind: 'arrival', player });
        seat.arriving = false;
        seat.present = true;
      }
    }
    if (end) turn.push({ kind: 'end', reason: end });
    return turn;
  }

  /** Takes up a turn that an earlier owner of the room sealed. */
  restore(turn: Turn): void {
    this.sealed++;
    for (const entry of turn) {
      const seat = entry.kind === 'end' ? undefined : this.seats[entry.player];
      if (seat && (entry.kind === 'command' || entry.kind === 'refused')) seat.loggedCommands++;
      else if (seat && (entry.kind === 'arrival' || entry.kind === 'departure'))
        seat.present = entry.kind === 'arrival';
    }
  }

  private drain(seat: Seat, turn: Entry[]): void {
    const { player, queue, limiter } = seat;
    const { commandsPerSecond, commandBytesPerSecond } = this.rates;
    let count = 0;
    for (; count < queue.length && limiter.paidAt < this.sealed; count++) {
      const { bytes, turn: stamp } = queue[count];
      if (stamp > this.sealed && !seat.departing) break;
      const seconds = Math.max(1 / commandsPerSecond, bytes.length / commandBytesPerSecond);
      limiter.spend(this.turnsPerSecond * seconds, this.sealed);
      seat.queuedBytes -= bytes.length;
      const outcome = this.referee?.filter(player, bytes) ?? bytes;
      if (typeof outcome === 'string')
        turn.push({ kind: 'refused', player, reason: outcome.slice(0, MAX_REASON_LENGTH) });
      else turn.push({ kind: 'command', player, bytes: outcome });
    }
    queue.splice(0, count);
    seat.loggedCommands += count;
  }
}

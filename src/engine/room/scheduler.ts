import { malformed } from '../../sim/bytes.ts';
import type { DepartureReason } from '../../sim/game.ts';
import { type Entry, type LogEnd, MAX_REASON_LENGTH, MAX_SPEED_PERCENT, type Turn } from '../log.ts';
import { MAX_DELAY_MS, MAX_PENDING_BYTES, MAX_PENDING_COMMANDS, type Sent } from '../wire.ts';
import type { RoomLimits, RoomReferee } from './ports.ts';

/** Pauses and changes of speed between two turns. Later ones take effect, but only the last is logged. */
const MAX_NOTES = 16;

export class Seat {
  /** Turns wait for this seat. It may be present and not awaited, while its player catches up. */
  awaited = false;
  arriving = false;
  departing: DepartureReason | undefined;
  /** The last turn for which it has no more commands. */
  closed = 0;
  busy = false;
  /** Its commands in the log, refused ones too. */
  numbered = 0;
  queue: { readonly turn: number; readonly bytes: Uint8Array }[] = [];
  queuedBytes = 0;
  /** The turn by which its rates will have paid for what was sealed. */
  paidAt = 0;

  constructor(
    readonly player: number,
    /** As far as the log says. */
    public present: boolean,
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
    private readonly limits: RoomLimits,
    private readonly referee?: RoomReferee,
  ) {
    this.seats = present.map((isPresent, player) => new Seat(player, isPresent));
    this.turnsPerSecond = 1000 / turnMs;
  }

  /** A new connection sends again whatever is not sealed, so nothing is lost or doubled. */
  rewind(seat: Seat): void {
    seat.closed = this.sealed;
    seat.queue = [];
    seat.queuedBytes = 0;
  }

  take(seat: Seat, { commands, closes, busy }: Sent<'bundle'>): void {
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
    seat.busy = busy;
  }

  enter(seat: Seat): void {
    seat.arriving ||= !seat.staying;
    seat.awaited = true;
  }

  dismiss(seat: Seat, reason: DepartureReason): void {
    seat.awaited = false;
    seat.arriving = false;
    if (seat.present) seat.departing ??= reason;
    else seat.queue = [];
  }

  note(entry: Entry): void {
    this.notes[Math.min(this.notes.length, MAX_NOTES - 1)] = entry;
  }

  isLate(seat: Seat): boolean {
    return seat.awaited && seat.closed <= this.sealed;
  }

  /** Seals the next turn with what is here. A late command moves to it; a leaver's last ones go first. */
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
  recall(turn: Turn): void {
    this.sealed++;
    for (const entry of turn) {
      const seat = entry.kind === 'end' ? undefined : this.seats[entry.player];
      if (seat && (entry.kind === 'command' || entry.kind === 'refused')) seat.numbered++;
      else if (seat && (entry.kind === 'arrival' || entry.kind === 'departure'))
        seat.present = entry.kind === 'arrival';
    }
  }

  private drain(seat: Seat, turn: Entry[]): void {
    const { player, queue } = seat;
    const { commandsPerSecond, commandBytesPerSecond } = this.limits;
    seat.paidAt = Math.max(seat.paidAt, this.sealed - this.turnsPerSecond);
    let count = 0;
    for (; count < queue.length && seat.paidAt < this.sealed; count++) {
      const { bytes, turn: stamp } = queue[count];
      if (stamp > this.sealed && !seat.departing) break;
      seat.paidAt +=
        this.turnsPerSecond * Math.max(1 / commandsPerSecond, bytes.length / commandBytesPerSecond);
      seat.queuedBytes -= bytes.length;
      const outcome = this.referee?.filter(player, bytes) ?? bytes;
      if (typeof outcome === 'string')
        turn.push({ kind: 'refused', player, reason: outcome.slice(0, MAX_REASON_LENGTH) });
      else turn.push({ kind: 'command', player, bytes: outcome });
    }
    queue.splice(0, count);
    seat.numbered += count;
  }
}

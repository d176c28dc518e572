import { malformed } from '../../../sim/bytes.ts';
import { DEFAULT_COMMAND_RATES, Scheduler, type Seat } from '../../lockstep/scheduler.ts';
import type { Speed, SpeedRules } from '../../lockstep/speed-rules.ts';
import type { Turn } from '../../protocol/log.ts';
import { MAX_PENDING_BYTES } from '../../protocol/messages.ts';
import { type Epoch, type LogState, lastTurnOf, type PeerMessage, type Request } from '../messages.ts';

/**
 * The limit on one seat's queued bundles: all that its outbox can hold, and room for this peer to lag behind.
 */
const MAX_HELD_BYTES = 3 * MAX_PENDING_BYTES;
const BOOKKEEPING_BYTES = 16;
/**
 * Pauses are numbered in order, but one that is resumed before it is sealed leaves a gap. This limits the gap.
 */
export const MAX_PAUSE_GAP = 1000;

const sizeOf = ({ commands }: PeerMessage<'bundle'>): number =>
  commands.reduce((size, { length }) => size + length + BOOKKEEPING_BYTES, BOOKKEEPING_BYTES);

interface InputQueue {
  closed: number;
  heldBytes: number;
  /** The bundle in which this seat asks to leave has arrived, so no more will follow. */
  isLeaving: boolean;
  readonly bundles: PeerMessage<'bundle'>[];
}

/**
 * Queues each member's bundles, and seals a turn once every member has closed it. There is one instance for
 * each epoch. A bundle is fed to the scheduler only on its own turn, so that every peer seals the same turns,
 * however early or late the bundle arrived.
 */
export class InputQueues {
  speed: Speed;
  pause: LogState['pause'];
  private readonly queues: readonly InputQueue[];
  private readonly scheduler: Scheduler;

  constructor(
    { log, members, admitted, removed }: Epoch,
    turnMs: number,
    private readonly lastTurn: number,
    private readonly misbehaved: (seat: number) => void,
    private readonly speedRules: SpeedRules,
  ) {
    const closed = lastTurnOf(log);
    const present = log.seats.map((seat) => seat.present);
    this.scheduler = new Scheduler(present, closed, turnMs, DEFAULT_COMMAND_RATES);
    this.queues = present.map(() => ({ closed, heldBytes: 0, isLeaving: false, bundles: [] }));
    this.speed = log.speed;
    this.pause = log.pause;
    for (const seat of this.seats) {
      const { player } = seat;
      const isMember = members.some((member) => member.seat === player);
      seat.loggedCommands = log.seats[player].loggedCommands;
      // The last epoch may have ended before any turn logged its departures, so they are carried over.
      seat.departing = log.seats[player].departing;
      if (!isMember || player === admitted)
        this.scheduler.dismiss(seat, removed.find((each) => each.seat === player)?.reason ?? 'unclaimed');
      if (isMember) this.scheduler.enter(seat);
    }
  }

  get seats(): readonly Seat[] {
    return this.scheduler.seats;
  }

  get sealed(): number {
    return this.scheduler.sealed;
  }

  get hasEnded(): boolean {
    return this.sealed >= this.lastTurn;
  }

  /** Describes the end of the log, given the turns that were sealed last. */
  logState(turns: readonly Turn[]): LogState {
    const seats = this.seats.map(({ present, departing, loggedCommands }) => ({
      present,
      departing,
      loggedCommands,
    }));
    return { after: this.sealed - turns.length, turns, seats, speed: this.speed, pause: this.pause };
  }

  /** A bundle also closes its turn, so a copy that is sent again on a new link is ignored. */
  add(seat: number, bundle: PeerMessage<'bundle'>): void {
    const queue = this.queues[seat];
    if (bundle.turn <= queue.closed || queue.isLeaving) return;
    queue.heldBytes += sizeOf(bundle);
    if (queue.heldBytes > MAX_HELD_BYTES) throw malformed('too many commands are waiting to be sealed');
    queue.bundles.push(bundle);
    queue.closed = bundle.turn;
    queue.isLeaving = bundle.requests.some(({ kind }) => kind === 'leave');
  }

  close(seat: number, turn: number): void {
    const queue = this.queues[seat];
    queue.closed = Math.max(queue.closed, turn);
  }

  closedBy(seat: number): number {
    return this.queues[seat].closed;
  }

  isLeaving(seat: number): boolean {
    return this.queues[seat].isLeaving;
  }

  /** Whether the next turn is waiting for this seat to close it. */
  isLate(seat: number): boolean {
    return this.seats[seat].awaited && this.queues[seat].closed <= this.sealed && !this.hasEnded;
  }

  /** The next turn, if every member has closed it. */
  seal(): Turn | undefined {
    const { seats, queues } = this;
    if (this.hasEnded) return undefined;
    for (let seat = 0; seat < seats.length; seat++) if (this.isLate(seat)) return undefined;
    const turn = this.sealed + 1;
    for (const seat of seats) if (queues[seat.player].bundles[0]?.turn === turn) this.feed(seat);
    return this.scheduler.seal(turn === this.lastTurn ? 'turns' : undefined);
  }

  private feed(seat: Seat): void {
    const queue = this.queues[seat.player];
    const bundle = queue.bundles.shift() as PeerMessage<'bundle'>;
    queue.heldBytes -= sizeOf(bundle);
    seat.closed = this.sealed;
    try {
      const { commands } = bundle;
      this.scheduler.take(seat, { commands, closes: 1 });
    } catch {
      // The seat sent more commands than the scheduler queues. Every peer drops the same ones, so the logs
      // still agree.
      this.misbehaved(seat.player);
    }
    for (const request of bundle.requests) this.grant(seat, request);
  }

  private grant(seat: Seat, request: Request): void {
    const { player } = seat;
    if (request.kind === 'leave') this.scheduler.dismiss(seat, request.reason);
    else if (request.kind === 'pause') {
      // Two players who pause at the same time pick the same number, and only the first pause counts.
      const gap = request.number - this.pause.number;
      if (gap < 1 || gap > MAX_PAUSE_GAP) return;
      this.pause = { number: request.number, turn: this.sealed + 1, player };
      this.scheduler.note({ kind: 'pause', player });
    } else if (request.percent !== this.speed.percent && !this.speedRules.isLocked) {
      // Each peer keeps budgets by its own clock, so they must not decide what goes into the log.
      const speed = { percent: request.percent, setBy: player };
      this.speedRules.changed(this.speed, speed);
      this.speed = speed;
      this.scheduler.note({ kind: 'speed', player, percent: request.percent });
    }
  }
}

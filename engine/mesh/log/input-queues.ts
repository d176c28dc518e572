import { malformed } from '../../../sim/bytes.ts';
import { DEFAULT_COMMAND_RATES, Scheduler, type Seat } from '../../lockstep/scheduler.ts';
import type { Turn } from '../../protocol/log.ts';
import { MAX_PENDING_BYTES } from '../../protocol/messages.ts';
import { lastTurnOf, type PeerMessage, type Request, type Standing, type View } from '../messages.ts';

/** One seat's bundles that wait for their turn: what its own outbox holds, and what this peer lags by. */
const MAX_HELD_BYTES = 3 * MAX_PENDING_BYTES;
const BOOKKEEPING_BYTES = 16;
/** A pause's number follows the last one's, but for those that were resumed before they were sealed. */
export const MAX_PAUSE_GAP = 1000;

const sizeOf = ({ commands }: PeerMessage<'bundle'>): number =>
  commands.reduce((size, { length }) => size + length + BOOKKEEPING_BYTES, BOOKKEEPING_BYTES);

interface Stream {
  closed: number;
  heldBytes: number;
  /** Its last bundle is here. */
  isLeaving: boolean;
  readonly bundles: PeerMessage<'bundle'>[];
}

/**
 * Seals the turns of one view. A bundle reaches the scheduler only on its own turn, so that the result
 * depends on what the members sent and never on when it arrived.
 */
export class InputQueues {
  readonly streams: readonly Stream[];
  percent: number;
  pause: Standing['pause'];
  private readonly scheduler: Scheduler;

  constructor(
    { standing, members, admitted, gone }: View,
    turnMs: number,
    private readonly lastTurn: number,
    private readonly misbehaved: (seat: number) => void,
  ) {
    const closed = lastTurnOf(standing);
    const present = standing.seats.map((seat) => seat.present);
    this.scheduler = new Scheduler(present, closed, turnMs, DEFAULT_COMMAND_RATES);
    this.streams = present.map(() => ({ closed, heldBytes: 0, isLeaving: false, bundles: [] }));
    this.percent = standing.percent;
    this.pause = standing.pause;
    for (const seat of this.seats) {
      const { player } = seat;
      const isMember = members.some((member) => member.seat === player);
      seat.loggedCommands = standing.seats[player].loggedCommands;
      // A view may follow another before a turn has logged the first one's changes.
      seat.departing = standing.seats[player].departing;
      if (!isMember || player === admitted)
        this.scheduler.dismiss(seat, gone.find((each) => each.seat === player)?.reason ?? 'unclaimed');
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

  /** `turns` are the last ones sealed. */
  standing(turns: readonly Turn[]): Standing {
    const seats = this.seats.map(({ present, departing, loggedCommands }) => ({
      present,
      departing,
      loggedCommands,
    }));
    return { after: this.sealed - turns.length, turns, seats, percent: this.percent, pause: this.pause };
  }

  /** A bundle closes its turn, so one that is sent again on a new link is passed over. */
  add(seat: number, bundle: PeerMessage<'bundle'>): void {
    const stream = this.streams[seat];
    if (bundle.turn <= stream.closed || stream.isLeaving) return;
    stream.heldBytes += sizeOf(bundle);
    if (stream.heldBytes > MAX_HELD_BYTES) throw malformed('too many commands are waiting to be sealed');
    stream.bundles.push(bundle);
    stream.closed = bundle.turn;
    stream.isLeaving = bundle.requests.some(({ kind }) => kind === 'leave');
  }

  close(seat: number, turn: number): void {
    const stream = this.streams[seat];
    stream.closed = Math.max(stream.closed, turn);
  }

  isLate(seat: number): boolean {
    return this.seats[seat].awaited && this.streams[seat].closed <= this.sealed && !this.hasEnded;
  }

  /** The next turn, if every member has closed it. */
  seal(): Turn | undefined {
    const { seats, streams } = this;
    if (this.hasEnded) return undefined;
    for (let seat = 0; seat < seats.length; seat++) if (this.isLate(seat)) return undefined;
    const turn = this.sealed + 1;
    for (const seat of seats) if (streams[seat.player].bundles[0]?.turn === turn) this.feed(seat);
    return this.scheduler.seal(turn === this.lastTurn ? 'turns' : undefined);
  }

  private feed(seat: Seat): void {
    const stream = this.streams[seat.player];
    const bundle = stream.bundles.shift() as PeerMessage<'bundle'>;
    stream.heldBytes -= sizeOf(bundle);
    seat.closed = this.sealed;
    try {
      const { commands } = bundle;
      this.scheduler.take(seat, { commands, closes: 1, busy: false });
    } catch {
      // Its queue is over the limit, and every peer has dropped the same commands.
      this.misbehaved(seat.player);
    }
    for (const request of bundle.requests) this.grant(seat, request);
  }

  private grant(seat: Seat, request: Request): void {
    const { player } = seat;
    if (request.kind === 'leave') this.scheduler.dismiss(seat, request.reason);
    else if (request.kind === 'pause') {
      // Two who pause at once give the same number, and make one pause.
      const gap = request.number - this.pause.number;
      if (gap < 1 || gap > MAX_PAUSE_GAP) return;
      this.pause = { number: request.number, turn: this.sealed + 1, player };
      this.scheduler.note({ kind: 'pause', player });
    } else if (request.percent !== this.percent) {
      this.percent = request.percent;
      this.scheduler.note({ kind: 'speed', player, percent: request.percent });
    }
  }
}

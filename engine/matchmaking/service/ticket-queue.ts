import { type Enqueue, PING_MS } from '../messages.ts';

/** A client that has missed two pings may be gone, and is not paired until it is heard again. */
const LIVE_MS = 2.5 * PING_MS;

/** One client's place in a queue. */
export interface Ticket {
  readonly sinceMs: number;
  readonly short: Enqueue['short'];
  heardAtMs: number;
}

export const isLive = ({ heardAtMs }: Ticket, nowMs: number): boolean => nowMs - heardAtMs <= LIVE_MS;

/**
 * The largest group that can start with vacant seats: it meets each member's `minPlayers`, and one member has waited
 * its `afterMs`. Leaving a ticket out may put the group below another's `minPlayers`, hence the recursion.
 */
function shortGroup<T extends Ticket>(tickets: readonly T[], nowMs: number): T[] | undefined {
  const willing = tickets.filter(({ short }) => short && short.minPlayers <= tickets.length);
  if (willing.length < tickets.length) return shortGroup(willing, nowMs);
  return willing.some(({ short, sinceMs }) => short && nowMs - sinceMs >= short.afterMs)
    ? willing
    : undefined;
}

/** Those who may play together, longest wait first. */
export class TicketQueue<T extends Ticket> {
  private tickets: T[] = [];

  constructor(private readonly players: number) {}

  get isEmpty(): boolean {
    return this.tickets.length === 0;
  }

  add(ticket: T): void {
    this.tickets.splice(
      this.tickets.findLastIndex(({ sinceMs }) => sinceMs <= ticket.sinceMs) + 1,
      0,
      ticket,
    );
  }

  remove(ticket: T): void {
    this.tickets = this.tickets.filter((each) => each !== ticket);
  }

  live(nowMs: number): T[] {
    return this.tickets.filter((ticket) => isLive(ticket, nowMs));
  }

  /** The players of a match that can start now. They stay in the queue until they are removed. */
  nextGroup(nowMs: number): T[] | undefined {
    const live = this.live(nowMs);
    return live.length >= this.players ? live.slice(0, this.players) : shortGroup(live, nowMs);
  }
}

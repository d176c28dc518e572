import { LockstepError, messageOf } from '../../../sim/errors.ts';
import type { Link, LinkEvents } from '../../protocol/link.ts';
import { pack, tryUnpack } from '../../protocol/shape.ts';
import { refuse } from '../../room/member.ts';
import { Alarm, type Clock } from '../../time/clock.ts';
import { type Enqueue, fromMatchmaking, type Pairing, toMatchmaking } from '../messages.ts';
import { quickMatchRoom } from './quick-match-rooms.ts';
import { isLive, type Ticket, TicketQueue } from './ticket-queue.ts';

export const DEFAULT_MAX_WAITING = 10_000;
const SWEEP_MS = 250;
const SILENCE_MS = 10_000;

export interface MatchmakerPorts {
  /** In all queues together. */
  readonly maxWaiting?: number;
  /** Four words that nobody can guess. */
  random(): Uint32Array;
  paired?(room: string, present: number): void;
}

/** What a host knows of a client, beyond its request. */
export interface Grant {
  /** Replaces the queue that the client named. Nobody can enter such a queue by naming it. */
  readonly queue?: string;
  /** Stands for what the client's token fixes of the room. Only clients with equal ones are paired. */
  readonly arrangement?: string;
  /** A user waits in one place at a time, and so is never its own opponent. */
  readonly user?: string;
  /** Makes the join token for a seat. */
  tokenFor?(room: string, seat: number): Promise<string>;
  /** Called last before the client starts to wait. It may refuse by throwing. */
  admit?(): void;
  /** Called once, when an admitted client no longer waits. */
  done?(): void;
}

interface Waiter extends Ticket {
  readonly id: string;
  readonly queueKey: string;
  readonly secret: string;
  readonly link: Link;
  readonly grant: Grant;
  toldCount: number;
}

/**
 * Pairs waiting clients, and gives each group the name of a new room. It keeps nothing of them afterwards, and
 * stores nothing: a client whose link breaks, or whose room does not fill, asks again.
 */
export class Matchmaker {
  private readonly queues = new Map<string, TicketQueue<Waiter>>();
  private readonly waiters = new Map<string, Waiter>();
  private readonly alarm: Alarm;

  constructor(
    private readonly clock: Clock,
    private readonly ports: MatchmakerPorts,
  ) {
    this.alarm = new Alarm(clock, () => this.sweep());
  }

  /** Returns where the link's later events go. Throws a refusal. */
  attach(link: Link, request: Enqueue, grant: Grant = {}): LinkEvents {
    const { game, version, players, setup, secret, short } = request;
    const { maxWaiting = DEFAULT_MAX_WAITING } = this.ports;
    const id = grant.user === undefined ? `secret ${secret}` : `user ${grant.user}`;
    const earlier = this.waiters.get(id);
    if (earlier) this.replace(earlier, secret);
    if (this.waiters.size >= maxWaiting)
      throw new LockstepError('queue-full', `the relay is at its limit of ${maxWaiting} waiting players`);
    grant.admit?.();

    const nowMs = this.clock.now();
    const name = grant.queue === undefined ? ['named', request.queue] : ['granted', grant.queue];
    const queueKey = JSON.stringify([game, version, players, setup, name, grant.arrangement]);
    const sinceMs = nowMs - request.waitedMs;
    const waiter: Waiter = {
      id,
      queueKey,
      secret,
      link,
      grant,
      short,
      sinceMs,
      heardAtMs: nowMs,
      toldCount: 0,
    };
    const queue = this.queues.get(queueKey) ?? new TicketQueue(players);
    this.queues.set(queueKey, queue);
    this.waiters.set(id, waiter);
    queue.add(waiter);
    this.alarm.set(nowMs + SWEEP_MS);
    this.advance(queue);
    return { message: (frame) => this.receive(waiter, queue, frame), close: () => this.remove(waiter) };
  }

  /** The clients are not refused, so they ask again wherever the matchmaker comes back. */
  close(): void {
    for (const waiter of this.waiters.values()) this.drop(waiter);
  }

  private replace(earlier: Waiter, secret: string): void {
    // One client's two links may arrive out of order, so the earlier one here may be the one that it still uses.
    // A refusal would end its search; after a plain close it asks again.
    if (earlier.secret === secret) this.drop(earlier);
    else this.expel(earlier, 'replaced', 'this user has asked for a quick match from another program');
  }

  private receive(waiter: Waiter, queue: TicketQueue<Waiter>, frame: Uint8Array): void {
    if (this.waiters.get(waiter.id) !== waiter) return;
    if (tryUnpack(toMatchmaking, frame)?.kind !== 'ping') {
      this.expel(waiter, 'malformed', 'only a ping may follow an enqueue');
      return;
    }
    const nowMs = this.clock.now();
    const wasLive = isLive(waiter, nowMs);
    waiter.heardAtMs = nowMs;
    this.tell(waiter, waiter.toldCount);
    if (!wasLive) this.advance(queue);
  }

  private sweep(): void {
    const nowMs = this.clock.now();
    for (const waiter of this.waiters.values()) if (nowMs - waiter.heardAtMs > SILENCE_MS) this.drop(waiter);
    for (const queue of this.queues.values()) this.advance(queue);
    if (this.waiters.size > 0) this.alarm.set(nowMs + SWEEP_MS);
  }

  private advance(queue: TicketQueue<Waiter>): void {
    const nowMs = this.clock.now();
    for (let group = queue.nextGroup(nowMs); group; group = queue.nextGroup(nowMs)) this.pair(group);
    const live = queue.live(nowMs);
    for (const waiter of live) if (waiter.toldCount !== live.length) this.tell(waiter, live.length);
  }

  private tell(waiter: Waiter, count: number): void {
    waiter.toldCount = count;
    waiter.link.send(pack(fromMatchmaking, { kind: 'waiting', count }));
  }

  private pair(group: readonly Waiter[]): void {
    const room = quickMatchRoom(this.ports.random());
    this.ports.paired?.(room, group.length);
    for (const [seat, waiter] of group.entries()) {
      const { link, grant } = waiter;
      this.remove(waiter);
      const send = (token?: string): void => {
        const pairing: Pairing = { kind: 'paired', room, seat, present: group.length, token };
        link.send(pack(fromMatchmaking, pairing));
        link.close();
      };
      if (!grant.tokenFor) send();
      else grant.tokenFor(room, seat).then(send, (error) => refuse(link, 'bad-token', messageOf(error)));
    }
  }

  private drop(waiter: Waiter): void {
    this.remove(waiter);
    waiter.link.close();
  }

  private expel(waiter: Waiter, code: string, message: string): void {
    this.remove(waiter);
    refuse(waiter.link, code, message);
  }

  private remove(waiter: Waiter): void {
    if (this.waiters.get(waiter.id) !== waiter) return;
    const queue = this.queues.get(waiter.queueKey) as TicketQueue<Waiter>;
    this.waiters.delete(waiter.id);
    queue.remove(waiter);
    if (queue.isEmpty) this.queues.delete(waiter.queueKey);
    if (this.waiters.size === 0) this.alarm.clear();
    waiter.grant.done?.();
  }
}

import type { SourceHost } from '../lockstep/turn-source.ts';
import {
  type Hello,
  MAX_PENDING_REQUESTS,
  type RoomRequest,
  type ToPeer,
  type ToRoom,
} from '../protocol/messages.ts';

/** Of two such requests in a row, only the later matters. So a slider cannot fill the queue. */
const REPLACEABLE: readonly RoomRequest['kind'][] = [
  'pause',
  'resume',
  'speed',
  'profile',
  'listing',
  'start',
];

interface Pending {
  readonly number: number;
  readonly request: RoomRequest;
  /** When the peer had last heard from the room as it asked. It knew of no later change. */
  readonly informedAtMs: number;
  /** Called with whether the request took effect. */
  readonly settled?: (isDone: boolean) => void;
}

/**
 * Numbers a peer's requests to a room, and sends each on every new link until the room has answered it. The
 * room knows a repeat by its number. This also counts the chat heard, so that the room can send what was missed.
 */
export class RequestQueue {
  private pending: Pending[] = [];
  private lastNumber = 0;
  private sentThrough = 0;
  private heardThrough = 0;
  private heardAtMs = 0;
  /** The room has welcomed the present link. */
  isUp = false;
  /** Why nothing can be sent any more. */
  private closedBecause: string | undefined;

  constructor(
    private readonly send: (message: ToRoom) => void,
    private readonly host: Pick<SourceHost, 'chat' | 'requestFailed'>,
    private readonly now: () => number,
  ) {}

  /** For a hello. */
  get numbers(): Hello['numbers'] {
    const { sentThrough: request, heardThrough: chat } = this;
    return request + chat > 0 ? { request, chat } : undefined;
  }

  add(request: RoomRequest, settled?: Pending['settled']): void {
    const entry = { number: ++this.lastNumber, request, informedAtMs: this.heardAtMs, settled };
    if (REPLACEABLE.includes(request.kind) && this.pending.at(-1)?.request.kind === request.kind)
      this.pending.pop();
    if (this.closedBecause) this.settle(entry, this.closedBecause);
    else if (this.pending.length >= MAX_PENDING_REQUESTS)
      this.settle(entry, `${MAX_PENDING_REQUESTS} earlier calls are still waiting for the room`);
    else {
      this.pending.push(entry);
      if (this.isUp) this.transmit(entry, 0);
    }
  }

  lost(): void {
    this.isUp = false;
  }

  /** Give it every message from the room. */
  receive(message: ToPeer): void {
    this.heardAtMs = this.now();
    if (message.kind === 'welcome') {
      this.isUp = true;
      for (const entry of this.pending) this.transmit(entry, Math.floor(this.heardAtMs - entry.informedAtMs));
    } else if (message.kind === 'chat') {
      this.heardThrough = message.number;
      this.host.chat(message);
    } else if (message.kind === 'answer') {
      const index = this.pending.findIndex(({ number }) => number === message.number);
      if (index >= 0) this.settle(this.pending.splice(index, 1)[0], message.failure);
    }
  }

  /** Reports all later requests as failed, and the unanswered ones too, unless `isDone` vouches for them. */
  close(reason: string, isDone: (request: RoomRequest) => boolean = () => false): void {
    this.closedBecause ??= reason;
    for (const entry of this.pending.splice(0))
      this.settle(entry, isDone(entry.request) ? undefined : reason);
  }

  /** What went out on a working link reaches the room before the leave does. */
  leave(): void {
    this.close('this peer is no longer in the room', () => this.isUp);
  }

  private transmit({ number, request }: Pending, ageMs: number): void {
    this.sentThrough = Math.max(this.sentThrough, number);
    this.send({ kind: 'request', number, ageMs, request });
  }

  private settle({ request, settled }: Pending, failure: string | undefined): void {
    settled?.(failure === undefined);
    if (failure !== undefined) this.host.requestFailed(request, failure);
  }
}

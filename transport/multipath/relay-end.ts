import type { Link } from '../../engine/protocol/link.ts';
import { Alarm } from '../../engine/time/clock.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import type { OfferChannel, OfferedChannel } from './channel.ts';
import type { Answer, SocketMessage } from './messages.ts';
import { MultipathLink, type MultipathPorts } from './multipath-link.ts';

/** The socket is idle while the channel works. Proxies close an idle one, and the client must notice a dead one. */
const KEEP_ALIVE_MS = 2000;
/** From the end of one channel to the offer of the next. It doubles, unless the channel outlived the longest wait. */
const MIN_RETRY_MS = 2000;
const MAX_RETRY_MS = 60_000;

export type RelayEndPorts = Pick<MultipathPorts, 'message' | 'mayRead' | 'moved' | 'overdue'> & {
  readonly offerChannel: OfferChannel;
};

/** The relay's end of a multipath link. It makes the offers, so that no client decides how often one is made. */
export class RelayEnd {
  readonly link: MultipathLink;
  private readonly offerAlarm: Alarm;
  private readonly keepAliveAlarm: Alarm;
  private attempt = 0;
  /** Set from an offer until its answer. */
  private accept: ((answer: Answer) => void) | undefined;
  private offeredAtMs = 0;
  private retryMs = MIN_RETRY_MS;

  constructor(
    private readonly context: DatagramContext,
    socket: Link,
    private readonly ports: RelayEndPorts,
  ) {
    this.offerAlarm = new Alarm(context.clock, () => this.offer());
    this.keepAliveAlarm = new Alarm(context.clock, () => {
      this.link.signal({ kind: 'keepAlive' });
      this.keepAliveAlarm.set(context.clock.now() + KEEP_ALIVE_MS);
    });
    this.link = new MultipathLink(context, 'relay', socket, {
      ...ports,
      signal: (message) => this.takeSignal(message),
      channelClosed: () => this.retryLater(),
      stopped: () => {
        this.offerAlarm.clear();
        this.keepAliveAlarm.clear();
      },
    });
  }

  /** Call it once the client has been admitted, and only if the link is still open. */
  start(): void {
    const nowMs = this.context.clock.now();
    this.offerAlarm.set(nowMs);
    this.keepAliveAlarm.set(nowMs + KEEP_ALIVE_MS);
  }

  private offer(): void {
    const channel = this.link.newChannel();
    this.offeredAtMs = this.context.clock.now();
    channel.connect((events): OfferedChannel => {
      const offered = this.ports.offerChannel(events);
      this.accept = (answer) => offered.accept(answer) || channel.close();
      this.link.signal({ kind: 'offer', attempt: ++this.attempt, ...offered.offer });
      return offered;
    });
  }

  private takeSignal(message: SocketMessage): boolean {
    if (message.kind !== 'answer') return false;
    const { accept } = this;
    if (message.attempt === this.attempt) {
      this.accept = undefined;
      accept?.(message);
    }
    return true;
  }

  private retryLater(): void {
    const nowMs = this.context.clock.now();
    if (nowMs - this.offeredAtMs > MAX_RETRY_MS) this.retryMs = MIN_RETRY_MS;
    this.accept = undefined;
    this.offerAlarm.set(nowMs + this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, MAX_RETRY_MS);
  }
}

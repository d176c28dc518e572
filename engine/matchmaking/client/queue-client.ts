import type { LockstepError } from '../../../sim/errors.ts';
import { Connection } from '../../client/connection.ts';
import type { Dial } from '../../protocol/link.ts';
import type { Clock } from '../../time/clock.ts';
import { Driver } from '../../time/driver.ts';
import {
  type Enqueue,
  type FromMatchmaking,
  fromMatchmaking,
  type Pairing,
  PING_MS,
  type ToMatchmaking,
  toMatchmaking,
} from '../messages.ts';
import { explained } from './refusals.ts';

/** A load balancer goes on sending clients to a dead relay for a while, so one failure shows little. */
export const FIRST_LINK_TRIES = 16;

export interface QueuePorts {
  /** The first message of each link. */
  request(): Enqueue;
  waiting(count: number): void;
  /** The link broke, and another is being tried. */
  lost(): void;
  /** One of these two is called last. */
  paired(pairing: Pairing): void;
  failed(error: LockstepError): void;
}

/**
 * Waits in a queue, across broken links, and returns a function that leaves it. `hasWaitedBefore`: the address
 * is known to lead to a relay, so that is waited for as long as in a match.
 */
export function waitInQueue(
  dial: Dial,
  clock: Clock,
  hasWaitedBefore: boolean,
  ports: QueuePorts,
): () => void {
  let pingAtMs = 0;
  const driver = new Driver(clock, () => {
    const nowMs = clock.now();
    if (connection.isUp && nowMs >= pingAtMs) {
      pingAtMs = nowMs + PING_MS;
      connection.send({ kind: 'ping' });
    }
    return connection.tick(nowMs);
  });
  const stop = (): void => {
    connection.stop();
    driver.stop();
  };
  const connection: Connection<ToMatchmaking, FromMatchmaking> = new Connection(dial, {
    outgoing: toMatchmaking,
    incoming: fromMatchmaking,
    firstLinkTries: FIRST_LINK_TRIES,
    now: () => clock.now(),
    hello() {
      pingAtMs = clock.now() + PING_MS;
      return ports.request();
    },
    message(message) {
      if (message.kind === 'waiting') ports.waiting(message.count);
      else if (message.kind === 'paired') {
        stop();
        ports.paired(message);
      }
    },
    lost: ports.lost,
    fail(error) {
      stop();
      ports.failed(explained(error));
    },
    wake: driver.wake,
  });
  connection.wasUp = hasWaitedBefore;
  driver.wake();
  return stop;
}

import { RoomClient } from '../engine/client/room-client.ts';
import type { OpenSource } from '../engine/lockstep/turn-source.ts';
import type { Dial } from '../engine/protocol/link.ts';
import type { Clock } from '../engine/time/clock.ts';

/** A way to reach a match, such as `webSocket(url)` or `localRelay()`. Its members are not public. */
export interface Transport {
  /** @internal */
  readonly clock: Clock;
  /** @internal */
  readonly open: OpenSource;
  /** @internal Links to a relay's room list and queues. A peer-to-peer transport has none. */
  readonly dial?: Dial;
}

/** A transport to a room, wherever the links that `dial` makes lead. */
export function roomTransport(dial: Dial, clock: Clock): Transport {
  return { clock, dial, open: (request, host) => new RoomClient(dial, request, host, () => clock.now()) };
}

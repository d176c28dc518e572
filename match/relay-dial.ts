import type { Dial } from '../engine/protocol/link.ts';
import { LockstepError } from '../sim/errors.ts';
import type { Transport } from '../transport/transport.ts';

/** The way to a transport's relay, for `what`, which only a relay offers. */
export function relayDial(transport: Transport | undefined, what: string): Dial {
  if (transport?.dial) return transport.dial;
  throw new LockstepError(
    'bad-argument',
    `${what} needs a transport to a relay, such as webSocket(url) or localRelay()`,
  );
}

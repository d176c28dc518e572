import type { Dial } from '../../engine/protocol/link.ts';
import { toPeer } from '../../engine/protocol/messages.ts';
import { tryUnpack } from '../../engine/protocol/shape.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';

/** How long a guest goes on dialling a host that does not answer. */
const HOST_PATIENCE_MS = 10_000;
/** The refusals that a new host at the same address gives to a guest of the old one. */
const UNKNOWN_GUEST = ['no-room', 'wrong-secret'];

/**
 * Calls `fail` when a guest's host cannot be reached or has gone. A relay may come back with its rooms, but a
 * host's room dies with its program, so a guest gives up sooner than a relay's client does.
 */
export function watchHost(
  dial: Dial,
  { clock, defer }: DatagramContext,
  fail: (error: LockstepError) => void,
): Dial {
  let hasHeardHost = false;
  let diallingSinceMs: number | undefined;
  const hostLeft = (message: string): void => fail(new LockstepError('host-left', message));
  return (events) => {
    const isRedial = hasHeardHost;
    let isAnswered = false;
    if (isRedial) diallingSinceMs ??= clock.now();
    if (clock.now() - (diallingSinceMs ?? clock.now()) > HOST_PATIENCE_MS) {
      defer(() => hostLeft('the host no longer answers'));
      return { send() {}, close() {} };
    }
    return dial({
      open: () => events.open(),
      message(frame) {
        const answer = isRedial && !isAnswered ? tryUnpack(toPeer, frame) : undefined;
        isAnswered = true;
        hasHeardHost = true;
        diallingSinceMs = undefined;
        if (answer?.kind === 'refusal' && UNKNOWN_GUEST.includes(answer.code)) hostLeft('the host has gone');
        else events.message(frame);
      },
      close(reason, cause) {
        if (!hasHeardHost) fail(new LockstepError('unreachable', `cannot reach the host: ${reason}`));
        else if (!isAnswered && cause === 'no-listener') hostLeft('the host has gone');
        else events.close(reason);
      },
    });
  };
}

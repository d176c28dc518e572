import { setImmediate as nextPass } from 'node:timers/promises';
import type { JoinAttempt } from '../rooms/join-attempt.ts';

/** Letting a spectator into a large room takes about a millisecond, and a player's input has few to spare. */
const PER_PASS = 4;

/** One who is reconnecting does not queue, because its hello is refused once it has waited too long. */
export const isNewSpectator = (hello: JoinAttempt['hello']): boolean =>
  hello.kind === 'hello' && Boolean(hello.spectator) && hello.claim !== 'again';

/**
 * Lets spectators in a few to each pass of the event loop. A crowd's hellos arrive together, and the players' input
 * would otherwise wait behind all of them. The relay's limit on connections bounds the queue.
 */
export class SpectatorQueue {
  private readonly waiting: (() => void)[] = [];

  /** Resolves when it is the caller's turn. */
  wait(): Promise<void> {
    return new Promise((resolve) => {
      if (this.waiting.push(resolve) === 1) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    while (this.waiting.length > 0) {
      await nextPass();
      for (const admit of this.waiting.splice(0, PER_PASS)) admit();
    }
  }
}

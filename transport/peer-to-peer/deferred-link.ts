import type { Dial, Link } from '../../engine/protocol/link.ts';

/** A link that passes everything on to whichever link `current` returns. */
export function forwardTo(current: () => Link | undefined, onClose?: () => void): Link {
  return {
    send: (bytes, bulk) => current()?.send(bytes, bulk),
    close() {
      onClose?.();
      current()?.close();
    },
    get traffic() {
      return current()?.traffic;
    },
  };
}

/** Dials once `find` has said how. If `find` rejects, the link closes with that error's message. */
export function dialLater(find: () => Promise<Dial>): Dial {
  return (events) => {
    let link: Link | undefined;
    let isWanted = true;
    find().then(
      (dial) => {
        if (isWanted) link = dial(events);
      },
      (error: Error) => isWanted && events.close(error.message),
    );
    return forwardTo(
      () => link,
      () => {
        isWanted = false;
      },
    );
  };
}

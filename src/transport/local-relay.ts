import { systemClock } from '#platform';
import type { Dial, Link, LinkEvents } from '../engine/link.ts';
import type { RoomReferee } from '../engine/room/ports.ts';
import type { Hello } from '../engine/wire.ts';
import { Switchboard } from './switchboard.ts';
import { roomTransport, type Transport } from './transport.ts';

/** What `referee(game)` returns, for a relay or a hosting player to run. Its members are not public. */
export interface Referee {
  /** @internal */
  forRoom(hello: Pick<Hello, 'room' | 'game' | 'version' | 'turnMs' | 'commands'>): RoomReferee;
}

/** Links within one program. `defer` keeps each end from running inside the other's call. */
export function dialMemory(
  accept: (link: Link) => LinkEvents,
  defer: (job: () => void) => void = queueMicrotask,
): Dial {
  return (near) => {
    const isOpen = { near: true, far: true };
    const end = (own: 'near' | 'far', other: 'near' | 'far', events: () => LinkEvents): Link => ({
      send(bytes) {
        if (isOpen[own]) defer(() => isOpen[other] && events().message(bytes));
      },
      close() {
        if (isOpen[own]) defer(() => isOpen[other] && events().close('the other end closed'));
        isOpen[own] = false;
      },
    });
    const far = accept(end('far', 'near', () => near));
    defer(() => isOpen.near && near.open());
    return end('near', 'far', () => far);
  };
}

/** A relay inside this program: peers that share it play together, with no server. */
export function localRelay({ referee }: { referee?: Referee } = {}): Transport {
  const switchboard = new Switchboard(systemClock, (hello) => ({ referee: referee?.forRoom(hello) }));
  return roomTransport(
    dialMemory((link) => switchboard.accept(link)),
    systemClock,
  );
}

// A room in a player's own program, and what its guests make of losing it.

import type { JoinRequest } from '../../engine/lockstep/turn-source.ts';
import type { Dial, Link, LinkEvents } from '../../engine/protocol/link.ts';
import { toPeer } from '../../engine/protocol/messages.ts';
import { pack, tryUnpack } from '../../engine/protocol/shape.ts';
import type { Referee } from '../../engine/room/referee/referee.ts';
import { RoomRegistry } from '../../engine/room/registry.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { keepBackup, RoomMigration } from '../hosting/room-migration.ts';
import { dialMemory } from '../relay/local-relay.ts';
import { roomTransport, type Transport } from '../transport.ts';

/** How a link's `close` reason ends when the host is known to be gone, and not just silent. */
export const NO_HOST = 'nobody hosts there';
/** How long a guest goes on calling a silent host. */
const HOST_PATIENCE_MS = 10_000;
const LINGER_POLL_MS = 50;
/** What a later host at the same address says to an earlier one's guest. */
const UNKNOWN_GUEST = ['no-room', 'wrong-secret'];

/** A room that this program would run, should it turn out to be the host. */
export interface LocalHost {
  /** Only a newcomer who can create the room may become its host, or a player who returns to a mesh. */
  readonly mayHost: boolean;
  accept(link: Link): LinkEvents;
  /** The host's own way in. */
  readonly dial: Dial;
}

/** Where players meet. Its `dial` leads to the host, or makes this program the host. */
export interface Rendezvous {
  readonly dial: Dial;
  close(): void;
}
export type OpenRendezvous = (
  localHost: LocalHost,
  request: JoinRequest,
  fail: (error: LockstepError) => void,
) => Rendezvous;

/** Stands for whichever link is the present one. */
export function forwardTo(present: () => Link | undefined, closed?: () => void): Link {
  return {
    send: (bytes, bulk) => present()?.send(bytes, bulk),
    close() {
      closed?.();
      present()?.close();
    },
    get traffic() {
      return present()?.traffic;
    },
  };
}

/** A link whose way is found first. A rejection closes it, with that message. */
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

const refusal = (code: string, message: string): Uint8Array =>
  pack(toPeer, { kind: 'refusal', code, message });
const hostLeft = (message: string): Uint8Array => refusal('host-left', message);

/** A relay may come back with its rooms, but a host cannot: so a guest gives up sooner, and says why. */
function watchHost(dial: Dial, { clock, defer }: DatagramContext): Dial {
  let wasUp = false;
  let callingSinceMs: number | undefined;
  return (events) => {
    const isReturn = wasUp;
    let isFirst = true;
    if (isReturn) callingSinceMs ??= clock.now();
    if (clock.now() - (callingSinceMs ?? clock.now()) > HOST_PATIENCE_MS) {
      defer(() => events.message(hostLeft('the host no longer answers')));
      return { send() {}, close() {} };
    }
    return dial({
      open: () => events.open(),
      message(frame) {
        const first = isFirst && isReturn ? tryUnpack(toPeer, frame) : undefined;
        const isUnknown = first?.kind === 'refusal' && UNKNOWN_GUEST.includes(first.code);
        isFirst = false;
        wasUp = true;
        callingSinceMs = undefined;
        events.message(isUnknown ? hostLeft('the host has gone') : frame);
      },
      close(reason) {
        if (!wasUp) events.message(refusal('unreachable', `cannot reach the host: ${reason}`));
        else if (isFirst && reason.endsWith(NO_HOST)) events.message(hostLeft('the host has gone'));
        else events.close(reason);
      },
    });
  };
}

/** Who orders the turns: the host's room, or with `mesh` the peers, who use that room only to meet. */
export interface Hosting {
  readonly referee?: Referee;
  readonly mesh?: {
    transport(dial: Dial): Transport;
    /** All that the other peers are told of a seat's secret. */
    secretHash(secret: string): string;
  };
}

export function hostingTransport(
  context: DatagramContext,
  openRendezvous: OpenRendezvous,
  hosting: Hosting = {},
): Transport {
  const { clock, defer } = context;
  const { referee, mesh } = hosting;
  return {
    clock,
    open(request, peer) {
      const { room, claim, players, saved, lobby } = request.hello;
      const registry = new RoomRegistry(clock, (hello) => {
        if (hello.room === room) return { referee: referee?.forRoom(hello), secretHash: mesh?.secretHash };
        throw new LockstepError('no-room', `the host has no room ${JSON.stringify(hello.room)}`);
      });
      const migration =
        mesh && new RoomMigration(registry, clock, request.hello, { secretHash: mesh.secretHash });
      const accept = (link: Link): LinkEvents => (migration ?? registry).accept(link);
      const mayHost = claim === 'new' ? players !== undefined || saved !== undefined || lobby : !!migration;
      const rendezvous = openRendezvous(
        { mayHost, accept, dial: dialMemory(accept, defer) },
        request,
        (error) => peer.fail(error),
      );
      const transport =
        mesh?.transport(keepBackup(rendezvous.dial, () => peer.matchStart)) ??
        roomTransport(watchHost(rendezvous.dial, context), clock);
      const source = transport.open(request, peer);
      const leave = source.leave.bind(source);
      const shut = (): void => {
        const reason = peer.ending?.reason;
        // A match that ran its course stays open until the guests, who may be behind, have finished it too.
        if (reason !== 'left' && reason !== 'error' && registry.rooms.size > 0) {
          clock.after(LINGER_POLL_MS, shut);
          return;
        }
        registry.close('host-left', mesh ? undefined : 'the host left');
        rendezvous.close();
      };
      source.leave = () => {
        leave();
        defer(shut);
      };
      return source;
    },
  };
}

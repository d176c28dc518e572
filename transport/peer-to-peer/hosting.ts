// Transports in which one player's program does a relay's work: it runs the room, or a mesh's signalling.
import { RoomClient } from '../../engine/client/room-client.ts';
import type { Ending } from '../../engine/lockstep/ending.ts';
import type { JoinRequest, SourceHost } from '../../engine/lockstep/turn-source.ts';
import type { Dial, Link, LinkEvents, PeerConnector, Signalling } from '../../engine/protocol/link.ts';
import type { Referee } from '../../engine/room/referee/referee.ts';
import { RoomRegistry } from '../../engine/room/registry.ts';
import { LockstepError } from '../../sim/errors.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { dialMemory } from '../relay/local-relay.ts';
import { SignallingService } from '../signalling/service/signalling-service.ts';
import type { Transport } from '../transport.ts';
import { watchHost } from './host-watch.ts';
import { meshTransport } from './mesh-transport.ts';

const LINGER_POLL_MS = 50;

/** What this program serves if it turns out to be the host. */
export interface LocalHost {
  /** True for a newcomer who can create the room, and for a player who returns to a mesh. */
  readonly mayHost: boolean;
  accept(link: Link): LinkEvents;
  /** Connects the hosting player to its own room, in memory. */
  readonly dial: Dial;
}

/** How players find their host. Its `dial` leads to the host, or makes this program the host. */
export interface Rendezvous {
  readonly dial: Dial;
  close(): void;
}
export type OpenRendezvous = (
  localHost: LocalHost,
  request: JoinRequest,
  fail: (error: LockstepError) => void,
) => Rendezvous;

export interface HostingOptions {
  readonly referee?: Referee;
  /** With this the players form a mesh, and the host only does their signalling. */
  readonly meshConnector?: (signalling: Signalling) => PeerConnector;
}

/** A room's client whose program may also be running the room, and must shut it down after leaving. */
class HostedRoomClient extends RoomClient {
  constructor(
    dial: Dial,
    request: JoinRequest,
    host: SourceHost,
    now: () => number,
    private readonly onLeave: () => void,
  ) {
    super(dial, request, host, now);
  }

  override leave(ending: Ending): void {
    super.leave(ending);
    // The room ends with its host's match, so nobody is left to chat with.
    this.hangUp();
    this.onLeave();
  }
}

export function hostingTransport(
  context: DatagramContext,
  openRendezvous: OpenRendezvous,
  { referee, meshConnector }: HostingOptions = {},
): Transport {
  const { clock, defer } = context;
  return {
    clock,
    open(request, peer) {
      const { room, claim, players, saved, lobby } = request.hello;
      const registry = new RoomRegistry(clock, (hello) => {
        if (hello.room === room) return { referee: referee?.forRoom(hello) };
        throw new LockstepError('no-room', `the host has no room ${JSON.stringify(hello.room)}`);
      });
      const service = new SignallingService(clock, registry, room);
      const accept = (link: Link): LinkEvents => service.accept(link);
      const fail = (error: LockstepError): void => peer.fail(error);
      const canCreate = players !== undefined || saved !== undefined || lobby;
      const mayHost = claim === 'new' ? canCreate : meshConnector !== undefined;
      const rendezvous = openRendezvous({ mayHost, accept, dial: dialMemory(accept, defer) }, request, fail);
      const shutDown = (): void => {
        const reason = peer.ending?.reason;
        // After a match that ran its course the host stays, since its guests may not have played the last turns.
        if (reason !== 'left' && reason !== 'error' && registry.rooms.size + service.groups.size > 0) {
          clock.after(LINGER_POLL_MS, shutDown);
          return;
        }
        registry.close('host-left', 'the host left');
        service.close();
        rendezvous.close();
      };
      const onLeave = (): void => defer(shutDown);
      if (meshConnector)
        return meshTransport(rendezvous.dial, meshConnector, clock, onLeave).open(request, peer);
      const dial = watchHost(rendezvous.dial, context, fail);
      return new HostedRoomClient(dial, request, peer, () => clock.now(), onLeave);
    },
  };
}

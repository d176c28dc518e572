import type { Link, LinkEvents } from '../../../engine/protocol/link.ts';
import { readHello } from '../../../engine/protocol/messages.ts';
import { refuse } from '../../../engine/room/member.ts';
import { DEFAULT_ROOM_LIMITS } from '../../../engine/room/ports.ts';
import type { RoomRegistry } from '../../../engine/room/registry.ts';
import type { Clock } from '../../../engine/time/clock.ts';
import { LockstepError } from '../../../sim/errors.ts';
import { readRegister } from '../messages.ts';
import { SignallingGroup, topologyMismatch } from './signalling-group.ts';

/**
 * Signalling groups by name, beside the rooms of a registry, for a UDP address or the virtual network. The
 * WebSocket relay keeps its groups with its rooms instead, where tokens, limits and leases apply to both.
 */
export class SignallingService {
  readonly groups = new Map<string, SignallingGroup>();

  constructor(
    private readonly clock: Clock,
    private readonly registry: RoomRegistry,
    /** If set, registrations for any other room are refused. A hosting player sets it to its own room. */
    private readonly onlyRoom?: string,
  ) {}

  /** Takes a new link, whose first message says whether it is for a group or for a room. */
  accept(link: Link): LinkEvents {
    let attached: LinkEvents | undefined;
    return {
      message: (frame) => {
        if (attached) attached.message(frame);
        else attached = this.route(link, frame);
      },
      close: (reason) => attached?.close(reason),
    };
  }

  /** The peers are not refused, so they register again wherever the service comes back. */
  close(): void {
    for (const group of this.groups.values()) group.close('host-left');
  }

  private route(link: Link, frame: Uint8Array): LinkEvents {
    const { groups, registry, onlyRoom } = this;
    try {
      const request = readRegister(frame);
      const { room } = request ?? readHello(frame);
      const held = groups.get(room);
      if (!request) {
        if (held) throw topologyMismatch(held.topology);
        const events = registry.accept(link);
        events.message(frame);
        return events;
      }
      if ((onlyRoom ?? room) !== room)
        throw new LockstepError('no-room', `the host has no room ${JSON.stringify(room)}`);
      if (registry.rooms.has(room)) throw topologyMismatch('relay');
      const group =
        held ?? new SignallingGroup(request, this.clock, DEFAULT_ROOM_LIMITS, () => groups.delete(room));
      groups.set(room, group);
      return group.attach(link, request);
    } catch (error) {
      if (!(error instanceof LockstepError)) throw error;
      refuse(link, error.code, error.message);
      return { message() {}, close() {} };
    }
  }
}

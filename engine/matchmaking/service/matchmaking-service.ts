import { LockstepError } from '../../../sim/errors.ts';
import type { Link, LinkEvents } from '../../protocol/link.ts';
import { refuse } from '../../room/member.ts';
import type { RoomPorts } from '../../room/ports.ts';
import type { Clock } from '../../time/clock.ts';
import { readMatchmaking } from '../messages.ts';
import { serveList } from './list-session.ts';
import { Matchmaker, type MatchmakerPorts } from './matchmaker.ts';
import { isQuickMatchRoom } from './quick-match-rooms.ts';
import { RoomList } from './room-list.ts';

/** What a host gives each of its rooms, so that the room can be listed or hold a quick match. */
export function matchmakingPorts(room: string, list: RoomList): Pick<RoomPorts, 'list' | 'isQuickMatch'> {
  return {
    isQuickMatch: isQuickMatchRoom(room),
    list: (entry) => list.set(room, entry && { room, ...entry }),
  };
}

/** The room list and the queues of a host that has no tokens and no store, such as a page. */
export class MatchmakingService {
  readonly list = new RoomList();
  private readonly matchmaker: Matchmaker;

  constructor(
    private readonly clock: Clock,
    random: MatchmakerPorts['random'],
  ) {
    this.matchmaker = new Matchmaker(clock, { random });
  }

  /** Takes a new link. If its first message is for neither the list nor a queue, `otherwise` gets the link. */
  accept(link: Link, otherwise: { accept(link: Link): LinkEvents }): LinkEvents {
    let attached: LinkEvents | undefined;
    return {
      message: (frame) => {
        if (!attached) {
          attached = this.serve(link, frame);
          if (attached) return;
          attached = otherwise.accept(link);
        }
        attached.message(frame);
      },
      close: (reason) => attached?.close(reason),
    };
  }

  private serve(link: Link, frame: Uint8Array): LinkEvents | undefined {
    try {
      const request = readMatchmaking(frame);
      if (request?.kind === 'list')
        return serveList(link, request, this.clock, (query) => this.list.page(query));
      return request && this.matchmaker.attach(link, request);
    } catch (error) {
      if (!(error instanceof LockstepError)) throw error;
      refuse(link, error.code, error.message);
      return { message() {}, close() {} };
    }
  }
}

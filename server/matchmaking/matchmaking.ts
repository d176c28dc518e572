import type { Enqueue, ListQuery } from '../../engine/matchmaking/messages.ts';
import { serveList } from '../../engine/matchmaking/service/list-session.ts';
import { mergedPage, type RoomList } from '../../engine/matchmaking/service/room-list.ts';
import type { ListedRoom } from '../../engine/protocol/listing.ts';
import { tokenExpired } from '../connections/tokens.ts';
import type { Context } from '../context.ts';
import type { ClientLink } from '../rooms/join-attempt.ts';
import { type PipeTo, routeToOwner } from '../rooms/routing.ts';
import type { SharedRoomList, Store } from '../stores/store.ts';
import type { TokenGrant } from './grants.ts';
import { Queues } from './queues.ts';

/** A client that has asked for the room list or a quick match, and whose token allows it. */
export interface MatchmakingAttempt {
  readonly request: ListQuery | Enqueue;
  readonly link: ClientLink;
  readonly address: string;
  /** Absent on a relay without tokens. */
  readonly grant?: TokenGrant;
}

/** A relay's room list and queues. */
export class Matchmaking {
  private readonly queues: Queues;
  private readonly shared: SharedRoomList | undefined;

  /** `random` is for a simulation, whose rooms must have the same names on each run. */
  constructor(
    store: Store,
    private readonly list: RoomList,
    private readonly context: Context,
    random?: () => Uint32Array,
  ) {
    this.queues = new Queues(store, context, random);
    this.shared = store.shareRoomList?.(list);
  }

  /** Throws a refusal. */
  async admit({ request, ...attempt }: MatchmakingAttempt, pipeTo: PipeTo | undefined): Promise<void> {
    const { link, grant } = attempt;
    const { context } = this;
    if (request.kind === 'list')
      link.listen(serveList(link, request, context.clock, (query) => this.page(query, grant)));
    else {
      const place = () => this.queues.place({ ...attempt, request });
      await routeToOwner({ place, sinceMs: context.clock.now() }, pipeTo, context);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.queues.close(), this.shared?.close()]);
  }

  private async page(query: ListQuery, grant: TokenGrant | undefined): Promise<ListedRoom[]> {
    if (grant && grant.expiresAtMs <= Date.now()) throw tokenExpired();
    const others = (await this.shared?.others()) ?? [];
    this.context.metrics.counts.listPages++;
    return mergedPage([this.list, ...others], query);
  }
}

import type { ListedRoom } from '../../protocol/listing.ts';
import type { ListQuery } from '../messages.ts';

type Filter = (entry: ListedRoom) => boolean;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

function filterOf({ version, started, freeSeats, where }: ListQuery): Filter {
  const wanted = Object.entries(isRecord(where) ? where : {});
  return (room) =>
    room.version === (version ?? room.version) &&
    room.started === (started ?? room.started) &&
    room.freeSeats >= freeSeats &&
    wanted.every(([key, value]) => isRecord(room.data) && room.data[key] === value);
}

/** The index of the first entry whose name sorts after this one. */
function indexAfter(sorted: readonly ListedRoom[], room: string): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (sorted[middle].room <= room) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One relay's listed rooms. Pages go by name, so a room that comes or goes moves no other to another page. */
export class RoomList {
  readonly entries = new Map<string, ListedRoom>();
  onChange: ((room: string) => void) | undefined;
  private readonly sortedByGame = new Map<string, ListedRoom[]>();

  /** Without an entry, the room leaves the list. */
  set(room: string, entry: ListedRoom | undefined): void {
    const earlier = this.entries.get(room);
    if (JSON.stringify(earlier) === JSON.stringify(entry)) return;
    if (earlier) this.remove(earlier);
    if (entry) this.add(entry);
    this.onChange?.(room);
  }

  page(query: ListQuery): ListedRoom[] {
    const sorted = this.sortedByGame.get(query.game) ?? [];
    const fits = filterOf(query);
    const page: ListedRoom[] = [];
    let index = query.after === undefined ? 0 : indexAfter(sorted, query.after);
    for (; index < sorted.length && page.length < query.limit; index++)
      if (fits(sorted[index])) page.push(sorted[index]);
    return page;
  }

  private add(entry: ListedRoom): void {
    const sorted = this.sortedByGame.get(entry.game) ?? [];
    sorted.splice(indexAfter(sorted, entry.room), 0, entry);
    this.sortedByGame.set(entry.game, sorted);
    this.entries.set(entry.room, entry);
  }

  private remove({ room, game }: ListedRoom): void {
    const sorted = this.sortedByGame.get(game) as ListedRoom[];
    sorted.splice(indexAfter(sorted, room) - 1, 1);
    if (sorted.length === 0) this.sortedByGame.delete(game);
    this.entries.delete(room);
  }
}

/** A page of several relays' lists. A room that has just moved may be in two, and then the earlier list holds. */
export function mergedPage(lists: readonly RoomList[], query: ListQuery): ListedRoom[] {
  const byName = new Map<string, ListedRoom>();
  for (const entry of lists.flatMap((list) => list.page(query)))
    if (!byName.has(entry.room)) byName.set(entry.room, entry);
  return [...byName.values()].sort((a, b) => (a.room < b.room ? -1 : 1)).slice(0, query.limit);
}

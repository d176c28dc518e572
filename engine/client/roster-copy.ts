import { type RosterEntry, rosterChangesShape, type ServerMessage } from '../protocol/messages.ts';
import { unpack } from '../protocol/shape.ts';

/** What a client knows of its room's roster. */
export interface RosterCopy {
  readonly version: number;
  readonly self: number;
  readonly owner: number;
  /** The checksum of the room's setup payload, once it has one. */
  readonly payload?: number;
  readonly round?: number;
  /** The listed members and this peer, in the order of their ids. */
  readonly members: readonly RosterEntry[];
  /** How many spectators the room does not list. */
  readonly crowd: number;
}

export const EMPTY_ROSTER: RosterCopy = { version: 0, self: 0, owner: 0, members: [], crowd: 0 };

export function updatedRoster(
  before: RosterCopy,
  message: ServerMessage<'rosterChanges' | 'crowd'>,
): RosterCopy {
  if (message.kind === 'crowd') return { ...before, crowd: message.count };
  const { self, round, own } = message;
  const { isWhole, version, owner, payload, gone, entries, flags } = unpack(
    rosterChangesShape,
    message.changes,
  );
  const { members: earlier, crowd } = isWhole ? EMPTY_ROSTER : before;
  const byId = new Map(earlier.map((entry) => [entry.id, entry]));
  for (const id of gone) byId.delete(id);
  for (const entry of own ? [...entries, own] : entries) byId.set(entry.id, entry);
  for (const change of flags) {
    const entry = byId.get(change.id);
    if (entry) byId.set(change.id, { ...entry, ...change });
  }
  const members = [...byId.values()].sort((a, b) => a.id - b.id);
  return { version, self, owner, payload, round, members, crowd };
}

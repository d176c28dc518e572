import { type RosterEntry, type ToPeer, toPeer } from '../protocol/messages.ts';
import { pack } from '../protocol/shape.ts';
import type { Member } from './member.ts';

/** A room's members, oldest first. It sends them the list whenever that changes. */
export class Roster {
  readonly members: Member[] = [];
  /** The checksum of the room's setup payload, once it has one. */
  payload: number | undefined;
  private changed = false;
  private ownerLeft = false;
  private sentAtMs = Number.NEGATIVE_INFINITY;

  /** The creator, and after them whichever player has been here longest. */
  get owner(): Member | undefined {
    return this.members.find((member, index) => member.isPlayer || (index === 0 && !this.ownerLeft));
  }

  get entries(): RosterEntry[] {
    return this.members
      .map(({ id, name, data, engine, link, ready }) => ({
        id,
        name,
        data,
        engine,
        ready,
        connected: !!link,
      }))
      .sort((a, b) => a.id - b.id);
  }

  get(id: number): Member | undefined {
    return this.members.find((member) => member.id === id);
  }

  remove(member: Member): void {
    if (member === this.members[0]) this.ownerLeft = true;
    this.members.splice(this.members.indexOf(member), 1);
  }

  touch(): void {
    this.changed = true;
  }

  /** Sends a message to every member that has been sent `start`. */
  announce(message: ToPeer): void {
    const packed = pack(toPeer, message);
    for (const member of this.members) if (member.cursor) member.link?.send(packed);
  }

  /**
   * Sending the list to everyone costs the square of the room's size, so a larger room gathers changes for
   * longer.
   */
  flush(nowMs: number, force = false): number {
    if (!this.changed) return Number.POSITIVE_INFINITY;
    const dueAtMs = this.sentAtMs + this.members.length;
    if (nowMs < dueAtMs && !force) return dueAtMs;
    this.changed = false;
    this.sentAtMs = nowMs;
    const { entries: members, payload } = this;
    const owner = this.owner?.id ?? 0;
    for (const member of this.members)
      member.send({ kind: 'roster', self: member.id, owner, payload, members });
    return Number.POSITIVE_INFINITY;
  }
}

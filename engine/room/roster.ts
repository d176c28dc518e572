import { type RosterEntry, type ToPeer, toPeer } from '../protocol/messages.ts';
import { pack } from '../protocol/shape.ts';
import { RateLimiter } from '../time/rate-limiter.ts';
import type { Member } from './member.ts';

/**
 * The list shares each member's link with its turns, and anyone can change it, even a spectator who only comes
 * and goes. So each member is sent no more of it than this. Changes that come faster are sent together.
 */
const BYTES_PER_MS = 64;
const BURST_MS = 4000;

/** A room's members, oldest first. It sends them the list whenever that changes. */
export class Roster {
  readonly members: Member[] = [];
  /** The checksum of the room's setup payload, once it has one. */
  payload: number | undefined;
  /** It rises with each change, for whoever else follows the list. */
  changes = 0;
  private readonly limiter = new RateLimiter(BURST_MS);
  private changed = false;
  private ownerLeft = false;
  private sentAtMs = Number.NEGATIVE_INFINITY;

  /** The creator, and after them whichever player has been here longest. */
  get owner(): Member | undefined {
    return this.members.find((member, index) => member.isPlayer || (index === 0 && !this.ownerLeft));
  }

  get entries(): RosterEntry[] {
    return this.members
      .map(({ id, user, name, data, engine, link, ready }) => ({
        id,
        user,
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
    this.changes++;
  }

  /** Sends a message to every member that has been sent `start`. */
  announce(message: ToPeer): void {
    const packed = pack(toPeer, message);
    for (const member of this.members) if (member.cursor) member.link?.send(packed);
  }

  /**
   * Sends the list if it has changed, or returns when it will. Sending it to everyone costs the square of the
   * room's size, so a larger room gathers changes for longer.
   */
  flush(nowMs: number): number {
    if (!this.changed) return Number.POSITIVE_INFINITY;
    const dueAtMs = Math.max(this.sentAtMs + this.members.length, this.limiter.paidAt);
    if (nowMs < dueAtMs) return dueAtMs;
    this.sendToAll(nowMs);
    return Number.POSITIVE_INFINITY;
  }

  /** For a member that needs the latest list now. The others get it too, unless that would pass their rate. */
  flushFor(member: Member, nowMs: number): void {
    if (!this.changed) return;
    if (this.limiter.paidAt <= nowMs) this.sendToAll(nowMs);
    else member.link?.send(this.listFor(member, this.entries));
  }

  private sendToAll(nowMs: number): void {
    const { entries } = this;
    this.changed = false;
    this.sentAtMs = nowMs;
    let bytesEach = 0;
    for (const member of this.members) {
      if (!member.link) continue;
      const list = this.listFor(member, entries);
      bytesEach = list.length;
      member.link.send(list);
    }
    this.limiter.spend(bytesEach / BYTES_PER_MS, nowMs);
  }

  private listFor({ id, round, revision }: Member, members: RosterEntry[]): Uint8Array {
    const owner = this.owner?.id ?? 0;
    const users =
      revision > 0 && members.some(({ user }) => user) ? members.map(({ user }) => user ?? '') : undefined;
    return pack(toPeer, { kind: 'roster', self: id, owner, payload: this.payload, members, round, users });
  }
}

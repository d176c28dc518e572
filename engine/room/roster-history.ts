import type { RosterChanges, RosterEntry } from '../protocol/messages.ts';
import type { Member } from './member.ts';

/** One peer id, and the versions of the roster in which its parts last changed. */
interface Slot {
  /** Absent while nobody has the id. */
  entry: RosterEntry | undefined;
  /** Whoever has the id, or had it last. */
  holder: Member;
  /** When the entry came, went, or changed in more than its flags. */
  profileAt: number;
  flagsAt: number;
  /** When the last person before `holder` stopped having the id; 0 if there was none. */
  earlierHolderLeftAt: number;
}

/** `data` is compared as an object, which a member keeps until it changes. */
export const hasSameProfile = (a: RosterEntry, b: RosterEntry): boolean =>
  a.name === b.name && a.data === b.data && a.engine === b.engine && a.user === b.user;

export const hasSameFlags = (a: RosterEntry, b: RosterEntry): boolean =>
  a.connected === b.connected && a.ready === b.ready;

/** Numbers the versions of a roster from 1, and tells what has changed since any of them. */
export class RosterHistory {
  private readonly slots = new Map<number, Slot>();
  private latest = 0;
  private isStale = true;

  constructor(private readonly listed: readonly Member[]) {}

  get version(): number {
    this.record();
    return this.latest;
  }

  /**
   * Makes a new version, even if no entry then differs. A client repeats its `ready` when a version lacks it, and
   * the room may have taken and voided one between two versions.
   */
  touch(): void {
    this.isStale = true;
  }

  changesAfter(version: number): Pick<RosterChanges, 'gone' | 'entries' | 'flags'> {
    this.record();
    const [gone, entries, flags]: [number[], RosterEntry[], RosterEntry[]] = [[], [], []];
    for (const [id, { entry, profileAt, flagsAt }] of this.slots) {
      if (entry && profileAt > version) entries.push(entry);
      else if (entry && flagsAt > version) flags.push(entry);
      else if (!entry && profileAt > version && version > 0) gone.push(id);
    }
    return { gone, entries, flags };
  }

  /** Whether this version of the roster gave the id to someone other than its present holder. */
  hasChangedHands(id: number, version: number): boolean {
    this.record();
    const slot = this.slots.get(id);
    return slot?.entry !== undefined && slot.earlierHolderLeftAt > version;
  }

  private record(): void {
    if (!this.isStale) return;
    this.isStale = false;
    const version = ++this.latest;
    const absent = new Map(this.slots);
    for (const holder of this.listed) {
      const { entry } = holder;
      const slot = this.slots.get(entry.id) ?? this.addSlot(holder);
      absent.delete(entry.id);
      // A spectator who reconnects is a new member with the same secret.
      if (slot.holder.secretHash !== holder.secretHash)
        slot.earlierHolderLeftAt = slot.entry ? version : slot.profileAt;
      if (!slot.entry || !hasSameProfile(slot.entry, entry)) slot.profileAt = version;
      else if (!hasSameFlags(slot.entry, entry)) slot.flagsAt = version;
      Object.assign(slot, { entry, holder });
    }
    for (const slot of absent.values())
      if (slot.entry) Object.assign(slot, { entry: undefined, profileAt: version });
  }

  private addSlot(holder: Member): Slot {
    const slot = { entry: undefined, holder, profileAt: 0, flagsAt: 0, earlierHolderLeftAt: 0 };
    this.slots.set(holder.id, slot);
    return slot;
  }
}

import { FIRST_IN_CROWD, type RosterEntry, type ToPeer, toPeer } from '../protocol/messages.ts';
import { pack } from '../protocol/shape.ts';
import type { Member, Notice } from './member.ts';
import { RosterHistory } from './roster-history.ts';
import { RosterSender } from './roster-sender.ts';

/** A room's members. The listed ones are told of each other, and of the crowd only how large it is. */
export class Roster {
  /** The checksum of the room's setup payload, once it has one. */
  payload: number | undefined;
  /** It rises with each change, for whoever else follows the list. */
  changes = 0;
  private readonly all: Member[] = [];
  private readonly allListed: Member[] = [];
  private readonly crowd = new Map<number, Member>();
  /** Everyone, oldest first. */
  readonly members: readonly Member[] = this.all;
  /** Everyone but the crowd, oldest first. Work that is done for each input or turn looks only at these. */
  readonly listed: readonly Member[] = this.allListed;
  readonly history = new RosterHistory(this.listed);
  readonly sender = new RosterSender(this, this.history);
  /** An id in the crowd is given only once, so that nothing meant for one spectator reaches the next. */
  nextCrowdId = FIRST_IN_CROWD;
  private ownerLeft = false;

  /** The creator, and after them whichever player has been here longest. */
  get owner(): Member | undefined {
    return this.listed.find((member, index) => member.isPlayer || (index === 0 && !this.ownerLeft));
  }

  get entries(): RosterEntry[] {
    return this.listed.map(({ entry }) => entry).sort((a, b) => a.id - b.id);
  }

  get crowdSize(): number {
    return this.crowd.size;
  }

  get(id: number): Member | undefined {
    return id >= FIRST_IN_CROWD ? this.crowd.get(id) : this.listed.find((member) => member.id === id);
  }

  add(member: Member): void {
    this.all.push(member);
    if (member.isInCrowd) {
      this.crowd.set(member.id, member);
      this.nextCrowdId = member.id + 1;
    } else this.allListed.push(member);
    this.touch(member);
  }

  remove(member: Member): void {
    if (member === this.listed[0]) this.ownerLeft = true;
    this.all.splice(this.all.indexOf(member), 1);
    if (member.isInCrowd) this.crowd.delete(member.id);
    else this.allListed.splice(this.allListed.indexOf(member), 1);
    this.touch(member);
  }

  /** Something has changed: in this member alone, if one is given. */
  touch(member?: Member): void {
    if (!member?.isInCrowd) this.history.touch();
    this.sender.changed();
    this.changes++;
  }

  /** Sends a message to every member that has been sent `start`. */
  announce(message: ToPeer): void {
    const packed = pack(toPeer, message);
    for (const member of this.members) if (member.cursor) member.link?.send(packed);
  }

  /** Likewise, for a message that replaces the last of its kind. Only those whom `isFor` accepts get it. */
  notify(notice: Notice, isFor: (member: Member) => boolean = () => true): void {
    const packed = pack(toPeer, notice);
    for (const member of this.members) if (member.cursor && isFor(member)) member.notify(notice.kind, packed);
  }
}

import type { DepartureReason } from '../../sim/game.ts';
import type { Link } from '../protocol/link.ts';
import type { Hello } from '../protocol/messages.ts';
import { REPLACED } from './admission.ts';
import { type Member, refuse } from './member.ts';
import type { Roster } from './roster.ts';

/** Which member of a room is on which link. A member has one link at most. */
export class MemberLinks {
  private readonly byLink = new Map<Link, Member>();

  constructor(
    private readonly roster: Roster,
    /** The member has lost its link. With a reason, it also leaves the match. */
    private readonly released: (member: Member, reason: DepartureReason | undefined) => void,
  ) {}

  get entries(): [Link, Member][] {
    return [...this.byLink];
  }

  memberOn(link: Link): Member | undefined {
    return this.byLink.get(link);
  }

  /** Closes the member's earlier link. Returns whether the hello is from a new incarnation. */
  connect(member: Member, link: Link, hello: Hello, nowMs: number): boolean {
    const isNewIncarnation = member.incarnation !== hello.incarnation;
    const earlier = this.unlink(member);
    if (earlier && isNewIncarnation) refuse(earlier, 'replaced', REPLACED);
    else earlier?.close();
    this.byLink.set(link, member);
    member.connect(link, hello, nowMs);
    return isNewIncarnation;
  }

  /** Takes a member's link away and returns it. With a reason, the member also leaves the match. */
  release(member: Member, reason: DepartureReason | undefined): Link | undefined {
    const link = this.unlink(member);
    this.released(member, reason);
    return link;
  }

  expel(member: Member, reason: DepartureReason, code: string, message: string): void {
    const link = this.release(member, reason);
    if (link) refuse(link, code, message);
  }

  /** For a room that closes. Without a message the link just closes, and the peer tries to come back. */
  closeLinkOf(member: Member, code: string, message: string | undefined): void {
    const link = this.unlink(member);
    if (link && message) refuse(link, code, message);
    else link?.close();
  }

  private unlink(member: Member): Link | undefined {
    const { link } = member;
    if (link) this.byLink.delete(link);
    member.link = undefined;
    member.cursor = undefined;
    this.roster.touch(member);
    return link;
  }
}

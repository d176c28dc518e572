import { readFromPeer } from '../../protocol/hot-messages.ts';
import type { Link } from '../../protocol/link.ts';
import type { ToRoom } from '../../protocol/messages.ts';
import { answerHeartbeat } from '../heartbeat.ts';
import { type Member, refuse } from '../member.ts';
import type { RequestRouter } from '../requests/request-router.ts';
import type { Roster } from '../roster.ts';
import type { SideRouter } from '../side-router.ts';

/** It closes after this much silence, and at the latest after `MAX_MS` and the spectators' delay. */
const SILENCE_MS = 60_000;
const MAX_MS = 600_000;

/**
 * Keeps the links that outlast a room: of peers that stay to chat after the result, and of delayed spectators who
 * are still playing the log that they have been sent. It admits nobody, so the room's name is free.
 */
export class PostMatch {
  deadlineMs: number;
  private heardAtMs: number;
  private readonly closesAtMs: number;

  constructor(
    private readonly byLink: Map<Link, Member>,
    private readonly parts: {
      readonly roster: Roster;
      readonly side: SideRouter;
      readonly requests: RequestRouter;
    },
    nowMs: number,
    spectatorDelayMs: number,
  ) {
    this.heardAtMs = this.deadlineMs = nowMs;
    this.closesAtMs = nowMs + MAX_MS + spectatorDelayMs;
  }

  keeps({ link }: Member): boolean {
    return link !== undefined && this.byLink.has(link);
  }

  receive(link: Link, frame: Uint8Array, nowMs: number): void {
    const member = this.byLink.get(link);
    if (!member) return;
    this.heardAtMs = nowMs;
    try {
      this.dispatch(member, readFromPeer(frame), nowMs);
    } catch {
      refuse(link, 'malformed', 'a message after the match made no sense');
      this.disconnect(link);
    }
  }

  disconnect(link: Link): void {
    const member = this.byLink.get(link);
    if (!member) return;
    this.byLink.delete(link);
    member.link = undefined;
    this.parts.roster.touch(member);
  }

  /** Call it after each input too. */
  tick(nowMs: number): void {
    const endsAtMs = Math.min(this.heardAtMs + SILENCE_MS, this.closesAtMs);
    if (nowMs >= endsAtMs) {
      for (const link of this.byLink.keys()) refuse(link, 'ended', 'the chat after the match has closed');
      this.byLink.clear();
    }
    const isOpen = this.byLink.size > 0;
    this.deadlineMs = isOpen
      ? Math.min(endsAtMs, this.parts.roster.sender.flush(nowMs))
      : Number.POSITIVE_INFINITY;
  }

  private dispatch(member: Member, message: ToRoom, nowMs: number): void {
    const link = member.link as Link;
    if (message.kind === 'request') this.parts.requests.receive(member, message, nowMs);
    else if (message.kind === 'side') this.parts.side.forward(member, message.peer, message.bytes, nowMs);
    else if (message.kind === 'bundle') answerHeartbeat(member, this.parts.roster, nowMs);
    else if (message.kind === 'leave') {
      link.close();
      this.disconnect(link);
    }
  }
}

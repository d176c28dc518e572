import { NO_TURNS } from '../protocol/hot-messages.ts';
import { HEARTBEAT_MS } from '../protocol/messages.ts';
import type { Member } from './member.ts';
import type { Roster } from './roster.ts';
import type { Session } from './session/session.ts';

/**
 * The room answers a client's heartbeats instead of timing its own, which saves a timer for each member.
 * The session may send something in the heartbeat's place.
 */
export function answerHeartbeat(member: Member, roster: Roster, nowMs: number, session?: Session): void {
  if (nowMs - member.stampedAtMs < HEARTBEAT_MS - 50) return;
  if (member.isInCrowd) roster.sender.update(member, nowMs);
  session?.flushTo(member, nowMs);
  if (nowMs - member.stampedAtMs >= 1) member.sendTurns(NO_TURNS, nowMs);
}

// Hands each message from a member to the part of its room that deals with it.
import { malformed } from '../../sim/bytes.ts';
import { KEEPER, REFEREE, ROOM, type ToRoom } from '../protocol/messages.ts';
import { answerHeartbeat } from './heartbeat.ts';
import type { Lobby } from './lobby.ts';
import type { Member } from './member.ts';
import type { MemberLinks } from './member-links.ts';
import type { RoomReferee } from './ports.ts';
import type { RequestRouter } from './requests/request-router.ts';
import type { Roster } from './roster.ts';
import type { Session } from './session/session.ts';
import type { SideRouter } from './side-router.ts';

export interface Recipients {
  readonly roster: Roster;
  readonly links: MemberLinks;
  readonly lobby: Lobby;
  readonly side: SideRouter;
  readonly requests: RequestRouter;
  readonly referee: RoomReferee | undefined;
}

/** `session` is absent before the start. */
export function dispatch(
  { roster, links, lobby, side, requests, referee }: Recipients,
  session: Session | undefined,
  member: Member,
  message: ToRoom,
  nowMs: number,
): void {
  switch (message.kind) {
    case 'hello':
      throw malformed('a second hello');
    case 'bundle':
      member.noteBundle(message.elapsedMs, nowMs);
      session?.receive(member, message, nowMs);
      answerHeartbeat(member, roster, nowMs, session);
      break;
    case 'side':
      if (message.peer === ROOM) lobby.transfers.receive(member.id, message.bytes);
      else if (message.peer === KEEPER) session?.keeper?.receive?.(member, message.bytes);
      else if (message.peer !== REFEREE) side.forward(member, message.peer, message.bytes, nowMs);
      else if (session) referee?.side(member.id, message.bytes);
      break;
    case 'multicast':
      side.multicast(member, message.to, message.bytes, nowMs);
      break;
    case 'delay':
      member.delayMs = message.ms;
      break;
    case 'leave':
      links.release(member, 'left')?.close();
      break;
    case 'linger':
      session?.players.linger(member);
      break;
    case 'ready':
      if (!session) lobby.setReady(member, message);
      break;
    case 'request':
    case 'pause':
    case 'resume':
    case 'speed':
    case 'profile':
    case 'revise':
    case 'kick':
    case 'start':
      requests.receive(member, message, nowMs);
      break;
    default:
      session?.receive(member, message, nowMs);
  }
}

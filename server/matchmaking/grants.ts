// What a token allows in the room list and the queues, where it names no room.
import { type JWTPayload, SignJWT } from 'jose';
import type { Enqueue, ListQuery } from '../../engine/matchmaking/messages.ts';
import type { Grant } from '../../engine/matchmaking/service/matchmaker.ts';
import { MAX_TOKEN_LENGTH } from '../../engine/protocol/messages.ts';
import { MAX_NAME_LENGTH } from '../../sim/game.ts';
import { arrangementOf, badToken, userOf } from '../connections/credentials.ts';
import { claimsOf, type TokenPolicy, tokenExpired } from '../connections/tokens.ts';

/** Leaves space for the claims `room` and `seat` in the token that the room gets. */
const MAX_QUEUE_TOKEN_LENGTH = MAX_TOKEN_LENGTH - 128;
/** A token may expire while its holder waits, and the holder must still be able to join. */
const JOIN_SECONDS = 60;

export interface TokenGrant extends Grant {
  readonly expiresAtMs: number;
}

/** The room's token keeps every claim but the grants, so that its later expiry prolongs none of those. */
function roomToken(claims: JWTPayload, room: string, seat: number, { key }: TokenPolicy): Promise<string> {
  const { queue, list, ...passedOn } = claims;
  const exp = Math.max(claims.exp as number, Math.ceil(Date.now() / 1000) + JOIN_SECONDS);
  return new SignJWT({ ...passedOn, room, seat, exp }).setProtectedHeader({ alg: 'HS256' }).sign(key);
}

/** Throws unless the request's token allows it. */
export async function checkGrant(request: ListQuery | Enqueue, policy: TokenPolicy): Promise<TokenGrant> {
  const { claims, expired } = await claimsOf(request.token, policy, []);
  const { queue, list, role = 'player', sub } = claims;
  const expiresAtMs = (claims.exp as number) * 1000;
  if (expired) throw tokenExpired();
  if (request.kind === 'list') {
    if (list !== true) throw badToken('does not grant the room list; it needs the claim list: true');
    return { expiresAtMs };
  }
  if (queue !== true && !(typeof queue === 'string' && queue.length <= MAX_NAME_LENGTH))
    throw badToken(
      `does not grant a quick match; its claim queue must be true, or a name of at most ${MAX_NAME_LENGTH} characters`,
    );
  if (role !== 'player') throw badToken(`is for the role ${JSON.stringify(role)}`);
  if ((request.token as string).length > MAX_QUEUE_TOKEN_LENGTH)
    throw badToken(`is over the ${MAX_QUEUE_TOKEN_LENGTH} characters that a quick match allows`);
  return {
    expiresAtMs,
    queue: queue === true ? undefined : queue,
    user: userOf(sub, policy),
    arrangement: arrangementOf(request, claims),
    tokenFor: (room, seat) => roomToken(claims, room, seat, policy),
  };
}

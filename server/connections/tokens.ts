import { createSecretKey, type KeyObject } from 'node:crypto';
import { errors, type JWTPayload, jwtVerify } from 'jose';
import type { Hello } from '../../engine/protocol/messages.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import { MAX_PLAYERS } from '../../sim/game.ts';
import type { Register } from '../../transport/signalling/messages.ts';
import { badToken, type UserPolicy, withCredentials } from './credentials.ts';

/** RFC 7518 asks for a key as long as the hash. */
const MIN_SECRET_BYTES = 32;
/** The clock of the server that mints tokens may be this far ahead of the relay's. */
const NOT_BEFORE_LEEWAY_SECONDS = 30;

export interface TokenPolicy extends UserPolicy {
  readonly key: KeyObject;
  /** What a token's `aud` must be or include. */
  readonly audience: string | undefined;
}

/** A connection's first message: a hello for a room, or a register for the signalling service. */
export type FirstMessage = Hello | Register;

/** A first message whose join token has been checked, or that needs none. */
export interface AuthorizedHello {
  readonly hello: FirstMessage;
  /** With an expired token, a client may only return to a seat that its secret already holds. */
  readonly isTokenExpired: boolean;
}

export const tokenExpired = (): LockstepError =>
  new LockstepError('token-expired', 'the join token has expired');

export function tokenKey(secret: string | Uint8Array): KeyObject {
  const bytes = Buffer.from(secret);
  if (bytes.length >= MIN_SECRET_BYTES) return createSecretKey(bytes);
  const message = `the token secret has ${bytes.length} bytes; it needs at least ${MIN_SECRET_BYTES}`;
  throw new LockstepError('bad-argument', message);
}

/** Throws unless the token is genuine, and has an expiry and the `required` claims. */
export async function claimsOf(
  token: string | undefined,
  { key, audience }: TokenPolicy,
  required: readonly string[],
): Promise<{ claims: JWTPayload; expired: boolean }> {
  if (token === undefined) throw new LockstepError('no-token', 'this relay needs a join token');
  try {
    const { payload } = await jwtVerify(token, key, {
      algorithms: ['HS256'],
      requiredClaims: ['exp', ...required],
      audience,
      clockTolerance: NOT_BEFORE_LEEWAY_SECONDS,
    });
    // jose gives the expiry the same leeway, but a token must not outlive what its minter allowed.
    return { claims: payload, expired: (payload.exp as number) * 1000 <= Date.now() };
  } catch (error) {
    // jose looks at the expiry only after the signature and the other claims have passed.
    if (error instanceof errors.JWTExpired) return { claims: error.payload, expired: true };
    throw badToken(`is not valid: ${messageOf(error)}`);
  }
}

/** Throws unless the hello's token lets it in. If the token names a seat, the returned hello asks for that seat. */
export async function checkToken(hello: FirstMessage, policy: TokenPolicy): Promise<AuthorizedHello> {
  const { claims, expired } = await claimsOf(hello.token, policy, ['room']);
  const { room, seat, role = seat === undefined ? undefined : 'player' } = claims;
  if (room !== hello.room) throw badToken('is for another room');
  if (role !== undefined && role !== (hello.spectator ? 'spectator' : 'player'))
    throw badToken(`is for the role ${JSON.stringify(role)}`);
  // A match may outlast its tokens, so a returning player may show an expired one. That lets no stranger in,
  // because a running room, or signalling group, refuses it unless it knows the secret.
  const resumes = hello.kind === 'hello' ? hello.resume !== undefined : hello.claim === 'again';
  const provesSeat = !hello.spectator && (resumes || hello.claim === 'return');
  if (expired && !provesSeat) throw tokenExpired();
  if (hello.kind === 'register' && claims.lockstep !== undefined)
    throw new LockstepError(
      'needs-room',
      'only a room on the relay can hold players to what a join token fixes',
    );
  const vouched = hello.kind === 'hello' ? withCredentials(hello, claims, expired, policy) : hello;
  if (seat === undefined) return { hello: vouched, isTokenExpired: expired };
  if (typeof seat !== 'number' || !Number.isInteger(seat) || seat < 0 || seat >= MAX_PLAYERS)
    throw badToken(`must name a seat from 0 to ${MAX_PLAYERS - 1}`);
  if ((hello.seat ?? seat) !== seat) throw badToken(`is for seat ${seat}, not ${hello.seat}`);
  return { hello: { ...vouched, seat }, isTokenExpired: expired };
}

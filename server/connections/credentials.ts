// Reads who a join token's holder is, from `sub`, and what it fixes for them, from `lockstep`. Those values have a
// claim of their own because tokens often use names such as `data` and `name` for something else.
import type { JWTPayload } from 'jose';
import type { Enqueue } from '../../engine/matchmaking/messages.ts';
import { isQuickMatchRoom } from '../../engine/matchmaking/service/quick-match-rooms.ts';
import { type Credentials, MAX_USER_LENGTH } from '../../engine/protocol/credentials.ts';
import type { Hello } from '../../engine/protocol/messages.ts';
import { DEFAULT_SETTINGS, requestedSettingsOf } from '../../engine/protocol/settings.ts';
import { playerData, seedOf, setupPayloadOf, shortText, vacantSeats } from '../../match/request.ts';
import { LockstepError, messageOf, wholeNumber } from '../../sim/errors.ts';
import { MAX_NAME_LENGTH, MAX_PLAYERS } from '../../sim/game.ts';
import { withNearestName } from '../../sim/misuse/nearest-name.ts';

export interface UserPolicy {
  /** The relay acts on users. Release 1 ignored `sub`, so without this no token is refused because of it. */
  readonly checksUsers: boolean;
  readonly seatsByUser: boolean;
}

const PROFILE_KEYS = ['name', 'data'];
const ROOM_KEYS = [
  'game',
  'version',
  'players',
  'vacant',
  'seed',
  'options',
  'label',
  ...Object.keys(DEFAULT_SETTINGS),
];

export const badToken = (why: string): LockstepError =>
  new LockstepError('bad-token', `the join token ${why}`);

export function userOf(sub: unknown, { checksUsers }: UserPolicy): string | undefined {
  const user = Number.isSafeInteger(sub) ? String(sub) : sub;
  if (typeof user === 'string' && user !== '' && user.length <= MAX_USER_LENGTH) return user;
  if (sub === undefined || !checksUsers) return undefined;
  throw badToken(`needs a sub of 1 to ${MAX_USER_LENGTH} characters, or a whole number`);
}

interface Fixed extends Pick<Credentials, 'profile' | 'options' | 'label' | 'isArranged' | 'fixesPlayers'> {
  readonly fields: Partial<Pick<Hello, 'game' | 'version' | 'players' | 'vacant' | 'seed'>>;
  readonly settings: Hello['settings'];
}

/** Checks each value as `joinMatch` checks the option of that name. */
function readFixed(claim: unknown = {}): Fixed {
  if (typeof claim !== 'object' || claim === null || Array.isArray(claim))
    throw new Error('it must be an object');
  const given: Record<string, unknown> = { ...claim };
  const known = [...PROFILE_KEYS, ...ROOM_KEYS];
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new Error(`there is no key ${withNearestName(unknown, known)}`);
  const read = <Key extends string, Value>(
    key: Key,
    check: (value: never) => Value,
  ): { [K in Key]?: Value } =>
    (key in given ? { [key]: check(given[key] as never) } : {}) as { [K in Key]?: Value };
  const text = <Key extends string>(key: Key): { [K in Key]?: string } =>
    read(key, (value) => shortText(key, value, MAX_NAME_LENGTH));
  return {
    isArranged: ROOM_KEYS.some((key) => key in given),
    fixesPlayers: 'players' in given,
    ...text('label'),
    profile: { ...text('name'), ...read('data', playerData) },
    ...read('options', (options) => setupPayloadOf(options).options),
    fields: {
      ...text('game'),
      ...text('version'),
      // Otherwise a player could call the opponent's seat vacant, and start alone.
      ...('players' in given ? { vacant: [] } : {}),
      ...read('players', (players) => wholeNumber('players', players, 1, MAX_PLAYERS)),
      ...read('vacant', vacantSeats),
      ...read('seed', seedOf),
    },
    settings: requestedSettingsOf(given),
  };
}

function fixedBy({ lockstep }: JWTPayload): Fixed {
  try {
    return readFixed(lockstep);
  } catch (error) {
    throw badToken(`has a bad lockstep claim: ${messageOf(error)}`);
  }
}

function assertAgrees(fixed: object, asked: object): void {
  for (const [key, value] of Object.entries(fixed)) {
    const [ours, theirs] = [value, asked[key as keyof object] ?? value].map((each) => JSON.stringify(each));
    if (ours !== theirs) throw badToken(`is for ${key} ${ours}, not ${theirs}`);
  }
}

/**
 * What the token fixes of a quick match's room, as a text that is equal for players who can share one. Throws now
 * what that room would, so that nobody is paired with a player who cannot come.
 */
export function arrangementOf(request: Enqueue, claims: JWTPayload): string {
  const { fields, settings, options, label } = fixedBy(claims);
  assertAgrees(fields, { ...request, vacant: [] });
  if (fields.vacant && request.short) throw badToken('fixes the players, so it does not allow startAfterMs');
  return JSON.stringify([fields.seed, settings, label, options && Buffer.from(options).toString('base64')]);
}

/** The hello, as if its sender had passed all that the token fixes. Throws if it passed something else. */
export function withCredentials(
  hello: Hello,
  claims: JWTPayload,
  isExpired: boolean,
  policy: UserPolicy,
): Hello {
  const { fields, settings, ...fixed } = fixedBy(claims);
  // `quickMatch` names a seed and every setting, also those that the program left out.
  const asked = isQuickMatchRoom(hello.room) ? { ...hello, seed: undefined, settings: {} } : hello;
  assertAgrees(fields, asked);
  assertAgrees(settings, asked.settings);
  if (fixed.isArranged && hello.saved) throw badToken('fixes the setup, so it cannot continue a saved game');
  const credentials: Credentials = {
    ...fixed,
    user: userOf(claims.sub, policy),
    isUserChecked: policy.checksUsers,
    mayTakeSeatBack: policy.seatsByUser && !isExpired,
  };
  return { ...hello, ...fields, ...fixed.profile, settings: { ...hello.settings, ...settings }, credentials };
}

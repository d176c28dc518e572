import { LockstepError, wholeNumber } from '../../sim/errors.ts';
import { oneOf, optional, record, type Shape, uint } from './shape.ts';

/** How a match is run. The creator's settings hold; a joiner who passes one has it compared. */
export interface MatchSettings {
  /** `wait` (default) seals a turn when every bundle is in. `skip` seals on time; late commands move on. */
  readonly lateness: 'wait' | 'skip';
  /** What a peer does when its state differs from the majority's. Default `repair`. */
  readonly onDesync: 'repair' | 'stop';
  /** A player who is silent, or holds up one turn, for this long is dropped. Default 30,000. */
  readonly timeoutMs: number;
  /** Each player's time for pauses and stalls. With none left, they are skipped. Default 300,000. */
  readonly budgetMs: number;
  /** How far spectators are kept behind, in game time. Default 0. */
  readonly spectatorDelayMs: number;
  /** The turn on which the match ends, if the rules have not ended it. Default 0: never. */
  readonly turns: number;
}

export const DEFAULT_SETTINGS: MatchSettings = {
  lateness: 'wait',
  onDesync: 'repair',
  timeoutMs: 30_000,
  budgetMs: 300_000,
  spectatorDelayMs: 0,
  turns: 0,
};

const CHOICES = { lateness: ['wait', 'skip'], onDesync: ['repair', 'stop'] } as const;
const RANGES = {
  timeoutMs: [1000, 600_000],
  budgetMs: [0, 86_400_000],
  spectatorDelayMs: [0, 600_000],
  turns: [0, 2 ** 40],
} as const;

const fields: Record<string, Shape<unknown>> = Object.fromEntries([
  ...Object.entries(CHOICES).map(([key, names]) => [key, oneOf(names)]),
  ...Object.entries(RANGES).map(([key, [min, max]]) => [key, uint(max, min)]),
]);

export const settingsShape = record(fields) as Shape<object> as Shape<MatchSettings>;
export const requestedSettingsShape = record(
  Object.fromEntries(Object.entries(fields).map(([key, shape]) => [key, optional(shape)])),
) as Shape<Partial<MatchSettings>>;

/** Picks the settings out of a user's options, and checks each. */
export function requestedSettingsOf(given: Partial<MatchSettings>): Partial<MatchSettings> {
  const requested: Record<string, unknown> = {};
  for (const key of Object.keys(fields) as (keyof MatchSettings)[]) {
    const value = given[key];
    if (value === undefined) continue;
    if (key === 'lateness' || key === 'onDesync') {
      if (!CHOICES[key].some((choice) => choice === value)) {
        throw new LockstepError('bad-argument', `${key} must be ${CHOICES[key].join(' or ')}, not ${value}`);
      }
    } else wholeNumber(key, value, RANGES[key][0], RANGES[key][1]);
    requested[key] = value;
  }
  return requested;
}

export function settingsFrom(requested: Partial<MatchSettings>): MatchSettings {
  return { ...DEFAULT_SETTINGS, ...requestedSettingsOf(requested) };
}

export function spectatorLagTurns(settings: MatchSettings, turnMs: number): number {
  return Math.ceil(settings.spectatorDelayMs / turnMs);
}

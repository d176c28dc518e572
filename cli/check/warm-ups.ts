// A memo that is keyed by too little shows only after a match whose setup differs in what the key leaves out.
import { MAX_PLAYERS } from '../../sim/game.ts';
import { setupOf } from '../../sim/spec.ts';
import { decodeValue } from '../../sim/state/decode.ts';
import { encodeValue } from '../../sim/state/encode.ts';
import type { Assignment } from '../../testkit/check/copy.ts';
import { type Scenario, type Subject, specOf } from '../../testkit/check/scenario.ts';
import type { Played } from './copy-link.ts';

/** A larger number among the options is halved instead, lest the other match take too much memory. */
const MAX_DOUBLED = 1024;

function changed(options: unknown, change: (value: unknown) => unknown): unknown {
  if (options?.constructor !== Object) return change(options);
  return Object.fromEntries(Object.entries(options).map(([key, value]) => [key, changed(value, change)]));
}

function smaller(value: unknown): unknown {
  if (typeof value === 'boolean') return !value;
  if (typeof value !== 'number') return value;
  return Number.isInteger(value) ? Math.ceil(value / 2) : value / 2;
}

function larger(value: unknown): unknown {
  if (Array.isArray(value)) return value.toReversed();
  return typeof value === 'number' && Math.abs(value) <= MAX_DOUBLED ? value * 2 || 1 : smaller(value);
}

/** The options as the rules get them, so that those which this match leaves to their defaults are varied too. */
function withDefaults(subject: Subject, scenario: Scenario): unknown {
  if (!subject.game.options) return undefined;
  try {
    return decodeValue(encodeValue(setupOf(subject.game, specOf(subject, scenario)).options));
  } catch {
    // They hold something that a match's creator could not pass, such as a function.
    return undefined;
  }
}

/** Matches that a player might have played before, the most unlike this one first. The game may refuse some. */
export function warmUpsFor({ subject, reference }: Played): Assignment[] {
  const { options, playerData } = subject;
  const scenario = { ...reference.scenario, seed: reference.scenario.seed + 1 };
  const players = Math.min(scenario.players * 2, MAX_PLAYERS);
  const reseated = {
    scenario: { ...scenario, players },
    playerData:
      playerData &&
      Array.from({ length: players }, (_, seat) => playerData.at(-1 - (seat % playerData.length))),
  };
  const reseeded = { scenario, playerData: playerData?.toReversed() };
  const others = [withDefaults(subject, reference.scenario), options]
    .filter((usual) => usual !== undefined)
    .flatMap((usual) => [changed(usual, larger), changed(usual, smaller)]);
  return [...others, options].flatMap((each) =>
    [reseated, reseeded].map((seats) => ({ ...seats, options: each })),
  );
}

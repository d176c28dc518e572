import { LockstepError } from 'lockstep-rts';
import { parseMap } from 'lockstep-rts/spatial';

export interface Options {
  /** The total at the start, shared among the seats. Default 10 a seat. */
  readonly units?: number;
  /** The text of a `.map` file. By default a map is made from the seed. */
  readonly map?: string;
  /** Nobody wins: bases stand, and each fallen unit is replaced at home. */
  readonly endless?: boolean;
}

const MAX_UNITS = 500_000;
const UNITS_PER_SEAT = 10;

export function unitsAtStart(options: Options, seats: number): number {
  return options.units ?? UNITS_PER_SEAT * seats;
}

function refuse(problem: string): never {
  throw new LockstepError('bad-options', problem);
}

/** Peers compare their options, so two ways of saying one thing come out the same. */
export function readOptions(given: unknown): Options {
  if (typeof (given ?? {}) !== 'object' || Array.isArray(given)) refuse('the options must be an object');
  const { units, map, endless, ...others } = (given ?? {}) as Record<string, unknown>;
  for (const name of Object.keys(others)) {
    refuse(`skirmish has no option ${JSON.stringify(name)}, only units, map and endless`);
  }
  if (endless !== undefined && typeof endless !== 'boolean') refuse('endless must be true or false');
  return {
    ...(units !== undefined && { units: readUnits(units) }),
    ...(map !== undefined && { map: readMap(map) }),
    ...(endless && { endless }),
  };
}

function readUnits(units: unknown): number {
  if (typeof units === 'number' && Number.isInteger(units) && units >= 0 && units <= MAX_UNITS) return units;
  return refuse(`units must be a whole number from 0 to ${MAX_UNITS}, not ${JSON.stringify(units)}`);
}

function readMap(text: unknown): string {
  if (typeof text !== 'string') refuse('map must be the text of a .map file');
  parseMap(text);
  const lines = text.split(/[\r\n]/).map((line) => line.trim());
  return lines.filter((line) => line !== '').join('\n');
}

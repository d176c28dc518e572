import { InvalidArgumentError, Option } from 'commander';

/** A parser for a flag whose value is a number in a range. */
export function numberIn(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = text.trim() === '' ? Number.NaN : Number(text);
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`It must be a number from ${min} to ${max}.`);
  };
}

export function wholeIn(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('It must be JSON.');
  }
}

/** A seed that is written as a number is that number, as it would be in code. */
export const parseSeed = (text: string): number | string =>
  String(Number(text)) === text && Number.isFinite(Number(text)) ? Number(text) : text;

export const gameFlag = (): Option =>
  new Option('--game <file>', 'a JS or TS module whose default export is the game (default: skirmish)');

export const jsonFlag = (): Option => new Option('--json', 'print one JSON object on stdout');

/** For a switch that has an environment variable, whose mere presence would otherwise turn it on. */
export function trueOrFalse(text: string): boolean {
  if (text !== 'true' && text !== 'false') throw new InvalidArgumentError('It must be true or false.');
  return text === 'true';
}

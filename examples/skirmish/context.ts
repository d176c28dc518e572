import type { StepContext } from 'lockstep-rts';
import type { Cache } from './cache.ts';
import type { commands } from './commands.ts';
import type { Options } from './options.ts';

/** What the renderer is told. Places are in unit coordinates, and `kind` indexes `UNITS` or `BUILDINGS`. */
export type Effect =
  | { type: 'shot'; owner: number; kind: number; x: number; y: number; toX: number; toY: number }
  | { type: 'died' | 'trained'; owner: number; kind: number; x: number; y: number }
  | { type: 'built' | 'destroyed'; owner: number; kind: number; x: number; y: number }
  | { type: 'refused'; owner: number; reason: 'gold' | 'place' | 'limit' }
  | { type: 'defeated'; owner: number };

/** What a match ends with. There is no winner if the last players fall together. */
export interface Result {
  winner: number | null;
}

export type Context = StepContext<typeof commands, Options, Cache, Effect>;

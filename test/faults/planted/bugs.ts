import { BUGS as matchmaking } from './matchmaking.ts';
import { BUGS as mesh } from './mesh.ts';
import { BUGS as multipath } from './multipath.ts';
import { BUGS as room } from './room.ts';
import { BUGS as store } from './store.ts';

/** A mistake that someone could make in the shipped code, and that a seeded simulation must notice. */
export interface PlantedBug {
  readonly name: string;
  /** From the root of the repository. */
  readonly file: string;
  /** Text that occurs exactly once in the file. */
  readonly find: string;
  readonly replace: string;
  /** How many seeds to try, for a bug too rare for the seeds that `npm test` plays. */
  readonly seeds?: number;
}

/** Every bug, with the simulation that must catch it. */
export const PLANTED_BUGS = Object.entries({ room, mesh, store, multipath, matchmaking }).flatMap(
  ([simulation, bugs]) => bugs.map((bug) => ({ ...bug, simulation })),
);

import { SIMULATIONS } from '../simulations.ts';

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

/** Every bug, with the simulation that must catch it. Each simulation's list is the file named after it. */
export async function plantedBugs(): Promise<(PlantedBug & { simulation: string })[]> {
  const lists = Object.keys(SIMULATIONS).map(async (simulation) =>
    (await import(`./${simulation}.ts`)).BUGS.map((bug) => ({ ...bug, simulation })),
  );
  return (await Promise.all(lists)).flat();
}

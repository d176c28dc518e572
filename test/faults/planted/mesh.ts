import type { PlantedBug } from './bugs.ts';

export const BUGS: PlantedBug[] = [];

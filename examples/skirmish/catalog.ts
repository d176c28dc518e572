/** Units stand at whole coordinates, 256 to a cell. Buildings, goals and orders are in cells. */
export const CELL = 256;
export const cellOf = (coordinate: number): number => coordinate >> 8;
export const middleOf = (cell: number): number => cell * CELL + CELL / 2;

export const UNIT_DIAMETER = 232;
/** A unit decides, strikes or works once a beat, and moves every turn. */
export const TURNS_PER_BEAT = 4;
/** In cells: how far units and buildings see, and how far a unit goes to pick a fight. */
export const SIGHT = 11;
export const ALERT = 7;

export const UNIT_NAMES = ['worker', 'soldier', 'archer', 'knight'] as const;
export const Unit = { worker: 0, soldier: 1, archer: 2, knight: 3 } as const;
export const BUILDING_NAMES = ['base', 'barracks', 'mine'] as const;
export const Building = { base: 0, barracks: 1, mine: 2 } as const;

/** By kind. `speed` is coordinates a turn, `range` coordinates, and `reload` beats. */
export const UNITS = [
  { cost: 50, trainTurns: 100, from: Building.base, hp: 30, speed: 48, damage: 3, range: 340, reload: 5 },
  { cost: 60, trainTurns: 120, from: Building.barracks, hp: 80, speed: 46, damage: 8, range: 340, reload: 4 },
  {
    cost: 70,
    trainTurns: 140,
    from: Building.barracks,
    hp: 40,
    speed: 44,
    damage: 7,
    range: 1500,
    reload: 6,
  },
  {
    cost: 130,
    trainTurns: 200,
    from: Building.barracks,
    hp: 150,
    speed: 62,
    damage: 15,
    range: 380,
    reload: 5,
  },
] as const;

/** By kind. A building covers `radius` cells on each side of its own; `work` is beats of one worker. */
export const BUILDINGS = [
  { cost: 400, work: 250, hp: 1500, radius: 2 },
  { cost: 150, work: 100, hp: 600, radius: 1 },
  { cost: 0, work: 0, hp: 1, radius: 1 },
] as const;
export const HP_PER_WORK = 5;

export const Task = { idle: 0, move: 1, attack: 2, gather: 3, deliver: 4, build: 5 } as const;

/** The owner of mines. */
export const NOBODY = 255;
export const STARTING_GOLD = 200;
export const FULL_CARGO = 10;
export const MAX_QUEUE = 5;
export const MAX_BUILDINGS = 50;
export const MAX_UNITS_PER_ORDER = 2000;
/** How many units a player may have beyond those of the start. */
export const ROOM_TO_GROW = 200;

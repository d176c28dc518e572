import { type Command, defineGame, field, fx, type Random } from 'lockstep-rts';
import { ahead, distance, HEIGHT, inSight, isFree, type Point, turnBetween, WIDTH, within } from './arena.ts';

export const TANK_RADIUS = 16;
/** A turn. The referee holds a player to these two. */
export const MAX_SPEED = 6;
export const MAX_STEER = 1300;
export const SHELL_SPEED = 18;
const TURRET_SPEED = 2600;
const RELOAD_TURNS = 16;
/** Lets a command that came a turn late be made up for, and no more. */
const MAX_MOVES = 2;

export interface Tank extends Point {
  player: number;
  hull: number;
  turret: number;
  reload: number;
  /** The commands that it may still obey. It earns one a turn, so sending more gains nothing. */
  moves: number;
}

export interface Shell extends Point {
  player: number;
  angle: number;
}

/** The state and, with what is out of sight left out, a view. */
export interface Scene {
  tanks: Tank[];
  shells: Shell[];
  scores: number[];
}

const commands = {
  /** What the driver wants for one turn. It never says where the tank is. */
  drive: {
    speed: field.int(-127, 127),
    steer: field.int(-32768, 32767),
    aim: field.int(0, 65535),
    fire: field.bool(),
  },
};
type Drive = Command<typeof commands>;

function clamped(command: Drive): Drive {
  return { ...command, speed: within(command.speed, MAX_SPEED), steer: within(command.steer, MAX_STEER) };
}

function drive(tank: Tank, { speed, steer, aim }: Drive): void {
  tank.hull = (tank.hull + steer) & 0xffff;
  tank.turret = (tank.turret + within(turnBetween(tank.turret, aim), TURRET_SPEED)) & 0xffff;
  // One axis at a time, so that it slides along a wall.
  const { x, y } = ahead(tank, tank.hull, speed);
  if (isFree({ x, y: tank.y }, TANK_RADIUS)) tank.x = x;
  if (isFree({ x: tank.x, y }, TANK_RADIUS)) tank.y = y;
}

function freePlace(random: Random): Point {
  for (;;) {
    const place = { x: fx.from(random.int(0, WIDTH)), y: fx.from(random.int(0, HEIGHT)) };
    if (isFree(place, 2 * TANK_RADIUS)) return place;
  }
}

export function sceneFor({ tanks, shells, scores }: Scene, player: number): Scene {
  const isSeen = (thing: Point): boolean => inSight(tanks[player], thing);
  return { tanks: tanks.filter(isSeen), shells: shells.filter(isSeen), scores };
}

export const tanks = defineGame({
  name: 'tanks',
  version: '1',
  commands,
  init: ({ players, random }): Scene => ({
    tanks: players.map((player) => ({
      ...(player === 0 ? { x: fx.from(60), y: fx.from(440) } : freePlace(random)),
      ...{ player, hull: 0, turret: 0, reload: 0, moves: 0 },
    })),
    shells: [],
    scores: players.map(() => 0),
  }),

  step(scene, { commands, random }) {
    for (const tank of scene.tanks) {
      tank.moves = Math.min(MAX_MOVES, tank.moves + 1);
      tank.reload = Math.max(0, tank.reload - 1);
    }
    for (const command of commands) {
      const tank = scene.tanks[command.player];
      if (tank.moves === 0) continue;
      tank.moves--;
      drive(tank, command);
      if (!command.fire || tank.reload > 0) continue;
      tank.reload = RELOAD_TURNS;
      scene.shells.push({ x: tank.x, y: tank.y, player: tank.player, angle: tank.turret });
    }
    scene.shells = scene.shells.filter((shell) => {
      Object.assign(shell, ahead(shell, shell.angle, SHELL_SPEED));
      const hit = scene.tanks.find(
        (tank) => tank.player !== shell.player && distance(tank, shell) <= TANK_RADIUS,
      );
      if (!hit) return isFree(shell, 0);
      scene.scores[shell.player]++;
      Object.assign(hit, freePlace(random));
      return false;
    });
  },

  // `step` trusts the speeds that it is given, so a match of tanks needs its referee.
  validate: (_scene, command) => clamped(command),

  view: sceneFor,

  predictView(scene, pending) {
    for (const command of pending) {
      const own = scene.tanks.find(({ player }) => player === command.player);
      if (own) drive(own, clamped(command));
    }
  },
});

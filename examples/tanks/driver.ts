import { type Bot, fx, type OrderOf } from 'lockstep-rts';
import { ahead, isFree, turnBetween } from './arena.ts';
import { MAX_SPEED, MAX_STEER, type Scene, sceneFor, TANK_RADIUS, type tanks } from './game.ts';

const LOOK_AHEAD = 60;
const WEAVE_TURNS = 30;
/** It fires on one turn in this many, to give a person a chance. */
const TRIGGER_TURNS = 25;

/** The computer's next move. It goes by a view, so it plays the same as a thin client. */
export function autopilot(seen: Scene, player: number, turn: number): OrderOf<typeof tanks> {
  const own = seen.tanks.find((tank) => tank.player === player) ?? seen.tanks[0];
  const foe = seen.tanks.find((tank) => tank !== own);
  const isClear = [LOOK_AHEAD / 2, LOOK_AHEAD].every((far) => isFree(ahead(own, own.hull, far), TANK_RADIUS));
  const weave = ((Math.floor(turn / WEAVE_TURNS) % 3) - 1) * 400;
  const aim = (foe ? fx.atan2(fx.sub(foe.y, own.y), fx.sub(foe.x, own.x)) : own.hull) & 0xffff;
  const isOnTarget = foe !== undefined && Math.abs(turnBetween(own.turret, aim)) < 2000;
  return {
    type: 'drive',
    speed: isClear ? MAX_SPEED - 2 : 1,
    steer: isClear ? weave : MAX_STEER,
    aim,
    fire: isOnTarget && turn % TRIGGER_TURNS === 0,
  };
}

export const bot: Bot<typeof tanks> = ({ state, player, turn }) => [
  autopilot(sceneFor(state, player), player, turn),
];

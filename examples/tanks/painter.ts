import { fx } from 'lockstep-rts';
import { HEIGHT, type Point, turnBetween, WALLS, WIDTH } from './arena.ts';
import { SHELL_SPEED, TANK_RADIUS, type Tank } from './game.ts';
import type { Picture } from './models.ts';

const COLOURS = ['#4da3ff', '#ff6b5e'];
/** A drawn tank makes up most of the way to its place in this time. That smooths turns and corrections alike. */
const EASE_MS = 45;
/** Further than this is no correction: the tank was hit, and starts elsewhere. */
const MAX_EASED_DISTANCE = 150;

export interface Pose {
  x: number;
  y: number;
  hull: number;
  turret: number;
}

const radians = (angle: number): number => (angle * Math.PI) / 32768;
const pixels = ({ x, y }: Point) => ({ x: fx.toNumber(x), y: fx.toNumber(y) });
const poseOf = (tank: Tank): Pose => ({ ...pixels(tank), hull: tank.hull, turret: tank.turret });

function eased(from: Pose | undefined, to: Pose, share: number): Pose {
  if (!from || Math.hypot(to.x - from.x, to.y - from.y) > MAX_EASED_DISTANCE) return to;
  return {
    x: from.x + (to.x - from.x) * share,
    y: from.y + (to.y - from.y) * share,
    hull: from.hull + turnBetween(from.hull, to.hull) * share,
    turret: from.turret + turnBetween(from.turret, to.turret) * share,
  };
}

export class Painter {
  /** Where each tank was last drawn, by player. */
  poses = new Map<number, Pose>();
  private paintedAtMs = 0;

  constructor(private readonly pen: CanvasRenderingContext2D) {}

  paint({ seen, hidden, confirmed, alpha }: Picture, player: number, nowMs: number): void {
    const { pen } = this;
    const share = 1 - Math.exp((this.paintedAtMs - nowMs) / EASE_MS);
    this.paintedAtMs = nowMs;
    this.poses = new Map(
      [...seen.tanks, ...hidden].map((tank) => [
        tank.player,
        eased(this.poses.get(tank.player), poseOf(tank), share),
      ]),
    );
    this.arena(this.poses.get(player) as Pose);
    if (confirmed) this.outline(poseOf(confirmed), COLOURS[player]);
    for (const [owner, pose] of this.poses) {
      if (hidden.some((tank) => tank.player === owner)) this.outline(pose, COLOURS[owner]);
      else this.tank(pose, COLOURS[owner]);
    }
    pen.fillStyle = '#ffc94d';
    for (const shell of seen.shells) {
      const { x, y } = pixels(shell);
      this.at(x, y, shell.angle, () => pen.fillRect(SHELL_SPEED * (alpha - 1) - 5, -2, 10, 4));
    }
  }

  private arena(eye: Pose): void {
    const { pen } = this;
    pen.fillStyle = '#2b3a35';
    pen.fillRect(0, 0, WIDTH, HEIGHT);
    pen.fillStyle = pen.strokeStyle = '#151d20';
    const beyond = ([x, y]: number[]): number[] => [x + (x - eye.x) * 100, y + (y - eye.y) * 100];
    for (const [left, top, right, bottom] of WALLS) {
      const corners = [
        [left, top],
        [right, top],
        [right, bottom],
        [left, bottom],
      ];
      for (const [index, corner] of corners.entries()) {
        const next = corners[(index + 1) % 4];
        pen.beginPath();
        for (const [x, y] of [corner, next, beyond(next), beyond(corner)]) pen.lineTo(x, y);
        pen.fill();
        pen.stroke();
      }
    }
    pen.fillStyle = '#71828f';
    for (const [left, top, right, bottom] of WALLS) pen.fillRect(left, top, right - left, bottom - top);
  }

  private tank({ x, y, hull, turret }: Pose, colour: string): void {
    const { pen } = this;
    this.at(x, y, hull, () => {
      pen.fillStyle = '#0a0f14';
      pen.fillRect(-TANK_RADIUS, -14, 2 * TANK_RADIUS, 28);
      pen.fillStyle = colour;
      pen.fillRect(-14, -9, 28, 18);
      pen.fillRect(14, -6, 4, 12);
    });
    this.at(x, y, turret, () => {
      pen.fillStyle = '#e9f0f5';
      pen.fillRect(-6, -6, 12, 12);
      pen.fillRect(0, -2, 24, 4);
    });
  }

  private outline({ x, y, hull }: Pose, colour: string): void {
    const { pen } = this;
    this.at(x, y, hull, () => {
      pen.strokeStyle = colour;
      pen.setLineDash([4, 3]);
      pen.strokeRect(-TANK_RADIUS, -14, 2 * TANK_RADIUS, 28);
    });
  }

  private at(x: number, y: number, angle: number, draw: () => void): void {
    const { pen } = this;
    pen.save();
    pen.translate(x, y);
    pen.rotate(radians(angle));
    draw();
    pen.restore();
  }
}

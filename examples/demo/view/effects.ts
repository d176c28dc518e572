import type { Point } from 'lockstep-rts/spatial';
import { BUILDINGS, CELL, type Effect, Unit } from '../../skirmish/index.ts';
import type { Art } from './art.ts';
import { Pose } from './figures.ts';
import type { Layer } from './layer.ts';

/** A hidden tab draws nothing, so without a limit these would pile up. */
const MAX_ANIMATIONS = 500;
const CHEST_CELLS = 0.2;

/** Short animations that are no part of the state: arrows, sparks, the fallen, and the marks of orders. */
export class Effects {
  private animations: { startMs: number; durationMs: number; draw(part: number): void }[] = [];

  constructor(
    private readonly art: Art,
    private readonly below: Layer,
    private readonly above: Layer,
  ) {}

  /** Shown at the click, a whole delay before the order runs: it is what makes lag bearable. */
  markOrder({ x, y }: Point, isHostile: boolean): void {
    const ring = isHostile ? this.art.hostileRing : this.art.friendlyRing;
    this.animate(550, (part) => {
      for (const size of [2.2, 1.2])
        this.above.put(ring, x, y, size * (1 - 0.7 * part)).alpha = 1 - part * part;
    });
  }

  show(effect: Extract<Effect, { x: number }>): void {
    const { art, above, below } = this;
    const [x, y] = [effect.x / CELL, effect.y / CELL];
    if (effect.type === 'shot') {
      const to = { x: effect.toX / CELL, y: effect.toY / CELL - CHEST_CELLS };
      if (effect.kind === Unit.archer) this.loose({ x, y: y - CHEST_CELLS }, to);
      else {
        this.animate(200, (part) => {
          above.put(art.spark, to.x, to.y, 0.5 + part * 0.6).alpha = 1 - part * part;
        });
      }
    } else if (effect.type === 'died') {
      this.animate(5000, (part) => {
        const body = below.put(art.unit(effect.owner, effect.kind, Pose.stand), x, y);
        body.rotation = (effect.x % 2 ? 1.5 : -1.5) * Math.min(1, part * 25);
        body.alpha = 0.6 * (1 - part);
      });
    } else if (effect.type === 'destroyed') {
      const { radius } = BUILDINGS[effect.kind];
      this.animate(12_000, (part) => {
        below.put(art.scorch, x, y, 2 * radius + 1).alpha = 1 - part;
      });
      for (let burst = 0; burst < 6; burst++) {
        const [atX, atY] = [x + radius * Math.cos(burst), y + radius * Math.sin(burst)];
        this.animate(600 + 150 * burst, (part) => {
          above.put(art.blast, atX, atY - part, 1 + 3 * part).alpha = 1 - part;
        });
      }
    }
  }

  clear(): void {
    this.animations = [];
  }

  draw(): void {
    const nowMs = performance.now();
    this.animations = this.animations.filter(({ startMs, durationMs }) => nowMs < startMs + durationMs);
    for (const { startMs, durationMs, draw } of this.animations) draw((nowMs - startMs) / durationMs);
  }

  private loose(from: Point, to: Point): void {
    const [across, down] = [to.x - from.x, to.y - from.y];
    const lift = Math.hypot(across, down) / 2;
    this.animate(320, (part) => {
      const arrow = this.above.put(
        this.art.arrow,
        from.x + across * part,
        from.y + down * part - lift * part * (1 - part),
      );
      arrow.rotation = Math.atan2(down - lift * (1 - 2 * part), across);
    });
  }

  private animate(durationMs: number, draw: (part: number) => void): void {
    if (this.animations.push({ startMs: performance.now(), durationMs, draw }) > MAX_ANIMATIONS)
      this.animations.shift();
  }
}

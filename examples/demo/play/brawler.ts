import type { Match } from 'lockstep-rts';
import type { Point } from 'lockstep-rts/spatial';
import { MAX_UNITS_PER_ORDER, rowsOf, Task, tagsOf, Unit } from '../../skirmish/index.ts';
import type { Skirmish } from '../view/scene.ts';

const TURNS_PER_ORDER = 40;

/** Plays a seat by sending every idle fighter to one cell, so that there is always a battle to watch. */
export function brawl(match: Match<Skirmish>, { x, y }: Point): void {
  match.on('turn', ({ turn }) => {
    if (turn % TURNS_PER_ORDER !== 1) return;
    const { units } = match.state;
    const { kind, task } = units.columns;
    const idle = rowsOf(units, match.player).filter(
      (row) => kind[row] !== Unit.worker && task[row] === Task.idle,
    );
    if (idle.length === 0) return;
    match.send({
      type: 'attack',
      units: tagsOf(units, idle.slice(0, MAX_UNITS_PER_ORDER)),
      x: Math.floor(x),
      y: Math.floor(y),
    });
  });
}

import { cellsFrom, doorOf } from './buildings.ts';
import { Building, middleOf, Task, UNITS, Unit } from './catalog.ts';
import type { Context } from './context.ts';
import { send } from './orders.ts';
import { addUnit, packQueue, queueOf, type State } from './state.ts';
import { assign, nearestMine } from './work.ts';

/** A base earns a little by itself, so that losing every worker is not the end. */
const TURNS_PER_FREE_GOLD = 20;

export function produce(state: State, context: Context): void {
  const { owner, kind, workLeft, queue, trained } = state.buildings.columns;
  const isPayday = context.turn % TURNS_PER_FREE_GOLD === 0;
  for (let row = 0; row < state.buildings.size; row++) {
    if (isPayday && kind[row] === Building.base && workLeft[row] === 0) state.players[owner[row]].gold++;
    if (queue[row] === 0) continue;
    const player = state.players[owner[row]];
    const [unit, ...waiting] = queueOf(queue[row]);
    if (trained[row] < UNITS[unit].trainTurns) trained[row]++;
    else if (player.population < player.populationLimit) {
      queue[row] = packQueue(waiting);
      trained[row] = 0;
      release(state, context, row, unit);
    }
  }
}

/** A new unit makes for the rally point. A worker gathers instead, if there is none or it is a mine. */
function release(state: State, context: Context, building: number, kind: number): void {
  const { owner, rallyX, rallyY } = state.buildings.columns;
  const rally = { x: rallyX[building], y: rallyY[building] };
  const door = doorOf(state, building, rally.x, rally.y);
  const x = middleOf(door.x);
  const y = middleOf(door.y);
  const row = addUnit(state, owner[building], kind, x, y);
  context.emit({ type: 'trained', owner: owner[building], kind, x, y });
  const hasRally = cellsFrom(state, building, rally.x, rally.y) > 0;
  const mine = kind === Unit.worker ? nearestMine(state, rally.x, rally.y) : -1;
  if (mine >= 0 && (!hasRally || cellsFrom(state, mine, rally.x, rally.y) <= 0)) {
    assign(state, context.cache, row, Task.gather, mine);
  } else if (hasRally) send(state, context.cache, [row], Task.attack, rally);
}

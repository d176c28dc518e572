import { Task, TURNS_PER_BEAT, Unit } from './catalog.ts';
import { fight } from './combat.ts';
import { think } from './computer.ts';
import type { Context } from './context.ts';
import { removeLosses } from './losses.ts';
import { march, moveUnits, stand } from './movement.ts';
import { obey } from './orders.ts';
import { produce } from './production.ts';
import type { State } from './state.ts';
import { build, deliver, gather } from './work.ts';

export function step(state: State, context: Context): void {
  const { cache, turn, random } = context;
  cache.updateMap(state);
  for (const command of context.commands) obey(state, context, command.player, command);
  // Every peer runs the computer for the empty seats, so its orders cost no bytes.
  for (const player of context.setup.players) {
    if (context.present.includes(player)) continue;
    for (const order of think({ state, turn, player, random })) obey(state, context, player, order);
  }
  produce(state, context);
  cache.updateNeighbours(state);
  const { tag } = state.units.columns;
  for (let row = 0, size = state.units.size; row < size; row++) {
    if ((tag[row] + turn) % TURNS_PER_BEAT === 0) beat(state, context, row);
  }
  moveUnits(state, cache);
  removeLosses(state, context);
}

function beat(state: State, context: Context, row: number): void {
  const { task, kind, reload } = state.units.columns;
  if (reload[row] > 0) reload[row]--;
  switch (task[row]) {
    case Task.idle:
      if (kind[row] === Unit.worker || !fight(state, context, row)) stand(state, row);
      break;
    case Task.move:
      march(state, context.cache, row);
      break;
    case Task.attack:
      if (!fight(state, context, row)) march(state, context.cache, row);
      break;
    case Task.gather:
      gather(state, context, row);
      break;
    case Task.deliver:
      deliver(state, context, row);
      break;
    case Task.build:
      build(state, context, row);
      break;
  }
}

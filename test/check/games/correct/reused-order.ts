// The bot sends one object again and again, and the rules ask what kind of object a date is.
import { defineGame, field } from 'lockstep-rts';

const order = { type: 'wait', days: 0 };

export function bot({ random }) {
  order.days = random.int(0, 9);
  return [order];
}

export default defineGame({
  name: 'calendar',
  version: '1',
  commands: { wait: { days: field.int(0, 9) } },
  init: () => ({ days: 0, month: 0 }),
  step(state, { commands }) {
    for (const { days } of commands) state.days += days;
    const date = new Date(Date.parse('1200-01-01T00:00:00Z') + state.days * 86_400_000);
    state.month = date.constructor === Date && date instanceof Date ? date.getUTCMonth() : -1;
  },
});

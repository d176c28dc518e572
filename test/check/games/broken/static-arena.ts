// Fails as module-state: /walker\.x/
import { defineGame, field } from 'lockstep-rts';

class Walker {
  static limit;
  x = 0;
  constructor(width) {
    Walker.limit ||= width;
  }
  walk(by) {
    this.x = (this.x + by) % Walker.limit;
  }
}

export default defineGame({
  name: 'static-arena',
  version: '1',
  commands: { walk: { by: field.int(1, 9) } },
  classes: { Walker },
  options: (given) => ({ width: given?.width ?? 40 }),
  init: ({ options }) => ({ walker: new Walker(options.width) }),
  step({ walker }, { commands }) {
    for (const { by } of commands) walker.walk(by);
  },
});

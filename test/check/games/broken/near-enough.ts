// Fails as comparator: /contradicts itself/
import { defineGame, field } from 'lockstep-rts';

const byDistance = (a, b) => (Math.abs(a.distance - b.distance) < 5 ? 0 : a.distance - b.distance);

export default defineGame({
  name: 'targets',
  version: '1',
  commands: { spot: { distance: field.int(0, 200) } },
  init: () => ({ targets: [] }),
  step({ targets }, { commands }) {
    for (const { distance } of commands) targets.push({ distance });
    targets.sort(byDistance); // !
    if (targets.length > 40) targets.shift();
  },
});

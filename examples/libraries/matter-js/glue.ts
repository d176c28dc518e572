import 'lockstep-rts/patch-globals';
import Matter from 'matter-js';

const counter = Matter.Common as unknown as { _nextId: number };
export const plain = { render: { fillStyle: 'tan' } };
export const glue = {
  patchGlobals: true,
  moduleState: {
    save: () => counter._nextId,
    load: (_nextId: number) => Object.assign(counter, { _nextId }),
  },
};

import { type Fixed, fx, math } from 'lockstep-rts';
import { type Row, race } from './measure.ts';

const COUNT = 20_000;

export default function fixedPoint(): Row[] {
  const a = Float64Array.from({ length: COUNT }, (_, index) => ((index * 7919) % 20_001) / 100 - 100.005);
  const b = a.toReversed().map((value) => Math.abs(value) + 0.5);
  const [p, q] = [a, b].map((values) => Int32Array.from(values, fx.from) as unknown as Fixed[]);
  const floats = new Float64Array(COUNT);
  const ints = new Int32Array(COUNT);
  // Each job has a loop of its own, as a game would write it, so that the engine inlines the operation.
  const jobs: [what: string, ours: () => void, against: string, theirs: () => void][] = [
    [
      'fx.mul',
      () => {
        for (let i = 0; i < COUNT; i++) ints[i] = fx.mul(p[i], q[i]);
      },
      'float *',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = a[i] * b[i];
      },
    ],
    [
      'fx.div',
      () => {
        for (let i = 0; i < COUNT; i++) ints[i] = fx.div(p[i], q[i]);
      },
      'float /',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = a[i] / b[i];
      },
    ],
    [
      'fx.length',
      () => {
        for (let i = 0; i < COUNT; i++) ints[i] = fx.length(p[i], q[i]);
      },
      'Math.sqrt of floats',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = Math.sqrt(a[i] * a[i] + b[i] * b[i]);
      },
    ],
    [
      'fx.sin',
      () => {
        for (let i = 0; i < COUNT; i++) ints[i] = fx.sin(p[i]);
      },
      'Math.sin',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = Math.sin(a[i]);
      },
    ],
    [
      'fx.atan2',
      () => {
        for (let i = 0; i < COUNT; i++) ints[i] = fx.atan2(p[i], q[i]);
      },
      'Math.atan2',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = Math.atan2(a[i], b[i]);
      },
    ],
    [
      'math.sin',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = math.sin(a[i]);
      },
      'Math.sin',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = Math.sin(a[i]);
      },
    ],
    [
      'math.pow',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = math.pow(b[i], a[i]);
      },
      'Math.pow',
      () => {
        for (let i = 0; i < COUNT; i++) floats[i] = b[i] ** a[i];
      },
    ],
  ];
  return jobs.map(([what, ourJob, against, theirJob]) => {
    const [ours, theirs] = race([ourJob, theirJob], { rounds: 41, calls: 4 }).map((ms) => (ms * 1e6) / COUNT);
    return { what, unit: 'ns', ours, against, theirs, charted: ['fx.mul', 'fx.sin'].includes(what) };
  });
}

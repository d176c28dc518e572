import type { World } from 'koota';

const world = { test: (value: object) => 'spawn' in value, dispose: (w: World) => w.destroy() };
export const glue = { snapshots: false, codecs: { world } };

import { defineGame } from 'lockstep-rts';
import { Cache } from './cache.ts';
import { commands } from './commands.ts';
import { view } from './fog.ts';
import { readOptions } from './options.ts';
import { init } from './start.ts';
import { step } from './step.ts';

export const skirmish = defineGame({
  name: 'skirmish',
  version: '1',
  commands,
  options: readOptions,
  cache: (setup) => new Cache(setup),
  init,
  step,
  view,
});

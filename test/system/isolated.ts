import assert from 'node:assert/strict';
import { networkInterfaces } from 'node:os';

assert.deepEqual(
  Object.keys(networkInterfaces()),
  ['lo'],
  'run this through web-rtc.test.ts, which isolates it',
);

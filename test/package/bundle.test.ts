import { expect, test } from 'vitest';
import { bundleHello } from '../support/bundle.ts';

test("hello's browser bundle holds nothing that hello does not use", async () => {
  const names = (await bundleHello()).modules.map(([name]) => name);
  const unwanted =
    /src\/(server|testkit|cli|sim\/spatial|transport\/(p2p|predict|referee|join-view|lobby|web-socket)|engine\/(mesh|datagram|referee|thin))|node_modules\/(ws|fast-check)\//;
  expect(names.some((name) => name.endsWith('src/engine/peer/peer.ts'))).toBe(true);
  expect(names.filter((name) => unwanted.test(name))).toEqual([]);
});

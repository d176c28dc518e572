import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { plantedBugs } from './bugs.ts';

test.each(await plantedBugs())('the code still has a place for the bug: $name', ({ file, find, replace }) => {
  const source = readFileSync(new URL(`../../../${file}`, import.meta.url), 'utf8');
  expect(source.split(find).length - 1, `times that ${file} holds ${JSON.stringify(find)}`).toBe(1);
  expect(replace).not.toBe(find);
});

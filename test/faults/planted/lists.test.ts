import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PLANTED_BUGS } from './bugs.ts';

test.each(PLANTED_BUGS)('the code still has a place for the bug: $name', ({ file, find, replace }) => {
  const source = readFileSync(new URL(`../../../${file}`, import.meta.url), 'utf8');
  expect(source.split(find).length - 1, `times that ${file} holds ${JSON.stringify(find)}`).toBe(1);
  expect(replace).not.toBe(find);
});

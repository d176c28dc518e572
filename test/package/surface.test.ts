import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../cli/commands.ts';
import { read } from '../support/sources.ts';

function exportsOf(file) {
  return [...read(file).matchAll(/export (?:type )?(?:\{([^}]*)\}|\*) from '([^']+)'/g)].flatMap(
    ([, names, from]) => {
      const source = posix.join(posix.dirname(file), from);
      if (names === undefined) return exportsOf(source);
      const declared = names.split(',').map((name) => name.replace(/^\s*(type )?/, '').trim());
      return declared
        .filter(Boolean)
        .map((name) => ({ name: name.split(' as ').at(-1), own: name.split(' as ')[0], source }));
    },
  );
}

const sourceOf = (target) => target['lockstep-source'] ?? (target.default && sourceOf(target.default));
const exported = Object.entries(JSON.parse(read('package.json')).exports).flatMap(([path, target]) =>
  sourceOf(target)
    ? exportsOf(sourceOf(target)).map((each) => ({ ...each, path: `lockstep-rts${path.slice(1)}` }))
    : [],
);

const importedForEffect = Object.entries(JSON.parse(read('package.json')).exports)
  .filter(([, target]) => sourceOf(target) && exportsOf(sourceOf(target)).length === 0)
  .map(([path]) => `lockstep-rts${path.slice(1)}`);

function flagsOf(command, path = `cli ${command.name()}`) {
  const below = command.commands.flatMap((each) => flagsOf(each, `${path} ${each.name()}`));
  return [path, ...command.options.map(({ long }) => `${path} ${long}`), ...below];
}

test('the surface is what surface.txt promises', async () => {
  const commands = await Promise.all([...COMMANDS.values()].map((load) => load()));
  const present = [
    ...importedForEffect,
    ...exported.map(({ path, name }) => `${path} ${name}`),
    ...commands.flatMap((each) => flagsOf(each)),
  ];
  const promised = read('surface.txt')
    .split('\n')
    .filter((line) => line && !line.startsWith('#'));
  expect(
    promised.filter((line) => !present.includes(line)),
    'gone, which breaks programs',
  ).toEqual([]);
  expect(
    present.filter((line) => !promised.includes(line)),
    'new: list them if they are here for good',
  ).toEqual([]);
});

test('every export has TSDoc', () => {
  const isDocumented = ({ own, source }) =>
    new RegExp(`\\*/\\nexport (async )?(function\\*?|const|class|interface|type) ${own}\\b`).test(
      read(source),
    );
  expect(exported.filter((each) => !isDocumented(each)).map(({ name }) => name)).toEqual([]);
});

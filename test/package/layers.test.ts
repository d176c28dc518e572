import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn, read } from '../support/sources.ts';

const LAYERS = [
  'src/sim',
  'src/sim/spatial',
  'src/engine',
  'src/replay',
  'src/transport',
  'src/server',
  'src/testkit',
  'examples',
  'src/cli',
];
const layerOf = (file) => LAYERS.findLastIndex((folder) => file.startsWith(`${folder}/`));
const codeOf = (file) => read(file).replace(/\/\*[\s\S]*?\*\/|(^|\s)\/\/.*/g, '');
const importsOf = (file) =>
  [...codeOf(file).matchAll(/(?:from |import\(|import )'([^']+)'/g)].map(([, specifier]) => specifier);
const relativeImportsOf = (file) =>
  importsOf(file).flatMap((specifier) =>
    specifier.startsWith('.') ? posix.join(posix.dirname(file), specifier) : [],
  );
const sources = filesIn('src', '.ts');

test('a folder imports only from those before it', () => {
  const layered = sources.filter((file) => layerOf(file) >= 0);
  const upward = layered.flatMap((file) =>
    relativeImportsOf(file)
      .filter((target) => layerOf(target) > layerOf(file) || layerOf(target) < 0)
      .map((target) => `${file} imports ${target}`),
  );
  expect(layered.length).toBeGreaterThan(100);
  expect(upward).toEqual([]);
});

test('examples import only the public paths', () => {
  const inside = filesIn('examples', '.ts').flatMap(relativeImportsOf);
  expect(inside.filter((target) => !target.startsWith('examples/'))).toEqual([]);
});

test('entry files only re-export', () => {
  const entries = sources.filter((file) => layerOf(file) < 0);
  expect(entries).toContain('src/index.ts');
  for (const file of entries)
    expect(
      codeOf(file)
        .replace(/export (type )?(\{[^}]*\}|\*) from '[^']+';/g, '')
        .trim(),
      file,
    ).toBe('');
});

test('the simulation, the protocol and the core of replays use nothing of Node or the DOM', () => {
  const HOST =
    /(?<![.\w'])(window|document|navigator|process|Buffer|performance|crypto|console|Date|globalThis)\.|(?<![.\w])(setTimeout|setInterval|queueMicrotask|structuredClone|fetch|require)\((?![\w ]+:)|new (TextEncoder|TextDecoder|WebSocket|Date)\b|'node:|'#platform'|Math\.random/;
  const hostSide = ['src/replay/files.ts', 'src/replay/host-clock.ts'];
  const core = sources.filter((file) => /^src\/(sim|engine|replay)\//.test(file) && !hostSide.includes(file));
  expect(
    core.flatMap((file) => (HOST.test(codeOf(file)) ? `${file}: ${HOST.exec(codeOf(file))[0]}` : [])),
  ).toEqual([]);
  for (const file of hostSide) expect(codeOf(file)).toMatch(HOST);
});

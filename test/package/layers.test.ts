import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn, read } from '../support/sources.ts';

const ENGINE = ['time', 'protocol', 'lockstep', 'playback', 'room', 'client', 'matchmaking', 'mesh', 'peer'];
const LAYERS = [
  'sim',
  'sim/spatial',
  ...ENGINE.map((folder) => `engine/${folder}`),
  'replay',
  'transport',
  'match',
  'server',
  'testkit',
  'integrations',
  'examples',
  'cli',
  'exports',
];
const layerOf = (file) => LAYERS.findLastIndex((folder) => file.startsWith(`${folder}/`));
const codeOf = (file) => read(file).replace(/\/\*[\s\S]*?\*\/|(^|\s)\/\/.*/g, '');
const importsOf = (file) =>
  [...codeOf(file).matchAll(/(?:from |import\(|import )'([^']+)'/g)].map(([, specifier]) => specifier);
const relativeImportsOf = (file) =>
  importsOf(file).flatMap((specifier) =>
    specifier.startsWith('.') ? posix.join(posix.dirname(file), specifier) : [],
  );
const sources = [...new Set(LAYERS.map((folder) => folder.split('/')[0]))].flatMap((folder) =>
  filesIn(folder, '.ts'),
);

test('a folder imports only from those before it', () => {
  const upward = sources.flatMap((file) =>
    relativeImportsOf(file)
      .filter((target) => layerOf(target) > layerOf(file) || layerOf(target) < 0)
      .map((target) => `${file} imports ${target}`),
  );
  expect(sources.length).toBeGreaterThan(100);
  expect(sources.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(upward).toEqual([]);
});

test('a client and a mesh import nothing of the room', () => {
  const imported = ['engine/client', 'engine/matchmaking/client', 'engine/mesh', 'engine/peer']
    .flatMap((folder) => filesIn(folder, '.ts'))
    .flatMap(relativeImportsOf);
  expect(imported.filter((target) => target.startsWith('engine/room/'))).toEqual([]);
});

test('examples import only the public paths', () => {
  const inside = filesIn('examples', '.ts').flatMap(relativeImportsOf);
  expect(inside.filter((target) => !target.startsWith('examples/'))).toEqual([]);
});

test('entry files only re-export, or import a file for its effect', () => {
  const entries = filesIn('exports', '.ts');
  expect(entries).toContain('exports/index.ts');
  for (const file of entries)
    expect(
      codeOf(file)
        .replace(/export (type )?(\{[^}]*\}|\*) from '[^']+';|import '[^']+';/g, '')
        .trim(),
      file,
    ).toBe('');
});

test('the simulation, the protocol and the core of replays use nothing of Node or the DOM', () => {
  const HOST =
    /(?<![-.\w'])(window|document|navigator|process|Buffer|performance|crypto|console|Date|globalThis)\.|(?<![.\w])(setTimeout|setInterval|queueMicrotask|structuredClone|fetch|require)\((?![\w ]+:)|new (TextEncoder|TextDecoder|WebSocket|Date)\b|'node:|'#platform'|Math\.random/;
  const hostSide = ['replay/files.ts', 'replay/host-clock.ts', 'sim/misuse/warn.ts'];
  const core = sources.filter((file) => /^(sim|engine|replay)\//.test(file) && !hostSide.includes(file));
  expect(
    core.flatMap((file) => (HOST.test(codeOf(file)) ? `${file}: ${HOST.exec(codeOf(file))[0]}` : [])),
  ).toEqual([]);
  for (const file of hostSide) expect(codeOf(file)).toMatch(HOST);
});

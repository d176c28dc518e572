import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { hostClock } from '../../replay/host-clock.ts';
import { areGlobalsPatched, withMatchGlobals } from '../../sim/libraries/match-globals.ts';
import { dropInMath } from '../../sim/numbers/drop-in-math.ts';
import { math } from '../../sim/numbers/math.ts';

const describeAll = (object) =>
  Object.entries(Object.getOwnPropertyDescriptors(object)).map(([key, { value, ...flags }]) => [
    key,
    value?.name,
    value?.length,
    flags,
  ]);
const describeGlobals = () =>
  [Math, Date, Date.prototype, Object.getPrototypeOf(performance)].map(describeAll);
const host = { Date, dateNow: Date.now, now: performance.now.bind(performance), globals: describeGlobals() };
const unpatched = [areGlobalsPatched(), withMatchGlobals({ random: () => 2, nowMs: () => 0 }, Math.random)];
await import('lockstep-rts/patch-globals');

const EPOCH_MS = Date.UTC(2000, 0, 1);
const timeOf = (date) => date.getTime();
const match = (nowMs) => ({ random: () => nowMs / 1000, nowMs: () => nowMs });

test('without the import, the seam only runs the job', () => {
  expect(unpatched[0]).toBe(false);
  expect(unpatched[1]).toBeLessThan(1);
  expect(areGlobalsPatched()).toBe(true);
});

test('every function of Math is either exactly specified or ours', () => {
  const exact = 'abs ceil clz32 f16round floor fround imul max min round sign sqrt sumPrecise trunc'.split(
    ' ',
  );
  const others = Object.getOwnPropertyNames(Math).filter(
    (name) => typeof Math[name] === 'function' && !exact.includes(name),
  );
  expect(others.sort()).toEqual([...Object.keys(math), 'random'].sort());
  for (const [name, ours] of Object.entries(dropInMath)) {
    for (let x = -3; x < 3; x += 0.013) expect(Math[name](x, 1.7), name).toBe(ours(x, 1.7));
  }
});

test('arguments are converted as Math converts them', () => {
  for (const name of Object.keys(math)) {
    const toNumber = vi.fn(() => 0.5);
    expect(Math[name]({ valueOf: toNumber }, '2'), name).toBe(math[name](0.5, 2));
    expect(toNumber).toHaveBeenCalledTimes(1);
    expect(Math[name](null, true), name).toBe(math[name](0, 1));
    expect(Math[name](), name).toBe(name === 'hypot' ? 0 : NaN);
    expect(() => Math[name](1n, 1n), name).toThrow(TypeError);
    expect(() => new Math[name](1), name).toThrow(TypeError);
  }
  expect([Math.hypot(3, 4, undefined), Math.hypot('2', 3, [6]), Math.hypot(NaN, Infinity)]).toEqual([
    NaN,
    7,
    Infinity,
  ]);
});

test('names, lengths and property flags are those of the host', () => {
  expect(describeGlobals()).toEqual(host.globals);
  expect(Object.keys(globalThis)).not.toContain('Date');
});

test('in a match, random numbers and clocks follow it, through captured references too', () => {
  const { random } = Math;
  const { now: dateNow } = Date;
  const now = performance.now.bind(performance);
  const read = () => [random(), now(), dateNow(), timeOf(new Date()), Date()];
  expect(withMatchGlobals(match(62.5), read)).toEqual([
    0.0625,
    62.5,
    EPOCH_MS + 62,
    EPOCH_MS + 62,
    'Sat Jan 01 2000 00:00:00 GMT+0000 (Coordinated Universal Time)',
  ]);
});

test("outside a match, they and the engine's clock are the host's", () => {
  const check = () => {
    for (const [hosts, patched] of [
      [host.dateNow, Date.now],
      [host.dateNow, () => timeOf(new Date())],
      [host.now, () => performance.now()],
      [host.now, () => hostClock.now()],
    ]) {
      const times = [hosts(), patched(), hosts()];
      expect(times).toEqual(times.toSorted((a, b) => a - b));
    }
    expect(Date.parse(Date())).toBeGreaterThan(Date.UTC(2020));
    expect(Math.random()).not.toBe(Math.random());
  };
  withMatchGlobals(match(5), () => withMatchGlobals(undefined, check));
  check();
});

test('matches nest, and a throw restores the outer one', () => {
  withMatchGlobals(match(1), () => {
    expect(withMatchGlobals(match(2), () => performance.now())).toBe(2);
    expect(() => withMatchGlobals(match(3), () => JSON.parse('{'))).toThrow(SyntaxError);
    expect(performance.now()).toBe(1);
  });
});

test('dates keep their class, their subclasses and their given times', () => {
  class Deadline extends Date {}
  withMatchGlobals(match(7), () => {
    const deadline = new Deadline();
    for (const type of [Deadline, Date, host.Date]) expect(deadline).toBeInstanceOf(type);
    expect([deadline.getTime(), Deadline.now()]).toEqual([EPOCH_MS + 7, EPOCH_MS + 7]);
    expect(new host.Date(0)).toBeInstanceOf(Date);
    expect(new Date().constructor).toBe(Date);
    expect([new Date(5), new Date(undefined), new Date(2020, 1)].map(Number)).toEqual([
      5,
      NaN,
      +new host.Date(2020, 1),
    ]);
  });
});

test('a second copy of the package changes nothing, and reaches the same wrappers', async () => {
  const wrappers = () => [Math.sin, Math.random, Date, Date.now, performance.now];
  const before = wrappers();
  vi.resetModules();
  await import('lockstep-rts/patch-globals');
  const second = await import('../../sim/libraries/match-globals.ts');
  expect(second.withMatchGlobals).not.toBe(withMatchGlobals);
  for (const [index, wrapper] of wrappers().entries()) expect(wrapper).toBe(before[index]);
  expect(second.withMatchGlobals(match(500), Math.random)).toBe(0.5);
});

test('a library imported next captures our functions: in Node, in a worker and in a bundle', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-patch-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const root = join(import.meta.dirname, '../..');
  const write = (name, code) => {
    writeFileSync(join(folder, name), code);
    return join(folder, name);
  };
  const run = (...flags) => execFileSync(process.execPath, flags, { cwd: root, encoding: 'utf8' });
  write(
    'library.mjs',
    'export const { random } = Math; export const now = performance.now.bind(performance);',
  );
  const main = write(
    'main.mjs',
    `import '${root}/exports/patch-globals.ts';
    import { now, random } from './library.mjs';
    import { withMatchGlobals } from '${root}/sim/libraries/match-globals.ts';
    console.log(withMatchGlobals({ random: () => 2, nowMs: () => 3 }, () => [random(), now()].join()));`,
  );
  await build({
    configFile: false,
    logLevel: 'error',
    build: {
      outDir: join(folder, 'out'),
      lib: { entry: main, formats: ['es'], fileName: () => 'bundle.mjs' },
    },
  });
  const bundle = join(folder, 'out/bundle.mjs');
  expect(run('--import', 'tsx', main)).toBe('2,3\n');
  expect(run(bundle)).toBe('2,3\n');
  expect(run('-e', 'new worker_threads.Worker(process.argv[1])', bundle)).toBe('2,3\n');
});

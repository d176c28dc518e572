import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { engineName } from '../../transport/platform/engine-name.ts';
import { ROOT } from '../support/sources.ts';

const BLINK = 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)';
const IOS = 'Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)';

test.each([
  [{ node: '22.1.0' }, 'Node 22.1.0'],
  [{ node: '22.6.0', bun: '1.2.3' }, 'Bun 1.2.3'],
  [{ node: '20.11.1', deno: '2.1.4' }, 'Deno 2.1.4'],
  [{ node: '20.18.0', electron: '33.2.0' }, 'Electron 33.2.0'],
])('a runtime with the versions %j is %s', (versions, name) => {
  expect(engineName({ versions })).toBe(name);
});

test.each([
  ['Chrome 126', `${BLINK} Chrome/126.0.0.0 Safari/537.36`],
  ['Chrome 126', `${BLINK} HeadlessChrome/126.0.0.0 Safari/537.36`],
  ['Chrome 126', `${BLINK} Version/4.0 Chrome/126.0.6478.71 Mobile Safari/537.36`],
  ['Edge 126', `${BLINK} Chrome/126.0.0.0 Safari/537.36 Edg/126.0.0.0`],
  ['Electron 33.2.0', `${BLINK} game/1.0.0 Chrome/130.0.6723.118 Electron/33.2.0 Safari/537.36`],
  ['Firefox 128', 'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0'],
  ['Safari 17', `${IOS} Version/17.5 Mobile/15E148 Safari/604.1`],
  ['WebKit on iOS 17', `${IOS} CriOS/126.0.6478.54 Mobile/15E148 Safari/604.1`],
  ['WebKit on iOS 17', `${IOS} FxiOS/127.0 Mobile/15E148 Safari/605.1.15`],
  ['WebKit', `${IOS} Mobile/15E148`],
  ['Bun 1.2.3', 'Bun/1.2.3'],
  ['Deno 2.1.4', 'Deno/2.1.4'],
  ['an unknown engine', undefined],
])('%s is known by its user agent', (name, userAgent) => {
  expect(engineName({ userAgent })).toBe(name);
});

test('the real Bun is not taken for Node', () => {
  const bun = (...words) =>
    execFileSync(join(ROOT, 'node_modules/.bin/bun'), words, { cwd: ROOT, encoding: 'utf8' }).trim();
  const program = "console.log((await import('./transport/platform/node.ts')).engine)";
  expect(bun('--no-install', '--eval', program)).toBe(`Bun ${bun('--version')}`);
});

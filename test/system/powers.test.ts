import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { launchChromium, launchFirefox } from '../support/browsers.ts';
import { ROOT } from '../support/sources.ts';

const { outputFiles } = buildSync({
  entryPoints: [join(import.meta.dirname, 'powers-program.ts')],
  ...{ bundle: true, write: false, globalName: 'program' },
});
const call = `(() => { ${outputFiles[0].text}; return program.run(); })()`;

const inShell = (program) =>
  execFileSync(program, ['-'], { input: `console.log(${call})`, encoding: 'utf8' });

async function inBrowser(browser) {
  try {
    return await (await browser.newPage()).evaluate(call);
  } finally {
    await browser.close();
  }
}

test('the check lets pass just those families of powers on which all engines agree', async ({
  onTestFinished,
}) => {
  const proxy = createServer((_, response) => response.end());
  onTestFinished(() => void proxy.close());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const engines = [
    inShell(process.execPath),
    inShell(join(ROOT, 'node_modules/.bin/bun')),
    await inBrowser(await launchFirefox(proxy.address().port)),
    await inBrowser(await launchChromium()),
  ].map((text) => JSON.parse(text));
  const names = Object.keys(engines[0]);
  const agreed = names.filter((name) => new Set(engines.flatMap((each) => each[name].hashes)).size === 1);
  expect(agreed).toEqual(names.filter((name) => engines[0][name].passes));
  expect(agreed).toEqual(expect.arrayContaining(['x ** 2', '2 ** whole']));
});

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cli } from '../cli/run-cli.ts';

test("a game's TypeScript is compiled with no call added to its closures", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-load-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'game.ts');
  writeFileSync(
    file,
    `import { defineGame } from 'lockstep-rts';
     function outer(): unknown { const inner = (): number => 1; return inner; }
     console.log(String(outer));
     export default defineGame({ name: 'idle', version: '1', commands: {}, init: () => ({}), step() {} });`,
  );
  const { stdout } = await cli('match', '--game', file, '--turns', '1');
  expect(stdout).toContain('const inner = () => 1;');
});

// The gallery of games for the `check` command. To add one, add a file:
//
// - `broken/NAME.ts` or `correct/NAME.ts`, or `NAME/game.ts` there with its other modules beside it. JavaScript will do.
// - A broken game's first line is `// Fails as KIND: /what the report says/`. If the report should name a line
//   of the game, that line ends in `// !`.
// - `packages/NAME/index.js` (CommonJS) or `index.mjs` is installed as the dependency NAME. So is all of ours.
import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { ROOT } from '../../support/sources.ts';

const HERE = import.meta.dirname;
const MAX_OUTPUT = 3000;

export const GAMES = ['broken', 'correct'].flatMap((group) =>
  readdirSync(join(HERE, group), { withFileTypes: true }).map((entry) => {
    const path = join(group, entry.name);
    const files = entry.isFile()
      ? [path]
      : readdirSync(join(HERE, path), { recursive: true }).map((each) => join(path, each));
    const file = entry.isFile() ? path : files.find((each) => /^game\.\w+$/.test(basename(each)));
    const [, kind, says] =
      /^\/\/ Fails as (\S+): \/(.*)\/\n/.exec(readFileSync(join(HERE, file), 'utf8')) ?? [];
    if (group === 'broken' && !kind) throw new Error(`${file} does not say how it fails`);
    const marked = files
      .filter((each) => /\.[cm]?[jt]s$/.test(each))
      .flatMap((each) => {
        const line = readFileSync(join(HERE, each), 'utf8')
          .split('\n')
          .findIndex((text) => text.endsWith('// !'));
        return line < 0 ? [] : `${each}:${line + 1}:`;
      });
    return { name: entry.name.replace(/\.\w+$/, ''), file, kind, says, at: marked[0] };
  }),
);

/** Copies the gallery into a new folder, as a project with its packages installed. The caller removes the folder. */
export function installGallery() {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-gallery-'));
  const project = join(folder, 'project');
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  cpSync(HERE, project, { recursive: true });
  for (const name of readdirSync(join(HERE, 'packages'))) {
    const installed = join(project, 'node_modules', name);
    cpSync(join(HERE, 'packages', name), installed, { recursive: true });
    const main = existsSync(join(installed, 'index.mjs')) ? 'index.mjs' : 'index.js';
    writeFileSync(join(installed, 'package.json'), JSON.stringify({ name, main }));
  }
  return { folder, project };
}

/** Says how the command misjudges a game, or nothing if it is right. `cli` is Node's arguments for the command. */
export async function misjudgement({ file, kind, says, at }, { project, cli, flags }) {
  const { code, output } = await new Promise((resolve) => {
    execFile(
      process.execPath,
      [...cli, 'check', join(project, file), ...flags],
      { cwd: ROOT },
      (error, out, err) => resolve({ code: error?.code ?? 0, output: (out + err).slice(0, MAX_OUTPUT) }),
    );
  });
  if (!kind) return code === 0 && !output.includes('Not checked') ? undefined : `a false failure: ${output}`;
  if (code === 0) return `a false pass: ${output}`;
  const isRight =
    code === 1 &&
    output.includes(`(${kind})`) &&
    new RegExp(says, 's').test(output) &&
    output.includes(at ?? '');
  return isRight ? undefined : `not the report that was expected: ${output}`;
}

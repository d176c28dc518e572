// The `check` command as users run it, compiled, beside release 1's.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkOutRelease1 } from '../test/release-1/checkout.ts';
import { ROOT } from '../test/support/sources.ts';
import { quantile, type Row } from './measure.ts';

const ROUNDS = 5;
const MAX_MB = 400;
const HERE = join(import.meta.dirname, 'check');

function compiled(project: string): string {
  execFileSync('npx', ['--no-install', 'tsc', '--noCheck', '-p', 'tsconfig.build.json'], { cwd: project });
  return join(project, JSON.parse(readFileSync(join(project, 'package.json'), 'utf8')).bin['lockstep-rts']);
}

export default function bench(): Row[] {
  const release1 = checkOutRelease1();
  const usageFile = join(release1, 'usage.jsonl');

  /** One copy of the game runs beside the command at a time, so the peak is at most the sum of two. */
  function check(cli: string, game: string, ...flags: string[]) {
    writeFileSync(usageFile, '');
    const startedAtMs = performance.now();
    execFileSync(
      process.execPath,
      ['--require', join(HERE, 'usage.cjs'), cli, 'check', join(HERE, game), '--seed', '1', ...flags],
      { env: { ...process.env, USAGE_FILE: usageFile } },
    );
    const wallMs = performance.now() - startedAtMs;
    const used = readFileSync(usageFile, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const peakOf = (isCopy: boolean) =>
      Math.max(0, ...used.filter((each) => each.isCopy === isCopy).map(({ maxRSS }) => maxRSS));
    const cpuMs = used.reduce((sum, each) => sum + each.cpuMs, 0);
    return { wallMs, cpuMs, peakMb: ((peakOf(false) + peakOf(true)) * 1024) / 1e6 };
  }

  try {
    const clis = [ROOT, release1].map(compiled);
    const rounds = Array.from({ length: ROUNDS }, () => clis.map((cli) => check(cli, 'small-game.ts')));
    const small = (what: string, key: 'wallMs' | 'cpuMs'): Row => {
      const [ours, theirs] = [0, 1].map((side) =>
        quantile(
          rounds.map((round) => round[side][key]),
          0.5,
        ),
      );
      return {
        what,
        unit: 'ms',
        ours,
        against: 'release 1',
        theirs,
        target: 'at most 2×',
        met: ours <= 2 * theirs,
      };
    };
    const peakMb = (cli: string, ...flags: string[]) => check(cli, 'large-game.ts', ...flags).peakMb;
    const usual = peakMb(clis[0]);
    const longer = peakMb(clis[0], '--runs', '2', '--turns', '1500');
    const memory = { unit: 'MB', target: `under ${MAX_MB} MB` };
    return [
      small('A default check of a small game', 'wallMs'),
      small('The same in CPU time, of all its processes', 'cpuMs'),
      {
        what: 'Peak memory of a default check of a 4 MiB state',
        ...memory,
        ours: usual,
        against: 'release 1, two matches',
        theirs: peakMb(clis[1], '--runs', '2'),
        met: usual < MAX_MB,
      },
      {
        what: 'The same with two matches of 1,500 turns',
        ...memory,
        ours: longer,
        against: 'the default',
        theirs: usual,
        met: longer < MAX_MB,
      },
    ];
  } finally {
    rmSync(release1, { recursive: true, force: true });
  }
}

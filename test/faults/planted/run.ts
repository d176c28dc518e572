// Plants each listed bug in turn, and fails unless its seeded simulation catches it.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Argument, Command } from 'commander';
import { wholeIn } from '../../../cli/support/flags.ts';
import { SIMULATIONS } from '../simulations.ts';
import { PLANTED_BUGS } from './bugs.ts';

const TIMEOUT_MS = 600_000;
/** A replacement that names something which has since been renamed fails every seed, and shows nothing. */
const STALE_REPLACEMENT = /is not defined|is not a function|Cannot (read|set) properties/;

const names = Object.keys(SIMULATIONS);
const program = new Command('npm run planted --')
  .addArgument(new Argument('[simulations...]', 'whose bugs to plant').choices(names).default(names))
  .option('--only <text>', 'only the bugs whose names contain this', '')
  .option('--seeds <n>', 'how many seeds to try (default: those of npm test)', wholeIn(1, 1e9))
  .parse();
const options = program.opts();

function firstFailure(simulation, from, count, bug?) {
  const hook = bug ? ['--import', new URL('hook.mjs', import.meta.url).href] : [];
  const script = fileURLToPath(new URL('first-failure.ts', import.meta.url));
  const output = execFileSync(
    process.execPath,
    ['--conditions=lockstep-source', ...hook, '--import', 'tsx', script, simulation, `${from}`, `${count}`],
    { env: { ...process.env, PLANTED_BUG: JSON.stringify(bug) }, encoding: 'utf8', timeout: TIMEOUT_MS },
  );
  return JSON.parse(output);
}

function hunt(bug) {
  const { testSeeds } = SIMULATIONS[bug.simulation];
  const seeds = options.seeds ?? bug.seeds ?? testSeeds;
  const failure = firstFailure(bug.simulation, 0, seeds, bug);
  if (!failure) return { isCaught: false, text: `SURVIVED ${seeds} seeds` };
  const { seed, message } = failure;
  if (STALE_REPLACEMENT.test(message)) return { isCaught: false, text: `DOES NOT RUN: ${message}` };
  if (firstFailure(bug.simulation, seed, 1))
    return { isCaught: false, text: `UNDECIDED: seed ${seed} fails without the bug too` };
  const beyond = seed >= testSeeds ? ', which npm test does not play' : '';
  return { isCaught: true, text: `caught by seed ${seed}${beyond}: ${message}` };
}

const bugs = PLANTED_BUGS.filter(
  ({ simulation, name }) => program.processedArgs[0].includes(simulation) && name.includes(options.only),
);
if (bugs.length === 0) program.error('no planted bug matches');
let caught = 0;
for (const bug of bugs) {
  const { isCaught, text } = hunt(bug);
  console.log(`${bug.simulation}: ${bug.name}\n  ${text}`);
  if (isCaught) caught++;
}
console.log(`${caught} of ${bugs.length} planted bugs were caught`);
if (caught < bugs.length) process.exitCode = 1;

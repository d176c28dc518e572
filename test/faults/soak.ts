// Plays many seeds of the fault simulations. Each soak draws a new range, so that soaks add up.
import { randomInt } from 'node:crypto';
import { Argument, Command } from 'commander';
import { wholeIn } from '../../cli/support/flags.ts';
import { rerunCommand, SIMULATIONS } from './simulations.ts';

const PROGRESS_SEEDS = 1000;

const names = Object.keys(SIMULATIONS);
const program = new Command('npm run soak --')
  .addArgument(new Argument('[simulations...]', 'which to run').choices(names).default(names))
  .option('--from <seed>', 'the first seed (default: a random one)', wholeIn(0, 1e15))
  .option('--count <n>', 'how many seeds', wholeIn(1, 1e9), 20_000)
  .parse();
const { from = randomInt(1e6, 1e12), count } = program.opts();

for (const name of program.processedArgs[0]) {
  const run = await SIMULATIONS[name].load();
  console.log(`${name}: seeds ${from} to ${from + count - 1}`);
  const startedAtMs = performance.now();
  let failures = 0;
  for (let seed = from; seed < from + count; seed++) {
    try {
      await run(seed);
    } catch (error) {
      console.error(count === 1 ? error : error.message.split('\n')[0]);
      console.error(`  rerun: ${rerunCommand(name, seed)}`);
      failures++;
    }
    const played = seed - from + 1;
    if (played % PROGRESS_SEEDS === 0 && played < count)
      console.log(`${name}: ${played} played, ${failures} failed`);
  }
  const seedMs = (performance.now() - startedAtMs) / count;
  console.log(`${name}: ${count - failures} passed, ${failures} failed, ${seedMs.toFixed(1)} ms a seed`);
  if (failures > 0) process.exitCode = 1;
}

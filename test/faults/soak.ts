import { Command } from 'commander';
import { wholeIn } from '../../cli/support/flags.ts';

const SIMULATIONS = {
  room: async () => (await import('./room-simulation.ts')).runRoomFaults,
  mesh: async () => (await import('./mesh-simulation.ts')).runMeshFaults,
};

const program = new Command('npm run soak --')
  .argument('[kinds...]', 'room, mesh or both', Object.keys(SIMULATIONS))
  .option('--from <seed>', 'the first seed', wholeIn(0, 1e15), 0)
  .option('--count <n>', 'how many seeds', wholeIn(1, 1e9), 20_000)
  .parse();
const { from, count } = program.opts();

for (const kind of program.processedArgs[0]) {
  const run = await SIMULATIONS[kind]();
  let failures = 0;
  for (let seed = from; seed < from + count; seed++) {
    try {
      await run(seed);
    } catch (error) {
      console.error(count === 1 ? error : error.message);
      failures++;
    }
  }
  console.log(`${kind}: ${count - failures} passed, ${failures} failed`);
  if (failures > 0) process.exitCode = 1;
}

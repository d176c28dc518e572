// Plays a range of seeds in a process of its own, and prints the first that fails as JSON, or null.
import { SIMULATIONS } from '../simulations.ts';

const [simulation, from, count] = process.argv.slice(2);
const run = await SIMULATIONS[simulation].load();
let failure = null;
for (let seed = Number(from); seed < Number(from) + Number(count) && !failure; seed++) {
  try {
    await run(seed);
  } catch (error) {
    failure = { seed, message: (error.cause ?? error).message.split('\n')[0] };
  }
}
console.log(JSON.stringify(failure));

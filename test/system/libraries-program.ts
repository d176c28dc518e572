// Records a live match of a game, or verifies its replay, in whichever JavaScript engine runs this.
import { readFileSync, writeFileSync } from 'node:fs';
import { prepare } from 'lockstep-rts';
import { verifyReplay } from 'lockstep-rts/replay';
import { playWithJoiner } from '../libraries/third-party/live.ts';

const [job, module, file] = process.argv.slice(2);
const { default: game } = await import(module);
if (job === 'record') writeFileSync(file, (await playWithJoiner(game)).bytes);
else {
  const bytes = readFileSync(file);
  await prepare(game, bytes);
  console.log(JSON.stringify({ isBun: 'bun' in process.versions, ...verifyReplay(game, bytes) }));
}

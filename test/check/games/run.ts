import { rmSync } from 'node:fs';
import { Command } from 'commander';
import { wholeIn } from '../../../cli/support/flags.ts';
import { GAMES, installGallery, misjudgement } from './judge.ts';

const program = new Command('npm run gallery --')
  .description('run a default check of each game in the gallery, on many seeds')
  .argument('[names...]', 'only these games')
  .option('--seeds <n>', 'the number of seeds', wholeIn(1, 10_000), 20)
  .option('--from <n>', 'the first seed', wholeIn(0, 1e9), 1)
  .parse();
const { seeds, from } = program.opts();
const unknown = program.args.find((name) => !GAMES.some((game) => game.name === name));
if (unknown) program.error(`the gallery has no game ${unknown}`);

const { folder, project } = installGallery();
try {
  const games = GAMES.filter(({ name }) => program.args.length === 0 || program.args.includes(name));
  // Seeds are the outer loop, so that a run which is cut short has tried every game.
  for (let seed = from; seed < from + seeds; seed++) {
    let right = 0;
    for (const game of games) {
      const flags = ['--seed', `${seed}`];
      const wrong = await misjudgement(game, { project, cli: ['dist/cli/main.js'], flags });
      if (wrong) console.log(`${game.file}, seed ${seed}: ${wrong}`);
      else right++;
    }
    console.log(`seed ${seed}: right on ${right} of ${games.length} games`);
    if (right < games.length) process.exitCode = 1;
  }
} finally {
  rmSync(folder, { recursive: true });
}

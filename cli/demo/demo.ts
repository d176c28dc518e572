import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Command } from 'commander';
import { readFile } from '../../replay/files.ts';
import { openReplay } from '../../replay/playing/player.ts';
import { createSimulation } from '../../sim/simulation.ts';
import { jsonFlag, wholeIn } from '../support/flags.ts';
import { loadGame } from '../support/load-game.ts';
import { readText } from '../support/text-file.ts';
import { type DemoOptions, startDemo } from './demo-server.ts';

interface ServingFlags {
  readonly port: number;
  readonly host: string;
  readonly json?: boolean;
}

function serving(name: string, port: number): Command {
  return new Command(name)
    .option('--port <port>', 'the port to listen on; 0 picks a free one', wholeIn(0, 65_535), port)
    .option('--host <host>', 'the address to listen on; 0.0.0.0 lets other computers in', '127.0.0.1')
    .addOption(jsonFlag());
}

async function serve(
  { port, host, json }: ServingFlags,
  given: Pick<DemoOptions, 'map' | 'replay'>,
): Promise<void> {
  const folder = join(createRequire(import.meta.url).resolve('lockstep-rts/package.json'), '../dist/demo');
  const demo = await startDemo({ folder, port, host, ...given });
  const url = given.replay ? `${demo.url}?replay` : demo.url;
  console.log(
    json ? JSON.stringify({ url, port: demo.port }) : `Open ${url} in a browser. Ctrl+C stops the server.`,
  );
}

export function demoCommand(): Command {
  return serving('demo', 8080)
    .description('serve the playable examples, with a relay')
    .option('--map <file>', 'a .map file to play skirmish on (default: a map made from the seed)')
    .action(async (flags: ServingFlags & { map?: string }) => {
      const map = flags.map === undefined ? undefined : readText(flags.map);
      // A map that cannot be played is refused here, and not later in the browser.
      if (map !== undefined) createSimulation((await loadGame()).game, { players: 2, options: { map } });
      await serve(flags, { map });
    });
}

export function viewCommand(): Command {
  return serving('view', 0)
    .description('watch a skirmish replay in the browser')
    .argument('<file>', 'the replay')
    .action(async (file: string, flags: ServingFlags) => {
      const replay = readFile(file);
      // Likewise a file that is no replay, or is another game's.
      openReplay((await loadGame()).game, replay).close();
      await serve(flags, { replay });
    });
}

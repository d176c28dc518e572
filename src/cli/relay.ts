import { Command } from 'commander';
import { startRelay } from '../server/relay.ts';
import { jsonFlag, wholeIn } from './flags.ts';

export function relayCommand(): Command {
  return new Command('relay')
    .description('run a relay server')
    .option('--port <port>', 'the port to listen on; 0 picks a free one', wholeIn(0, 65_535), 8080)
    .option('--host <host>', 'the address to listen on', '127.0.0.1')
    .addOption(jsonFlag())
    .action(async (flags: { port: number; host: string; json?: boolean }) => {
      const { url, port } = await startRelay(flags);
      console.log(flags.json ? JSON.stringify({ url, port }) : `Relay listening on ${url}`);
    });
}

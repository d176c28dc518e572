#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { LockstepError } from '../sim/errors.ts';
import { COMMANDS } from './commands.ts';

function throwInsteadOfExiting(command: Command): void {
  command
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(`${text.trim().replaceAll('\n', ' ')}\n`) });
  for (const subcommand of command.commands) throwInsteadOfExiting(subcommand);
}

const { description, version } = createRequire(import.meta.url)('lockstep-rts/package.json');
const program = new Command('lockstep-rts')
  .description(description)
  .version(version)
  .enablePositionalOptions();
const asked = COMMANDS.get(process.argv[2]);
for (const load of asked ? [asked] : COMMANDS.values()) program.addCommand(await load());
throwInsteadOfExiting(program);

// A reader such as `head` may close the pipe once it has read enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  // By name, since a game file may have loaded another copy of the package.
  else if (error instanceof Error && error.name === LockstepError.name) {
    const needsGame = (error as LockstepError).code === 'game-mismatch' && process.argv[2] === 'replay';
    console.error(
      `error: ${error.message.replace(/\s*\n\s*/g, ' ')}${needsGame ? '; pass its game with --game FILE' : ''}`,
    );
    process.exitCode = 2;
  } else throw error;
}

import type { Command } from 'commander';

// Only the command that is asked for is loaded, so that a bot starts without the server or the checker.
export const COMMANDS: ReadonlyMap<string, () => Promise<Command>> = new Map([
  ['match', async () => (await import('./match.ts')).matchCommand()],
  ['simulate', async () => (await import('./simulate.ts')).simulateCommand()],
  ['bot', async () => (await import('./bot.ts')).botCommand()],
  ['relay', async () => (await import('./relay.ts')).relayCommand()],
  [
    'replay',
    async () =>
      (await import('./replay.ts')).replayCommand().addCommand((await import('./demo.ts')).viewCommand()),
  ],
  ['check', async () => (await import('./check.ts')).checkCommand()],
  ['demo', async () => (await import('./demo.ts')).demoCommand()],
]);

// A room's players or its spectators, on real sockets in a process of their own.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { constants, setPriority } from 'node:os';
import type { Client, Reading } from './game.ts';
import { lightSpectator } from './light-spectator.ts';
import { realClient } from './real-client.ts';

const JOINING_AT_ONCE = 100;
/** One spectator in this many is a real client. */
const REAL_EVERY = 20;

export interface Plan {
  readonly url: string;
  readonly count: number;
  readonly spectator: boolean;
}

export interface Clients {
  join(): Promise<Reading[]>;
  read(): Promise<Reading[]>;
  /** Reads, and then breaks every socket. */
  cut(): Promise<Reading[]>;
  stop(): void;
}

export async function startClients(plan: Plan): Promise<Clients> {
  const child = fork(import.meta.filename, ['--clients', JSON.stringify(plan)]);
  child.on('exit', (code) => {
    if (code) throw new Error('the clients failed');
  });
  const ask = (what: string) => async (): Promise<Reading[]> => {
    child.send(what);
    return (await once(child, 'message'))[0];
  };
  await once(child, 'message');
  return { join: ask('join'), read: ask('read'), cut: ask('cut'), stop: () => child.kill('SIGKILL') };
}

function enter({ url, count, spectator }: Plan, index: number): Promise<Client> {
  if (!spectator) return realClient(url, count);
  return index % REAL_EVERY === 0 ? realClient(url) : lightSpectator(url, `spectator ${index}`);
}

if (process.argv[2] === '--clients') {
  const plan: Plan = JSON.parse(process.argv[3]);
  // Real spectators have machines of their own, so these must not take the processor from the relay or the players.
  if (plan.spectator) setPriority(constants.priority.PRIORITY_LOW);
  const all: Client[] = [];
  let next = 0;
  const join = async (): Promise<void> => {
    while (next < plan.count) all.push(await enter(plan, next++));
  };
  process.on('disconnect', () => process.exit());
  process.on('message', async (what) => {
    if (what === 'join') await Promise.all(Array.from({ length: JOINING_AT_ONCE }, join));
    process.send?.(all.map((client) => client.read()));
    if (what === 'cut') for (const client of all) client.cut();
  });
  process.send?.('ready');
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { createInterface } from 'node:readline';

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as { port: number };
  await once(server.close(), 'close');
  return port;
}

/** A `redis-server` of our own, on a free loopback port, that saves nothing. */
export async function startRedis(more = {}) {
  const port = await freePort();
  const settings = {
    port,
    bind: '127.0.0.1',
    save: '',
    dir: tmpdir(),
    dbfilename: `lockstep-${port}.rdb`,
    ...more,
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const child = spawn('redis-server', args, { stdio: ['ignore', 'pipe', 'inherit'] });
  await new Promise((ready, fail) => {
    createInterface(child.stdout).on('line', (line) => line.includes('Ready to accept') && ready(line));
    child.on('error', fail).on('exit', (code) => fail(new Error(`redis-server exited with ${code}`)));
  });
  return { port, url: `redis://127.0.0.1:${port}`, child, stop: () => void child.kill('SIGKILL') };
}

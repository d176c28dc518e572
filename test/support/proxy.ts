import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP proxy on loopback that holds each chunk for `delayMs()`, in order, and can cut its connections. `redirect` sends later connections to another port. */
export async function startProxy(port, delayMs = () => 0) {
  const sockets = new Set();
  const carry = (from, to) => {
    const queue = [];
    const release = () => {
      while (queue.length > 0 && queue[0].atMs <= performance.now()) to.write(queue.shift().chunk);
      if (queue.length > 0) setTimeout(release, queue[0].atMs - performance.now());
    };
    sockets.add(from);
    from.on('data', (chunk) => queue.push({ chunk, atMs: performance.now() + delayMs() }) === 1 && release());
    from.on('error', () => {}).on('close', () => setTimeout(() => to.destroy(), delayMs() + 20));
  };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    carry(near, far);
    carry(far, near);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  };
  return {
    url: `ws://127.0.0.1:${server.address().port}`,
    port: server.address().port,
    cut,
    redirect(next) {
      port = next;
    },
    close() {
      cut();
      server.close();
    },
  };
}

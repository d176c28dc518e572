import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { webhook } from '../../cli/webhook.ts';
import { playToEnd } from './report-suite.ts';
import { relayProcess, scratch, table, until } from './support.ts';

const secret = 'twenty-four bytes, or more';

/** A receiver on loopback. `answer` gets the response and how many requests there have been. */
async function receiver(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    answer(response, requests.push({ method, url, headers, body: await text(request) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}/hook` };
}

function expectSigned({ headers, body }, key) {
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  expect(headers['webhook-signature']).toBe(
    `v1,${createHmac('sha256', key).update(signed).digest('base64')}`,
  );
  expect(Math.abs(headers['webhook-timestamp'] - Date.now() / 1000)).toBeLessThan(120);
  expect(JSON.parse(body).id).toBe(headers['webhook-id']);
}

test('a relay that is killed while its webhook hangs posts the same report when it is back', async () => {
  const { requests, url } = await receiver((response, count) => count > 1 && response.end());
  const flags = ['--port', '0', '--data', scratch(), '--webhook', url];
  const first = await relayProcess(flags, { LOCKSTEP_WEBHOOK_SECRET: secret });
  await playToEnd(await table([first.url, first.url], { room: 'Zürich\n' }), 1);
  await until(() => requests.length === 1);
  first.child.kill('SIGKILL');
  await first.exited;
  const second = await relayProcess(flags, { LOCKSTEP_WEBHOOK_SECRET: secret });
  await until(() => requests.length === 2);
  for (const request of requests) expectSigned(request, secret);
  expect(requests[1].body).toBe(requests[0].body);
  expect(JSON.parse(requests[1].body)).toMatchObject({
    room: 'Zürich\n',
    agreed: true,
    result: { winner: 1 },
  });
  expect([...first.logs, ...second.logs].join()).not.toContain(secret);
}, 120_000);

test('a secret may be given in base64, as webhook libraries make them', async () => {
  const { requests, url } = await receiver((response) => response.writeHead(204).end());
  await webhook(url, `whsec_${Buffer.from(secret).toString('base64')}`)({ id: 'a' });
  expectSigned(requests[0], secret);
});

test.each([302, 404, 500])('the answer %i is a failure, and no redirect is followed', async (status) => {
  const { requests, url } = await receiver((response) =>
    response.writeHead(status, { location: '/login' }).end(),
  );
  await expect(webhook(url, secret)({ id: 'a' })).rejects.toThrow(`answered ${status}`);
  expect(requests).toMatchObject([{ method: 'POST', url: '/hook' }]);
});

test.each([
  ['127.0.0.1/hook', secret, 'http or https'],
  ['ftp://127.0.0.1/', secret, 'http or https'],
  ['http://user:password@127.0.0.1/', secret, 'no user or password'],
  ['http://127.0.0.1/', undefined, '--webhook-secret'],
  ['http://127.0.0.1/', 'short', 'at least 24'],
])('%s with the secret %s is refused at the start', (url, given, message) => {
  expect(() => webhook(url, given)).toThrow(message);
});

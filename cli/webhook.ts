// Posts each match's report, signed as the Standard Webhooks specification says, so that its libraries can check it.
import { createHmac } from 'node:crypto';
import type { MatchReport } from '../engine/room/reports/match-report.ts';
import { LockstepError, messageOf } from '../sim/errors.ts';

/** The specification's least. */
const MIN_SECRET_BYTES = 24;
const BASE64_PREFIX = 'whsec_';
const TIMEOUT_MS = 15_000;

function keyOf(secret: string): Buffer {
  const isBase64 = secret.startsWith(BASE64_PREFIX);
  const key = isBase64 ? Buffer.from(secret.slice(BASE64_PREFIX.length), 'base64') : Buffer.from(secret);
  if (key.length >= MIN_SECRET_BYTES) return key;
  throw new LockstepError(
    'bad-argument',
    `the webhook secret has ${key.length} bytes; it needs at least ${MIN_SECRET_BYTES}`,
  );
}

/** An `onEnd` that rejects unless the receiver answers 2xx. The URL may hold a secret, so no message repeats it. */
export function webhook(address: string, secret: string | undefined): (report: MatchReport) => Promise<void> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new LockstepError('bad-argument', '--webhook needs an http or https URL, with no user or password');
  if (secret === undefined) throw new LockstepError('bad-argument', '--webhook needs a --webhook-secret');
  const key = keyOf(secret);
  return async (report) => {
    const body = JSON.stringify(report);
    const seconds = String(Math.floor(Date.now() / 1000));
    const signature = createHmac('sha256', key).update(`${report.id}.${seconds}.${body}`).digest('base64');
    const response = await fetch(url, {
      method: 'POST',
      body,
      headers: {
        'content-type': 'application/json',
        'webhook-id': report.id,
        'webhook-timestamp': seconds,
        'webhook-signature': `v1,${signature}`,
      },
      // A redirect would turn the POST into a GET, whose success would lose the report.
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error) => {
      throw new Error(`the webhook did not answer: ${messageOf(error.cause ?? error) || error.cause?.code}`);
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`the webhook answered ${response.status}`);
  };
}

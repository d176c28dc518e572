import { setTimeout as sleep } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { type Logger, pino } from 'pino';
import type { Referee } from '../engine/room/referee/referee.ts';
import { type RefereeOptions, referee } from '../match/referee.ts';
import type { RelayDatagrams } from '../server/datagrams/options.ts';
import { LIMITS, type RelayLimits } from '../server/limits.ts';
import type { RelayOptions } from '../server/options.ts';
import { startRelay } from '../server/relay.ts';
import { jsonFlag, trueOrFalse, wholeIn } from './support/flags.ts';
import { loadGame } from './support/load-game.ts';
import { webhook } from './webhook.ts';

interface RelayFlags extends Omit<RelayOptions, 'referee'> {
  readonly referee?: readonly string[];
  readonly webhook?: string;
  readonly webhookSecret?: string;
  readonly logLevel: string;
  readonly json?: boolean;
}

/** Log lines are dropped while this much waits for a reader that has stopped. */
const MAX_UNREAD_LOG_BYTES = 1024 * 1024;
/** How long the last lines get to reach a slow reader. */
const LOG_FLUSH_MS = 1000;

/**
 * A log that cannot be written loses lines, and the relay goes on. pino's own destination would throw on a
 * full disk, and then try the write for ever as the process exits.
 */
function stderrLogger(level: string): Logger {
  const stderr = process.stderr.on('error', () => {});
  return pino(
    { level },
    { write: (line) => stderr.writableLength < MAX_UNREAD_LOG_BYTES && stderr.write(line) },
  );
}

/** Every flag can also be given in the environment: `--log-level` as `LOCKSTEP_LOG_LEVEL`. */
function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`LOCKSTEP_${option.name().replaceAll('-', '_').toUpperCase()}`);
}

function limitFlag(name: keyof RelayLimits): Option {
  const [usual, min, max, what] = LIMITS[name];
  const words = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return setting(`--max-${words} <n>`, `${what} (default: ${usual})`).argParser(wholeIn(min, max));
}

function parseDatagrams(text: string): RelayDatagrams {
  const [, ipv6, ipv4, port] = text.match(/^(?:\[(.+)\]:|([^:]+):)?(\d+)$/) ?? [];
  if (!port)
    throw new InvalidArgumentError('It must look like 8080, 203.0.113.5:8080 or [2001:db8::5]:8080.');
  return { port: wholeIn(0, 65_535)(port), address: ipv6 ?? ipv4 };
}

async function refereeFrom(file: string, logger: Logger): Promise<Referee> {
  const { game, exports } = await loadGame(file);
  const options = (exports.refereeOptions ?? {}) as RefereeOptions;
  return referee(game, {
    ...options,
    onResult(outcome) {
      const { room, reason, turn, result, hash } = outcome;
      logger.info({ room, reason, turn, result, hash }, 'match result');
      return options.onResult?.(outcome);
    },
  });
}

async function runRelay(
  { logLevel, json, webhook: hookUrl, webhookSecret, ...flags }: RelayFlags,
  limits: Partial<RelayLimits>,
): Promise<void> {
  const logger = stderrLogger(logLevel);
  const onEnd = hookUrl === undefined ? undefined : webhook(hookUrl, webhookSecret);
  const referee =
    flags.referee && (await Promise.all(flags.referee.map((file) => refereeFrom(file, logger))));
  const relay = await startRelay({ ...flags, referee, onEnd, limits, logger });
  const stop = async (signal: string): Promise<void> => {
    logger.info({ signal }, 'relay closing');
    await relay.close();
    const flushed = new Promise((resolve) => process.stderr.write('', resolve));
    await Promise.race([flushed, sleep(LOG_FLUSH_MS)]);
    // A referee's module may hold handles of its own.
    process.exit();
  };
  process.once('SIGTERM', stop).once('SIGINT', stop);
  const { url, port, datagramPort } = relay;
  const udp = datagramPort ? `, and for datagrams on UDP port ${datagramPort}` : '';
  console.log(json ? JSON.stringify({ url, port, datagramPort }) : `Relay listening on ${url}${udp}`);
}

export function relayCommand(): Command {
  const origins = (text: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...text.split(',').map((origin) => origin.trim()),
  ];
  const settings = [
    setting('--port <port>', 'the port to listen on; 0 picks a free one')
      .argParser(wholeIn(0, 65_535))
      .default(8080),
    setting('--host <host>', 'the address to listen on; 0.0.0.0 is all of them').default('127.0.0.1'),
    setting('--path <path>', 'take WebSockets on this path only'),
    setting(
      '--datagrams <[ip:]port>',
      'also take datagrams on this UDP port, which clients reach at this IP',
    ).argParser(parseDatagrams),
    setting('--data <dir>', 'keep each room as a replay file here, so that matches outlive the process'),
    setting('--redis <url>', 'keep rooms in this Redis, which several relays may share'),
    setting('--advertise <url>', 'how other relays on that Redis reach this one'),
    setting(
      '--referee <file>',
      'run the game that this JS or TS module exports beside its rooms; repeat it for more',
    ).argParser((file, earlier: string[] = []) => [...earlier, file]),
    setting('--token-secret <text>', 'admit only join tokens signed with this; prefer the environment'),
    setting('--token-audience <text>', 'admit only join tokens whose aud is or includes this'),
    setting('--seats-by-user [true|false]', "give a token's sub its seat back from any device")
      .argParser(trueOrFalse)
      .preset('true'),
    setting('--webhook <url>', 'post a signed report of each match that ends to this URL'),
    setting('--webhook-secret <text>', 'what signs those reports; prefer the environment'),
    setting('--origins <list>', 'the only pages that may connect, with commas between').argParser(origins),
    setting('--proxies <n>', 'reverse proxies in front that add to X-Forwarded-For').argParser(
      wholeIn(0, 16),
    ),
    setting('--log-level <level>', 'of the JSON lines on stderr')
      .choices(['debug', 'info', 'warn', 'error', 'silent'])
      .default('info'),
    jsonFlag(),
  ];
  const limits = (Object.keys(LIMITS) as (keyof RelayLimits)[]).map(
    (name) => [name, limitFlag(name)] as const,
  );
  const command = new Command('relay').description('run the server that seals turns for many rooms');
  for (const option of settings) command.addOption(option);
  for (const [, option] of limits) command.addOption(option.helpGroup('Limits:'));
  return command.action((flags: RelayFlags) => {
    const given = limits.map(([name, option]) => [name, command.getOptionValue(option.attributeName())]);
    const others = Object.entries(flags).filter(
      ([key]) => !limits.some(([, option]) => option.attributeName() === key),
    );
    return runRelay(Object.fromEntries(others) as RelayFlags, Object.fromEntries(given));
  });
}

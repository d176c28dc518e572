import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { joinMatch, webSocket } from 'lockstep-rts';
import { startRelay } from 'lockstep-rts/server';
import { expect, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { PROTOCOL_VERSION, toPeer, toRoom } from '../../engine/protocol/messages.ts';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { joinRequest } from '../../match/request.ts';
import { limitsFrom } from '../../server/limits.ts';
import { Metrics } from '../../server/metrics.ts';
import { systemClock } from '../../transport/platform/node.ts';
import { CLI_FROM_SOURCE } from '../cli/run-cli.ts';
import game from './game.ts';

export { game };

export const until = (holds) => vi.waitUntil(holds, { timeout: 30_000, interval: 10 });

export function scratch() {
  const directory = mkdtempSync(join(tmpdir(), 'lockstep-relay-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function memoryLogger() {
  const lines = [];
  const level = (name) => [name, (fields, message) => lines.push({ level: name, message, ...fields })];
  return { lines, ...Object.fromEntries(['debug', 'info', 'warn', 'error'].map(level)) };
}

export const contextWith = (limits = {}) => ({
  clock: systemClock,
  limits: limitsFrom(limits, false),
  metrics: new Metrics(),
  log: memoryLogger(),
});

export async function relayWith(options = {}) {
  const relay = await startRelay(options.server ? options : { port: 0, ...options });
  onTestFinished(() => relay.close());
  return relay;
}

/** One figure from `/metrics`, as a scraper sees it. */
export async function metric({ port }, name) {
  const lines = (await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).split('\n');
  return Number(lines.find((line) => line.startsWith(`lockstep_${name} `))?.split(' ')[1] ?? 0);
}

export const spawnRelay = (args, env = {}, stdio = 'pipe') =>
  spawn(process.execPath, [...CLI_FROM_SOURCE, 'relay', ...args], {
    env: { ...process.env, ...env },
    stdio,
  });

/** The `relay` command in a process of its own, once it listens. */
export async function relayProcess(args, env) {
  const child = spawnRelay(['--json', ...args], env);
  onTestFinished(() => void child.kill('SIGKILL'));
  const logs = [];
  createInterface(child.stderr).on('line', (line) => logs.push(line));
  const exited = once(child, 'close');
  const failed = exited.then(() => [JSON.stringify({ failure: logs.join('\n') })]);
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), failed]);
  const { url, port, failure } = JSON.parse(line);
  expect(failure).toBeUndefined();
  return { url, port, child, logs, exited };
}

/** A player who sends numbered commands on every turn while `sending`, and keeps what each turn held. */
export async function player(where, options = {}) {
  const transport = typeof where === 'string' ? webSocket(where) : where;
  const match = await joinMatch(options.game ?? game, { transport, room: 'r', ...options });
  onTestFinished(() => match.leave());
  const self = { match, sent: 0, sending: match.player >= 0, turns: [], troubles: [] };
  match.on('turn', ({ turn, hash, commands }) => {
    self.turns.push({ turn, hash, commands });
    if (self.sending) match.send({ type: 'add', n: self.sent++ });
  });
  for (const name of ['desync', 'reset']) match.on(name, (event) => self.troubles.push(event));
  match.on('end', () => {});
  return self;
}

export const table = (places, options = {}) =>
  Promise.all(places.map((where, seat) => player(where, { players: places.length, seat, ...options })));

export async function playOn(players, turns = 10) {
  const goal = Math.max(...players.map(({ match }) => match.turn)) + turns;
  await until(() => players.every(({ match }) => match.turn >= goal || match.ending));
  expect(players.map(({ match }) => match.ending)).toEqual(players.map(() => undefined));
}

/** Everyone saw one log and one hash a turn, with each command once and in order, and needed no repair. */
export async function expectOneHistory(players) {
  for (const each of players) each.sending = false;
  await until(() => players.every(({ match }) => match.pending.length === 0 || match.ending));
  await playOn(players, 3);
  const count = Math.min(...players.map(({ turns }) => turns.length));
  const log = players[0].turns.slice(0, count);
  expect(log.map(({ turn }) => turn)).toEqual(log.map((_, index) => index + 1));
  for (const { match, sent, turns, troubles } of players) {
    expect(troubles).toEqual([]);
    expect(turns.slice(0, count)).toEqual(log);
    const own = log.flatMap(({ commands }) => commands.filter((command) => command.player === match.player));
    expect(own.map(({ n }) => n)).toEqual(Array.from({ length: sent }, (_, n) => n));
  }
  return log;
}

export const helloOf = (options = {}) => ({
  ...joinRequest(game, { room: 'r', ...options }).hello,
  ...{ kind: 'hello', protocol: PROTOCOL_VERSION, clockMs: 0 },
});

/** A bare socket, for saying what no real client says. */
export async function rawClient(url, options) {
  const socket = new WebSocket(url, options);
  onTestFinished(() => socket.terminate());
  const heard = [];
  socket.on('message', (bytes) => heard.push(unpack(toPeer, bytes)));
  await once(socket, 'open');
  socket.on('error', () => {});
  const closed = new Promise((resolve) => socket.on('close', resolve));
  const next = (kind) => until(() => heard.find((message) => message.kind === kind));
  return { socket, heard, closed, next, say: (message) => socket.send(pack(toRoom, message)) };
}

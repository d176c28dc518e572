// A script written against release 1's command line, which uses each of its commands and flags. Its arguments are
// the program to run, such as `node dist/cli/main.js`. It needs redis-server, and the demo's pages built.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { SignJWT } from 'jose';
import { startRedis } from '../server/redis-server.ts';
import { RELEASE_1_SURFACE } from './surface.ts';

const [program, ...programArguments] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'lockstep-command-lines-'));
const children = [];
const used = new Set();
process.on('exit', () => {
  for (const child of children) child.kill();
  rmSync(folder, { recursive: true, force: true });
});

function file(name, content) {
  if (content !== undefined) writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function start(command, flags, ...operands) {
  const words = Object.entries({ ...flags, json: true }).map(([name, value]) => {
    used.add(`cli ${command} --${name}`);
    return value === true ? `--${name}` : `--${name}=${value}`;
  });
  used.add(`cli ${command}`).add(`cli ${command.split(' ')[0]}`);
  const child = spawn(program, [...programArguments, ...command.split(' '), ...operands, ...words]);
  children.push(child);
  return { child, ended: Promise.all([once(child, 'close'), text(child.stderr)]) };
}

/** Runs a command to its end, and returns what it printed. */
async function run(command, flags, operands = [], exitCode = 0) {
  const { child, ended } = start(command, flags, ...operands);
  const [stdout, [[code], stderr]] = await Promise.all([text(child.stdout), ended]);
  assert.equal(code, exitCode, `${command}: ${stderr}`);
  return JSON.parse(stdout);
}

/** Starts a server, and returns its URL once it listens. */
async function serve(command, flags, ...operands) {
  const { child, ended } = start(command, { port: 0, host: '127.0.0.1', ...flags }, ...operands);
  const failed = ended.then(([, stderr]) => [JSON.stringify({ failure: `${command}: ${stderr}` })]);
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), failed]);
  const { url, failure } = JSON.parse(line);
  assert.equal(failure, undefined);
  return url;
}

const rules = (step) => `export default {
  name: 'count', version: '1', commands: { add: {} }, init: () => ({ n: 0 }), step(state, { commands }) { ${step} },
};
export const traceBot = (rows) => ({ turn }) => (turn <= rows.length ? [{ type: 'add' }] : []);`;
const game = file('game.mjs', rules('state.n += commands.length;'));
const map = file('open.map', `type octile\nheight 64\nwidth 64\nmap\n${`${'.'.repeat(64)}\n`.repeat(64)}`);
const replay = file('match.lsr');
const plan = {
  ...{ players: 1, turns: 30, seed: 7, game, units: 10, map, options: '{"mode":1}' },
  commands: file('commands.jsonl', '{"ms":0,"player":0,"kind":"stop","units":1,"x":null,"y":null}\n'),
  ...{ record: replay, force: true, lateness: 'wait', transport: 'ws', topology: 'relay' },
};

async function play(command, flags) {
  const { turns, desyncs, peers } = await run(command, { ...plan, ...flags });
  assert.deepEqual([turns, desyncs, peers[0].commandsApplied], [30, 0, 1]);
  return peers[0].hash;
}

const trace = `0=${file('trace.csv', 'ms,rtt_ms\n0,40\n500,60\n')}`;
await play('match', {});
await play('simulate', { players: 2, rtt: '20,60', jitter: 5, loss: 0.01, burst: 2, trace });

const secret = 'a secret of more than thirty-two bytes';
const token = await new SignJWT({ room: 'r' })
  .setProtectedHeader({ alg: 'HS256' })
  .setExpirationTime('1h')
  .sign(new TextEncoder().encode(secret));
const limits = {
  ...{ 'max-rooms': 5, 'max-rooms-per-address': 5, 'max-connections': 9, 'max-connections-per-address': 9 },
  ...{ 'max-hello-ms': 9000, 'max-frame-bytes': 32_768, 'max-messages-per-second': 500 },
  ...{ 'max-bytes-per-second': 1e6, 'max-backlog-bytes': 1e6, 'max-commands-per-second': 50 },
  ...{ 'max-command-bytes-per-second': 9000, 'max-spectators': 1, 'max-setup-bytes': 1e6 },
  ...{ 'max-log-bytes': 1e6, 'max-stored-room-ms': 60_000 },
};
const redis = await startRedis();
process.on('exit', () => redis.stop());
const shared = await serve('relay', { redis: redis.url, advertise: 'ws://127.0.0.1:1', referee: game });
assert.equal((await fetch(new URL('/healthz', shared.replace('ws', 'http')))).status, 200);
const url = await serve('relay', {
  ...{ path: '/relay', data: file('data'), 'token-secret': secret, origins: 'https://game.example' },
  ...{ proxies: 0, 'log-level': 'warn', ...limits },
});
const hash = await play('bot', { url, room: 'r', seat: 0, token });

const [log, imported] = [file('log.jsonl'), file('imported.lsr')];
assert.equal((await run('replay info', {}, [replay])).lastTurn, 30);
assert.equal((await run('replay verify', { game }, [replay])).hash, hash);
await run('replay export', { game, turn: 30, out: file('state.json'), force: true }, [replay]);
assert.match(readFileSync(file('state.json'), 'utf8'), /"n": ?1/);
await run('replay export', { out: log }, [replay]);
await run('replay import', { game, out: imported, force: true }, [log]);
assert.deepEqual((await run('replay diff', { game }, [replay, imported])).differences, []);

const check = { seed: 1, runs: 2, turns: 10, players: 2, options: '{}', 'no-bot': true };
assert.equal((await run('check', check, [game])).runs, 2);
const faulty = file('faulty.mjs', rules('state.n = Math.random();'));
const failure = await run('check', check, [faulty], 1);
assert.equal((await run('check', { rerun: failure.rerun }, [faulty], 1)).kind, 'random');

const skirmish = join(import.meta.dirname, '../fixtures/release-1/skirmish.lsr');
for (const page of [await serve('demo', { map }), await serve('replay view', {}, skirmish)])
  assert.match(await (await fetch(page)).text(), /<script/);

assert.deepEqual(
  RELEASE_1_SURFACE.filter((line) => line.startsWith('cli ') && !used.has(line)),
  [],
);
console.log('The command lines of release 1 work.');
process.exit();

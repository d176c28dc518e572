import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { ROOT } from '../support/sources.ts';
import { CLI_FROM_SOURCE, cli } from './run-cli.ts';

const folder = mkdtempSync(join(tmpdir(), 'cli-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** A game that loads its speed, and keeps an opaque object. Each process notes how many it made and freed. */
function writeGame(name, keys) {
  const [file, counts] = [join(folder, `${name}.mjs`), join(folder, `${name}.counts`)];
  writeFileSync(
    file,
    `import { appendFileSync } from 'node:fs';
     import { defineGame } from 'lockstep-rts';
     const count = { made: 0, freed: 0 };
     process.on('exit', () => appendFileSync(${JSON.stringify(counts)}, JSON.stringify(count) + '\\n'));
     class Body { #x; constructor(x) { this.#x = x; count.made++; } get x() { return this.#x; } move(by) { this.#x += by; } }
     const kinds = { archer: { range: 3, aim() {} } };
     export const options = { speed: 2 };
     export default defineGame({
       name: 'bodies', version: '1', turnMs: 20, commands: {}, constants: { kinds },
       prepare: ({ options }) => new Promise((loaded) => setTimeout(loaded, 5, { speed: options.speed })),
       codecs: { body: { type: Body, save: (body) => ({ x: body.x }), load: ({ x }) => new Body(x), dispose: () => count.freed++ } },
       init: () => ({ body: new Body(0), kind: kinds.archer }),
       step(state, { setup }) { state.body.move(setup.prepared.speed); },
       ${keys}
     });`,
  );
  const takeCounts = () => {
    const lines = readFileSync(counts, 'utf8').trim().split('\n');
    writeFileSync(counts, '');
    const sum = (key) => lines.reduce((total, line) => total + JSON.parse(line)[key], 0);
    return { made: sum('made'), freed: sum('freed') };
  };
  const expectAllFreed = () => {
    const { made, freed } = takeCounts();
    expect(made).toBeGreaterThan(0);
    expect(freed).toBe(made);
  };
  const run = async (...words) => {
    const { code, stdout, stderr } = await cli(...words, `--game=${file}`, '--json');
    expect([code, stderr]).toEqual([0, '']);
    expectAllFreed();
    return JSON.parse(stdout);
  };
  return { file, run, expectAllFreed };
}

const DIGEST = 'digest: (state) => state.body.x,';

describe.each([
  ['digest', DIGEST],
  ['no-snapshots', `${DIGEST} snapshots: false,`],
])('a game with prepare, a codec and %s', (name, keys) => {
  const { run } = writeGame(name, keys);
  const [replay, log, again] = ['lsr', 'jsonl', 'again.lsr'].map((end) => join(folder, `${name}.${end}`));

  test('is simulated, verified and exported, and everything is freed', async () => {
    const { peers } = await run('simulate', '--players=2', '--turns=130', `--record=${replay}`);
    expect(await run('replay', 'verify', replay)).toMatchObject({ ok: true, turn: 130, hash: peers[0].hash });
    expect(await run('replay', 'export', replay, '--turn=110')).toMatchObject({
      state: { body: { $codec: 'body', saved: { x: 220 } }, kind: { $constant: 'kinds.archer' } },
    });
  }, 60_000);

  test('is imported and compared', async () => {
    await cli('replay', 'export', replay, `--out=${log}`);
    expect(await run('replay', 'import', log, `--out=${again}`)).toMatchObject({ hashed: true });
    expect(await run('replay', 'diff', replay, again)).toMatchObject({ same: true });
  }, 60_000);
});

test('match prepares and frees in every process', async () => {
  const { run } = writeGame('live', `${DIGEST} snapshots: false,`);
  expect(await run('match', '--players=2', '--turns=20')).toMatchObject({ turns: 20, desyncs: 0 });
}, 60_000);

test("a relay's referee prepares, and frees its world when the relay stops", async () => {
  const [refereed, played] = [writeGame('referee', DIGEST), writeGame('bot', DIGEST)];
  const words = ['relay', '--port=0', `--referee=${refereed.file}`, '--json', '--log-level=silent'];
  const relay = spawn(process.execPath, [...CLI_FROM_SOURCE, ...words], { cwd: ROOT });
  try {
    const { url } = JSON.parse((await once(relay.stdout, 'data'))[0]);
    const report = await played.run('bot', `--url=${url}`, '--room=a', '--players=1', '--turns=20');
    expect(report).toMatchObject({ turns: 20, desyncs: 0 });
  } finally {
    relay.kill();
  }
  await once(relay, 'close');
  refereed.expectAllFreed();
}, 60_000);

test('a prepare that fails is one line, with its cause', async () => {
  const { file } = writeGame('failing', "async prepare() { throw new Error('no such map'); },");
  expect(await cli('simulate', `--game=${file}`)).toMatchObject({
    code: 2,
    stderr: "error: bodies's prepare failed: no such map\n",
  });
});

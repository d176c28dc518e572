import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeView } from '../../engine/peer/thin/view-buffer.ts';
import { REFEREE, toPeer } from '../../engine/protocol/messages.ts';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { applyDelta, deltaOf } from '../../engine/protocol/view-delta.ts';
import { BASE_MODULUS, viewMessage } from '../../engine/protocol/view-messages.ts';
import { ViewEncoder } from '../../engine/room/referee/view-encoder.ts';
import { joinMatch, referee, Table } from '../../exports/index.ts';
import { sameBytes } from '../../sim/bytes.ts';
import { createRandom } from '../../sim/numbers/random.ts';
import { encodeValue } from '../../sim/state/encode.ts';
import { heard, table, walkers } from './table.ts';

const walk = (by) => ({ type: 'walk', by });
const noRules = () => {
  throw new Error('a thin client ran the rules');
};

function thinTable(game, { judge, ...options } = {}) {
  const client = { ...game, init: noRules, step: noRules, view: noRules, validate: noRules };
  return table(client, { thin: true, referee: referee(game, judge), ...options });
}

function viewIn(frame) {
  const message = unpack(toPeer, frame);
  return message.kind === 'side' && message.peer === REFEREE
    ? unpack(viewMessage, message.bytes.subarray(1))
    : undefined;
}

test('a client gets its own view at the set rate, with the one before and alpha', async () => {
  const { clock, matches } = await thinTable(walkers, { judge: { viewRate: 5 } });
  const [match, other] = matches;
  const views = heard(match, 'view');
  const chat = heard(other, 'chat');
  match.send({ type: 'hide', value: 500 });
  match.chat('hello');
  clock.run(1000);
  other.send(walk(4));
  clock.run(1000, () => match.view.places[1] === 4);
  expect([match.previous.places, match.alpha]).toEqual([[0, 0], 0]);
  clock.run(100);
  expect(match.alpha).toBeCloseTo(0.5);
  expect([match.view.secret >= 500, other.view.secret]).toEqual([true, 0]);
  expect(views.map(({ turn }) => turn).slice(0, 4)).toEqual([4, 8, 12, 16]);
  expect([chat[0].text, match.status.kind, match.stats.stallMs]).toEqual(['hello', 'playing', 0]);
});

test('thin clients have team talk', async () => {
  const { clock, matches } = await thinTable({ ...walkers, messages: { ping: {} } });
  const [chat, messages] = [heard(matches[1], 'chat'), heard(matches[1], 'message')];
  for (const to of [[0], [1]]) {
    matches[0].chat(`for ${to}`, { to });
    matches[0].sendMessage({ type: 'ping' }, { to });
  }
  clock.run(500);
  expect(chat).toMatchObject([{ text: 'for 1', to: [1] }]);
  expect(messages).toEqual([{ from: 0, message: { type: 'ping' } }]);
});

test.each([20, 3])('predictView counts each command once, at %i views a second', async (viewRate) => {
  const { clock, matches, machines } = await thinTable(walkers, { rttMs: 300, judge: { viewRate } });
  const [match] = matches;
  machines[0].conditions = { rttMs: 300, jitterMs: 60, loss: 0.03 };
  for (let sent = 1; sent <= 200; sent++) {
    match.send(walk(1));
    expect(match.predicted.places[0]).toBe(sent);
    clock.run(37, () => match.predicted.places[0] !== sent);
    expect(match.view.places[0]).toBeLessThan(sent);
  }
  const refusals = heard(match, 'refused');
  match.send(walk(100));
  match.send(walk(-100));
  match.send(walk(50));
  expect(match.predicted.places[0]).toBe(250);
  clock.run(3000);
  expect([match.predicted.places[0], match.view.places[0], refusals[0].reason]).toEqual([
    220,
    220,
    'too far back',
  ]);
});

/** Every byte that the relay sends to seat 0, with its time. */
async function overhear(game, options, play) {
  const frames = [];
  let clock = null;
  const tap = (link, bytes) => void (link === 0 && frames.push(`${clock?.now()} ${bytes}`));
  const seated = await thinTable(game, { ...options, tap });
  clock = seated.clock;
  play(seated);
  clock.run(3000);
  return frames;
}

test('worlds that differ only in what a player cannot see send that player the same bytes', async () => {
  const hidden = fc.record({
    seed: fc.nat(),
    secrets: fc.array(fc.nat(100_000), { maxLength: 8 }),
    data: fc.nat(),
  });
  const seen = fc.array(fc.integer({ min: -100, max: 100 }), { minLength: 8, maxLength: 8 });
  const game = { ...walkers, init: (setup) => ({ ...walkers.init(setup), noise: setup.options }) };
  const run = ({ seed, secrets, data }, walks) =>
    overhear(game, { judge: { seed }, options: data }, ({ clock, matches }) => {
      for (const [at, by] of walks.entries()) {
        matches[at % 2].send(walk(by));
        if (at in secrets) matches[1].send({ type: 'hide', value: secrets[at] });
        clock.run(130);
      }
      matches[0].send({ type: 'win' });
    });
  await fc.assert(
    fc.asyncProperty(hidden, hidden, seen, async (one, another, walks) => {
      const frames = await run(one, walks);
      expect(await run(another, walks)).toEqual(frames);
      expect(await run(one, walks.with(1, walks[1] === 1 ? 2 : 1))).not.toEqual(frames);
    }),
    { seed: 9, numRuns: 25 },
  );
});

test("skirmish's fog hides an opponent's army, orders and economy", async () => {
  const { default: skirmish, bot } = await import('../../examples/skirmish/index.ts');
  const run = async (orders) => {
    let last = null;
    const frames = await overhear(skirmish, { judge: { seed: 5 } }, ({ clock, matches }) => {
      const [, foe] = matches;
      const random = createRandom(1);
      foe.on('view', ({ turn }) => {
        const setup = { seed: 5, players: [0, 1], options: {}, vacant: [], turnMs: 50 };
        for (const order of orders({ state: foe.view, setup, turn, player: 1, random }) ?? [])
          foe.send(order);
      });
      clock.run(12_000);
      last = foe.view;
    });
    return { frames, foe: encodeValue(last) };
  };
  const [idle, busy] = [await run(() => []), await run(bot)];
  expect(busy.foe).not.toEqual(idle.foe);
  expect(busy.frames).toEqual(idle.frames);
});

test("a view's bytes depend on its value, and not on which of its parts are one object", () => {
  class Unit {
    hp = 3;
  }
  const game = { ...walkers, classes: { Unit } };
  const parts = () => {
    const units = new Table({ hp: 'int16' });
    units.add({ hp: 4 });
    const odd = JSON.parse('{"__proto__":{"a":[1]}}');
    return [{ x: 1 }, new Unit(), new Uint8Array(2), new Map([[{}, [1]]]), new Set([[2]]), units, odd];
  };
  const encode = (value) => new ViewEncoder(game).encode('view', () => value);
  const shared = parts();
  expect(encode([shared, shared, new Set(shared)])).toEqual(encode([parts(), parts(), new Set(parts())]));
  expect(decodeView(game, encode(shared))).toStrictEqual(parts());
  shared.push(shared);
  expect(() => encode(shared)).toThrow('cannot send the view: it has a cycle');
  expect(() => encode({ when: new Date(0) })).toThrow('cannot send the view: view.when is a Date');
  expect(() => encode(new Uint8Array(5e6))).toThrow('over the limit of 4194304 bytes');
});

test('an unchanged view costs under 10 bytes, however large it is and however long the match', async () => {
  const game = { ...walkers, view: () => Array.from({ length: 500 }, (_, at) => at) };
  const sizes = [];
  const tap = (link, frame) => void (link === 0 && viewIn(frame) && sizes.push(frame.length));
  const { clock } = await thinTable(game, { tap });
  clock.run(10_000);
  expect(sizes.length).toBeGreaterThan(190);
  expect(Math.max(...sizes.slice(1))).toBe(9);
  const longest = pack(viewMessage, { kind: 'same', base: BASE_MODULUS - 1, turnsOn: 127 });
  expect(longest.length).toBe(pack(viewMessage, { kind: 'same', base: 128, turnsOn: 1 }).length);
});

test('a delta rebuilds any bytes, and is small for a small edit', () => {
  const bytes = fc.uint8Array({ maxLength: 300, max: 3, size: 'max' });
  const edits = fc.array(fc.tuple(fc.nat(5000), fc.nat(20), fc.uint8Array()), { maxLength: 5 });
  const random = createRandom(0);
  const base = Uint8Array.from({ length: 5000 }, () => random.int(0, 255));
  fc.assert(
    fc.property(bytes, bytes, edits, (a, b, changes) => {
      expect(applyDelta(a, deltaOf(a, b), 300)).toEqual(b);
      const next = changes.reduce((all, [at, cut, added]) => all.toSpliced(at, cut, ...added), [...base]);
      const delta = deltaOf(base, Uint8Array.from(next));
      expect([...applyDelta(base, delta, 9000)]).toEqual(next);
      expect(delta.length).toBeLessThan(6 + 60 * changes.length);
      try {
        applyDelta(a, b, 300);
      } catch (error) {
        expect(error.code).toBe('malformed');
      }
    }),
    { seed: 9 },
  );
});

/** Its view tells its own turn, changes all over, and takes several pieces. */
const large = {
  ...walkers,
  view({ seated }) {
    const random = createRandom(seated >> 5);
    return {
      turn: seated / 2,
      sum: seated >> 5,
      cells: Uint32Array.from({ length: 16_000 }, () => random.int(0, 2 ** 32 - 1)),
    };
  },
};

test('whichever messages are lost, no wrong view is shown and the ending arrives', async () => {
  for (let seed = 0; seed < 4; seed++) {
    const random = createRandom(seed);
    const tap = (link, frame) => !(link === 0 && viewIn(frame) && random.chance(0.2));
    const { clock, matches } = await thinTable(large, {
      tap,
      turns: 90,
      judge: { viewRate: 4, turnBudgetMs: 1000 },
    });
    const [match] = matches;
    match.on('view', ({ turn }) => seen.push([turn, match.view]));
    const seen = [];
    clock.run(40_000);
    expect(match.ending).toEqual({ reason: 'turns', turn: 90 });
    expect(seen.at(-1)[0]).toBe(90);
    for (const [turn, view] of seen)
      expect(sameBytes(encodeValue(view), encodeValue(large.view({ seated: 2 * turn })))).toBe(true);
  }
});

test.each(['changed', 'end'])('a result arrives even if the last "%s" message is lost', async (kind) => {
  let lost = 0;
  const tap = (link, frame) => !(link === 0 && viewIn(frame)?.kind === kind && lost++ === 0);
  const game = {
    ...walkers,
    view: (state) => ({ ...walkers.view(state, 0), label: 'long enough for a delta' }),
  };
  const { clock, matches } = await thinTable(game, { tap });
  matches[1].send(walk(3));
  matches[1].send({ type: 'win' });
  clock.run(5000);
  expect(lost).toBeGreaterThan(0);
  for (const { ending, view } of matches) {
    expect([ending, view.places]).toEqual([
      { reason: 'finished', turn: matches[1].turn, result: { winner: 1 } },
      [0, 3],
    ]);
  }
});

test('it reconnects, comes back after a crash, joins late and pauses', async () => {
  const { clock, matches, machines, join } = await thinTable(walkers, {
    players: 3,
    vacant: [2],
    lateness: 'skip',
  });
  clock.run(3000);
  matches[0].send(walk(1));
  machines[0].cut();
  machines[1].crash();
  matches[0].send(walk(2));
  clock.run(3000);
  const all = [matches[0], await join({ secret: matches[1].secret }), await join({})];
  for (const match of all) match.send(walk(5));
  clock.run(2000);
  all[2].pause();
  clock.run(5000);
  for (const match of all) expect([match.view.places, match.status.kind]).toEqual([[8, 5, 5], 'paused']);
  all[0].resume();
  all[0].send(walk(1));
  clock.run(1000);
  expect(all[2].view.places).toEqual([9, 5, 5]);
});

test('after an outage longer than the kept log, it goes on from a full view', async () => {
  const { clock, matches, machines } = await thinTable(walkers, { lateness: 'skip', timeoutMs: 200_000 });
  clock.run(1000);
  machines[0].offlineUntilMs = 140_000;
  machines[0].cut();
  matches[0].send(walk(1));
  matches[1].send(walk(2));
  clock.run(160_000);
  expect([matches[0].view.places, matches[0].predicted.places, matches[0].status.kind]).toEqual([
    [1, 2],
    [1, 2],
    'playing',
  ]);
  expect(Math.abs(matches[0].turn - matches[1].turn)).toBeLessThan(5);
});

test('a modified client gets no snapshot, no flood of full views, and cannot forge a view', async () => {
  const fromReferee = [];
  const tap = (link, frame) => {
    const message = unpack(toPeer, frame);
    if (link === 1 && message.kind === 'side') fromReferee.push(message.bytes);
  };
  const { clock, matches } = await thinTable(walkers, { tap });
  const { source } = matches[1].client;
  const forged = pack(viewMessage, { kind: 'full', turn: 9999, everyTurns: 1, view: encodeValue('forged') });
  for (let round = 0; round < 100; round++) {
    for (const topic of [0, 1, 2]) source.sendSide(REFEREE, Uint8Array.of(0, 0, round, topic, 0, 0));
    source.sendSide(REFEREE, Uint8Array.of(3));
    source.sendSide(0, Uint8Array.of(3, ...forged));
    clock.run(20);
  }
  expect(new Set(fromReferee.map((bytes) => bytes[0]))).toEqual(new Set([3]));
  expect(fromReferee.filter((bytes) => bytes[1] === 0).length).toBeLessThanOrEqual(6);
  matches[0].send(walk(2));
  clock.run(500);
  expect(matches[0].view.places).toEqual([2, 0]);
});

test('a match waits for the slowest client to come in, and can go on from a save', async () => {
  const { clock, matches } = await table(walkers);
  matches[0].send(walk(7));
  clock.run(5000);
  const from = matches[0].save();
  const { clock: later, enter, machines } = await thinTable(walkers, { players: 1 });
  const joining = [0, 1].map((seat) => enter({ room: 'saved', players: 2, seat, from }));
  machines.at(-1).conditions = { rttMs: 900 };
  const [near, far] = await later.until(Promise.all(joining));
  expect([near.turn, far.turn]).toEqual([matches[0].turn, matches[0].turn]);
  far.send(walk(1));
  later.run(4000);
  expect(near.view.places).toEqual([7, 1]);
});

test("a thin room's seed is the referee's", async () => {
  const game = { ...walkers, view: (_state, _player, { seed }) => seed };
  expect((await thinTable(game, { judge: { seed: 'ours' } })).matches[0].view).toBe('ours');
  await expect(thinTable(game, { seed: 1 })).rejects.toThrow("a thin room's seed is secret");
});

test('a room is all thin or all lockstep, and a thin one needs a referee with a view', async () => {
  const { clock, network, join } = await thinTable(walkers, { players: 3, vacant: [2] });
  const lockstep = joinMatch(walkers, { transport: network.transport(), room: 'room' });
  await expect(clock.until(lockstep)).rejects.toThrow('the room has thin clients true');
  await expect(join({ spectator: true })).rejects.toMatchObject({ code: 'room-full' });
  await expect(table(walkers, { thin: true })).rejects.toMatchObject({ code: 'no-referee' });
  await expect(thinTable({ ...walkers, view: undefined })).rejects.toThrow('has no view function');
});

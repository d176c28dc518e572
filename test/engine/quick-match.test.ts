import { defineGame, joinMatch, localRelay, quickMatch } from 'lockstep-rts';
import { describe, expect, test, vi } from 'vitest';
import { SHOW_UP_MS } from '../../engine/room/attendance.ts';
import { refuse } from '../../engine/room/member.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { roomTransport } from '../../transport/transport.ts';
import { ledger } from '../support/ledger.ts';

/** Each seeker keeps its progress, and then its match or its error. */
function arena() {
  const network = new VirtualNetwork(1);
  const { clock } = network;
  const pass = (durationMs) => clock.until(new Promise((resolve) => clock.after(durationMs, resolve)));
  const seek = ({ game = ledger, onProgress = undefined, ...options } = {}) => {
    const machine = network.machine({ rttMs: 40 });
    const aborter = new AbortController();
    const seeker = { machine, progress: [], cancel: () => aborter.abort() };
    quickMatch(game, {
      transport: network.transport(machine),
      players: 2,
      signal: aborter.signal,
      ...options,
      onProgress(progress) {
        seeker.progress.push(progress);
        onProgress?.(progress, seeker);
      },
    }).then(
      (match) => Object.assign(seeker, { match, turnAtStart: match.turn }),
      (error) => Object.assign(seeker, { error }),
    );
    return seeker;
  };
  const seekInTurn = async (...all) => {
    const seekers = [];
    for (const options of all) {
      seekers.push(seek(options));
      await pass(100);
    }
    return seekers;
  };
  return { network, clock, pass, seek, seekInTurn };
}

const namesIn = ({ match }) => match?.members.map(({ name }) => name).join('');
const stagesOf = ({ progress }) =>
  progress.map(({ stage }) => stage).filter((stage, index, all) => stage !== all[index - 1]);
const atPairing = (act) => ({ onProgress: ({ stage }, seeker) => stage === 'starting' && act(seeker) });

test('players are paired in the order that they came, and play from the first turn', async () => {
  const { pass, seekInTurn } = arena();
  const seekers = await seekInTurn(...[...'abcdefg'].map((name) => ({ name, data: name, players: 3 })));
  await pass(3000);
  expect(seekers.map(namesIn)).toEqual(['abc', 'abc', 'abc', 'def', 'def', 'def', undefined]);
  const [a, , , d, , , g] = seekers;
  expect(a.match.setup.playerData).toEqual(['a', 'b', 'c']);
  expect([a.turnAtStart, a.match.status.kind]).toEqual([0, 'playing']);
  expect(a.match.turn).toBeGreaterThan(20);
  expect(a.match.setup.seed).not.toBe(d.match.setup.seed);
  expect(a.progress.map(({ stage, found }) => `${stage} ${found}`)).toEqual([
    'waiting 1',
    'waiting 2',
    'starting 3',
  ]);
  expect(g.progress.at(-1)).toMatchObject({ stage: 'waiting', found: 1, players: 3 });
  expect(g.progress.at(-1).waitedMs).toBeGreaterThan(2000);
});

test.each([
  ['game', { game: defineGame({ ...ledger, name: 'other' }) }],
  ['version', { game: defineGame({ ...ledger, version: '2' }) }],
  ['commands', { game: defineGame({ ...ledger, commands: { wave: {} } }) }],
  ['queue', { queue: 'ranked' }],
  ['options', { options: { map: 'isle' } }],
  ['seed', { seed: 1 }],
  ['setting', { lateness: 'skip' }],
])('a player with another %s waits for its own kind', async (_, other) => {
  const { pass, seekInTurn } = arena();
  const seekers = await seekInTurn(
    ...[{ name: 'a' }, { name: 'B', ...other }, { name: 'x', players: 3 }],
    ...[
      { name: 'c', lateness: 'wait' },
      { name: 'D', ...other },
    ],
  );
  await pass(1000);
  expect(seekers.map(namesIn)).toEqual(['ac', 'BD', undefined, 'ac', 'BD']);
});

test('a player who cancels gets the reason, and is never paired', async () => {
  const { pass, seekInTurn } = arena();
  const [a, b] = await seekInTurn({ name: 'a', players: 3 }, { name: 'b', players: 3 });
  a.cancel();
  await pass(500);
  expect([a.error.name, a.machine.streams.size, b.progress.at(-1).found]).toEqual(['AbortError', 0, 1]);
  await seekInTurn({ name: 'c', players: 3 }, { name: 'd', players: 3 });
  await pass(1000);
  b.cancel();
  await pass(500);
  expect([namesIn(b), b.match.ending]).toEqual(['bcd', undefined]);
});

describe('with startAfterMs', () => {
  test('the longest wait starts the match, for all who are willing', async () => {
    const { network, clock, pass, seekInTurn } = arena();
    const short = { players: 5, startAfterMs: 3000 };
    const [a, b, c, d] = await seekInTurn(
      { name: 'a', ...short },
      { name: 'b', players: 5 },
      { name: 'c', ...short, startAfterMs: 60_000, minPlayers: 2 },
      { name: 'd', ...short, minPlayers: 4 },
    );
    await pass(2400);
    expect(stagesOf(a)).toEqual(['waiting']);
    await pass(1500);
    expect([a, b, c, d].map(namesIn)).toEqual(['ac', undefined, 'ac', undefined]);
    expect(a.match.setup.vacant).toEqual([2, 3, 4]);
    const late = await clock.until(joinMatch(ledger, { transport: network.transport(), room: a.match.room }));
    expect(late.player).toBe(2);
  });

  test('a lone player starts alone, unless minPlayers forbids it', async () => {
    const { pass, seek } = arena();
    const alone = seek({ startAfterMs: 0 });
    const choosy = seek({ queue: 'q', players: 3, startAfterMs: 0, minPlayers: 2 });
    await pass(2000);
    expect([alone.match.setup.vacant, choosy.match]).toEqual([[1], undefined]);
  });
});

describe('whoever vanishes after the pairing strands nobody', () => {
  const never = () => new Promise(() => {});
  const whileLoading = (act) => {
    let self = null;
    const onProgress = (_, seeker) => {
      self = seeker;
    };
    return { onProgress, prepare: () => never(self.machine.after(300, () => act(self))) };
  };
  test.each([
    ['cancels at once', atPairing(({ cancel }) => cancel()), SHOW_UP_MS],
    ['loses power at once', atPairing(({ machine }) => machine.crash(true)), SHOW_UP_MS],
    [
      'hangs in the room',
      atPairing(({ machine }) => machine.after(70, () => machine.spend(1e6))),
      SHOW_UP_MS,
    ],
    ['cancels while loading', whileLoading(({ cancel }) => cancel()), 0],
    ['closes the page while loading', whileLoading(({ machine }) => machine.crash()), 0],
    ['fails to load', { prepare: () => Promise.reject(new Error('no map')) }, 0],
    ['loses power while loading', whileLoading(({ machine }) => machine.crash(true)), 30_000],
  ])('one who %s', async (_, vanishing, noticeMs) => {
    const { pass, seekInTurn } = arena();
    const three = (name, more) => ({ name, players: 3, ...more });
    const [a, b, x, c] = await seekInTurn(three('a'), three('b'), three('x', vanishing), three('c'));
    await pass(noticeMs + 2000);
    expect([a, b, x, c].map(namesIn)).toEqual(['abc', 'abc', undefined, 'abc']);
    expect(stagesOf(a).slice(0, 2)).toEqual(['waiting', 'starting']);
    expect(a.match.state.comings).toBe(0);
  });

  test('those whom it left go ahead of those who came later', async () => {
    const { pass, seekInTurn } = arena();
    const four = (name, more) => ({ name, players: 4, ...more });
    const gone = atPairing(({ cancel }) => cancel());
    const [a] = await seekInTurn(four('a'), four('x', gone), four('y', gone), four('z', gone));
    await seekInTurn(four('b'), four('c'), four('d'));
    await pass(SHOW_UP_MS + 2000);
    expect(namesIn(a)).toBe('abcd');
  });

  test('one who never finishes loading is told so in the end', async () => {
    const { pass, seek } = arena();
    const stuck = seek({ players: 1, timeoutMs: 1000, prepare: never });
    await pass(20_000);
    expect(stuck.error).toMatchObject({ code: 'no-room' });
  });

  test('a state that was made for a match that is called off is disposed of', async () => {
    const { pass, seekInTurn } = arena();
    class Body {}
    const dispose = vi.fn();
    const game = defineGame({
      ...ledger,
      codecs: { body: { type: Body, save: () => 0, load: () => new Body(), dispose } },
      init: () => ({ body: new Body() }),
    });
    await seekInTurn({ game }, { game, ...whileLoading(({ cancel }) => cancel()) });
    await pass(2000);
    expect(dispose).toHaveBeenCalledOnce();
  });
});

test('a player who has gone silent in the queue is passed over, and paired when it is back', async () => {
  const { pass, seekInTurn } = arena();
  const [a] = await seekInTurn({ name: 'a' });
  a.machine.spend(6000);
  await pass(3000);
  const [b] = await seekInTurn({ name: 'b' }, { name: 'c' }, { name: 'd' });
  await pass(1000);
  expect([namesIn(b), stagesOf(b)]).toEqual(['bc', ['waiting', 'starting']]);
  await pass(4000);
  expect(namesIn(a)).toBe('ad');
});

test.each(['cut', 'blackhole'])('a %s link keeps its one place in the queue', async (fault) => {
  const { pass, seekInTurn } = arena();
  const three = (name) => ({ name, players: 3 });
  const [a, b] = await seekInTurn(three('a'), three('b'));
  a.machine[fault]();
  await pass(4000);
  expect([stagesOf(a), b.progress.at(-1).found]).toEqual([['waiting', 'reconnecting', 'waiting'], 2]);
  await seekInTurn(three('c'));
  await pass(1000);
  expect(namesIn(a)).toBe('abc');
});

test('a reloaded page takes its seat back', async () => {
  const { network, clock, pass, seekInTurn } = arena();
  const [, b] = await seekInTurn({}, {});
  await pass(1000);
  const { room, secret, token } = b.match;
  b.machine.crash();
  const again = await clock.until(joinMatch(ledger, { transport: network.transport(), room, secret, token }));
  expect(again.player).toBe(1);
});

test('a stranger cannot force its own setup on the others', async () => {
  const { network, clock, pass, seekInTurn } = arena();
  const honest = network.transport();
  const cheating = {
    ...honest,
    open: (request, host) => honest.open({ ...request, hello: { ...request.hello, seed: 'lucky' } }, host),
  };
  const [a] = await seekInTurn({ name: 'a' });
  const aborter = new AbortController();
  quickMatch(ledger, { transport: cheating, players: 2, signal: aborter.signal }).catch(() => {});
  clock.after(1000, () => aborter.abort());
  await pass(1500);
  await seekInTurn({ name: 'b' });
  await pass(1000);
  expect(namesIn(a)).toBe('ab');
  expect(a.match.setup.seed).not.toBe('lucky');
});

test('an address with no relay fails within seconds', async () => {
  const { network, pass, seek } = arena();
  network.relay.machine.crash();
  const seeker = seek();
  await pass(4000);
  expect(seeker.error).toMatchObject({ code: 'unreachable' });
});

test.each([
  [20_000, undefined],
  [90_000, 'disconnected'],
])(
  'a relay that is unavailable for the first %i ms is waited for, up to a minute',
  async (outageMs, code) => {
    const { network, pass, seek } = arena();
    const { relay } = network;
    network.relay = {
      machine: relay.machine,
      accept: (link) => ({ message: () => refuse(link, 'unavailable', 'no store'), close() {} }),
    };
    const seeker = seek({ players: 1 });
    await pass(outageMs);
    network.relay = relay;
    await pass(3000);
    expect([seeker.error?.code, seeker.match !== undefined]).toEqual([code, !code]);
  },
);

test('a listener that throws cancels the search with its error', async () => {
  const { pass, seek } = arena();
  const error = new Error('no such element');
  const seeker = seek({
    onProgress() {
      throw error;
    },
  });
  await pass(500);
  expect([seeker.error, seeker.machine.streams.size]).toEqual([error, 0]);
});

test('a relay from before quick match is named as the cause', async () => {
  const { network, clock } = arena();
  network.relay = { machine: network.relay.machine, accept: (link) => network.registry.accept(link) };
  const seeking = quickMatch(ledger, { transport: network.transport(), players: 2 });
  await expect(clock.until(seeking)).rejects.toMatchObject({ code: 'protocol-mismatch' });
});

test.each([
  [{ players: undefined }, /players must be a whole number from 1 to 64/],
  [{ queue: 'q'.repeat(101) }, /queue must be a string of at most 100/],
  [{ startAfterMs: -1 }, /startAfterMs must be/],
  [{ startAfterMs: 0, minPlayers: 3 }, /minPlayers must be a whole number from 1 to 2/],
  [{ minPlayers: 1 }, /minPlayers needs startAfterMs/],
  [{ transport: undefined }, /quickMatch needs a transport to a relay/],
  [{ signal: AbortSignal.abort(new Error('too late')) }, /too late/],
])('%o is refused before anything is sent', async (options, message) => {
  const dial = vi.fn();
  const transport = roomTransport(dial, new VirtualNetwork().clock);
  await expect(quickMatch(ledger, { transport, players: 2, ...options })).rejects.toThrow(message);
  expect(dial).not.toHaveBeenCalled();
});

test('it works on a relay in the page', async () => {
  const transport = localRelay();
  const matches = await Promise.all([0, 1].map(() => quickMatch(ledger, { transport, players: 2 })));
  expect(matches.map(({ player, room }) => [player, room])).toEqual([0, 1].map((n) => [n, matches[0].room]));
  for (const match of matches) match.leave();
});

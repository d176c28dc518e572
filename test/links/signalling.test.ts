import { joinMatch, openLobby } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { dialStream } from '../../testkit/network/virtual-stream.ts';
import { fromService, meshRecordShape, toService } from '../../transport/signalling/messages.ts';
import { ledger } from '../support/ledger.ts';
import { read } from '../support/sources.ts';
import { commonHashes } from '../support/table.ts';
import { onStage } from './conformance.ts';
import { virtualStage } from './virtual-stage.ts';

const HOSTED = 'a host found through the relay';
const RELAYED_HOST = 'a host reached only through the relay';
const RELAYED_MESH = 'a mesh reached only through the relay';
const scene = (name, play) => () => onStage(virtualStage(name), play);
const departures = (peers) => peers.flatMap(({ heard }) => heard.turn.flatMap(({ left }) => left));

/** Keeps all that passes between the relay and its clients, for the links opened from now on. */
function tap(network) {
  const frames = { up: [], down: [] };
  const { accept } = network.relay;
  network.relay.accept = (link) => {
    const send = (bytes) => frames.down.push(bytes) && link.send(bytes);
    const events = accept({ send, close: () => link.close() });
    return { ...events, message: (bytes) => frames.up.push(bytes) && events.message(bytes) };
  };
  const sent = (kind) =>
    frames.up.map((frame) => unpack(toService, frame)).filter((each) => each.kind === kind);
  const told = (kind) =>
    frames.down.map((frame) => unpack(fromService, frame)).filter((each) => each.kind === kind);
  return { frames, sent, told };
}

/** A bare link with no delay, so it is always the first to reach a restarted relay. */
function bareClient(network, fields, ...more) {
  const heard = [];
  const say = (message) => link.send(pack(toService, message));
  const usual = { version: 1, room: 'r', spectator: false, secret: 'stranger', incarnation: 1, claim: 'new' };
  const link = dialStream(
    network.machine({ rttMs: 0 }),
    () => network.relay,
  )({
    open: () => [{ kind: 'register', ...usual, ...fields }, ...more].forEach(say),
    message: (frame) => heard.push(unpack(fromService, frame)),
    close() {},
  });
  const all = (kind) => heard.filter((message) => message.kind === kind);
  return { say, all, refusal: () => all('refusal')[0]?.code };
}

describe.each(['a mesh', RELAYED_MESH])('%s, after the relay has restarted,', (name) => {
  test.each([false, true])('takes a player back (the relay died silently: %s)', (silently) =>
    scene(name, async ({ seat, playOn, sleep, join, crash, restartRelay }) => {
      // Only the players still have these options, which take several pieces.
      const peers = await seat(3, { timeoutMs: 10_000, options: 'map'.repeat(20_000), name: 'Ada' });
      await playOn(peers, 40);
      crash(peers[2]);
      restartRelay(silently);
      // The returning player is there before the others have noticed anything.
      peers[2] = await join({ secret: peers[2].match.secret });
      expect(peers[2].match.player).toBe(2);
      await playOn(peers, 40);
      expect(commonHashes(peers).size).toBe(1);
      expect(peers[2].match.members.map((member) => member.name)).toEqual(['Ada', 'Ada', 'Ada']);
      await sleep(5000);
      await expect(join({ secret: 'a guess' })).rejects.toMatchObject({ code: 'wrong-secret' });
    })(),
  );
});

test(
  "a restarted relay gives a late joiner a vacant seat, and never an absent player's",
  scene('a mesh', async ({ enter, settle, playOn, sleep, join, restartRelay }) => {
    const setup = { players: 4, vacant: [2, 3] };
    const peers = await settle(Promise.all([enter(setup), enter(setup)]));
    const absent = await join({});
    await playOn([...peers, absent], 20);
    absent.match.leave();
    await sleep(1000);
    restartRelay();
    await sleep(1000);
    await expect(join({ seat: 2 })).rejects.toMatchObject({ code: 'seat-taken' });
    await expect(join({ players: 5 })).rejects.toMatchObject({ code: 'setup-mismatch' });
    peers.push(await join({}));
    await expect(join({})).rejects.toMatchObject({ code: 'room-full' });
    peers.push(await join({ secret: absent.match.secret }));
    expect(peers.slice(2).map(({ match }) => match.player)).toEqual([3, 2]);
    await playOn(peers, 20);
    expect(commonHashes(peers).size).toBe(1);
  }),
);

test(
  'a stranger who is first at a restarted relay gets no seat, even with a copy of the record',
  scene(RELAYED_MESH, async ({ seat, playOn, sleep, join, crash, network, restartRelay }) => {
    const { told } = tap(network);
    const peers = await seat(3, { timeoutMs: 10_000 });
    const { record, holders } = told('mesh')[0];
    const probe = bareClient(network, { role: 'mesh' });
    await sleep(100);
    const { address } = probe.all('registered')[0];
    crash(peers[2]);
    restartRelay();
    const seatless = bareClient(
      network,
      { role: 'mesh', secret: 'other' },
      { kind: 'restore', record, holders },
    );
    const claimed = holders.with(2, { ...holders[2], address });
    const stranger = bareClient(network, { role: 'mesh' }, { kind: 'restore', record, holders: claimed });
    await sleep(100);
    expect([seatless.refusal(), stranger.all('mesh').length]).toEqual(['wrong-secret', 1]);
    await sleep(2000);
    peers[2] = await join({ secret: peers[2].match.secret });
    await playOn(peers, 40);
    expect([peers[2].match.player, commonHashes(peers).size, stranger.all('signal')]).toEqual([2, 1, []]);
  }),
);

test(
  "a made-up record does not draw away an open lobby's newcomers",
  scene('a mesh', async ({ transport, settle, sleep, network }) => {
    const open = () => settle(openLobby(ledger, { transport: transport(), room: 'r' }));
    const { told } = tap(network);
    await settle(joinMatch(ledger, { transport: transport(), room: 'other', players: 2, vacant: [1] }));
    const { record, holders } = told('mesh')[0];
    const owner = await open();
    const stranger = bareClient(network, { role: 'mesh' });
    await sleep(100);
    stranger.say({ kind: 'restore', record, holders: [{ ...holders[0], ...stranger.all('registered')[0] }] });
    await sleep(100);
    expect(stranger.all('mesh')).toHaveLength(1);
    await open();
    await sleep(500);
    expect(owner.members).toHaveLength(2);
  }),
);

test(
  'a mesh player is replaced by another program with its secret',
  scene('a mesh', async ({ seat, join, until }) => {
    const peers = await seat(3);
    await join({ secret: peers[2].match.secret });
    await until(() => peers[2].match.ending);
    expect(peers[2].match.ending.error.code).toBe('replaced');
  }),
);

test(
  'a player who leaves a relayed mesh is not waited for',
  scene(RELAYED_MESH, async ({ seat, playOn }) => {
    const [leaver, ...others] = await seat(3);
    await playOn(others, 20);
    leaver.match.leave();
    await playOn(others, 40);
    expect(departures(others.slice(1))).toEqual([{ player: 0, reason: 'left' }]);
  }),
);

test(
  "a mesh's name is free once its players have left",
  scene('a mesh', async ({ seat, sleep }) => {
    for (const { match } of await seat(2)) match.leave();
    await sleep(1000);
    expect((await seat(3)).map(({ match }) => match.player)).toEqual([0, 1, 2]);
  }),
);

test.each([HOSTED, 'a mesh'])('the relay tells nobody a secret: %s', (name) =>
  scene(name, async ({ seat, playOn, network }) => {
    const { frames, sent } = tap(network);
    await playOn(await seat(3), 20);
    const secrets = new Set(sent('register').map(({ secret }) => secret));
    const everything = Buffer.concat(frames.down);
    expect(secrets.size).toBe(3);
    expect([...secrets].filter((secret) => everything.includes(secret))).toEqual([]);
  })(),
);

test.each([false, true])(
  "knowing a host's address is no way to become it (after a restart: %s)",
  (restarts) =>
    scene(RELAYED_HOST, async ({ seat, playOn, sleep, network, restartRelay }) => {
      const { told } = tap(network);
      const peers = await seat(3);
      const { address } = told('host')[0];
      if (restarts) restartRelay();
      const stranger = bareClient(network, { role: 'host', secret: address, host: address, claim: 'again' });
      await sleep(100);
      expect(stranger.all('registered')[0].address).not.toBe(address);
      await playOn(peers, 200);
      expect([stranger.all('signal'), departures(peers), commonHashes(peers).size]).toEqual([[], [], 1]);
    })(),
);

test(
  'a host that is slow to register again keeps its guests, and takes a newcomer',
  scene(RELAYED_HOST, async ({ seat, playOn, join, network, restartRelay }) => {
    const peers = await seat(2);
    peers[0].transport.clock.offlineUntilMs = network.clock.now() + 3000;
    restartRelay();
    await playOn(peers, 100);
    peers.push(await join({ spectator: true }));
    await playOn(peers, 20);
    expect(commonHashes(peers).size).toBe(1);
  }),
);

test(
  'a second program that says it is the host gets no newcomers',
  scene(HOSTED, async ({ seat, playOn, sleep, join, network }) => {
    const peers = await seat(2);
    const stranger = bareClient(network, { role: 'host' });
    await sleep(100);
    await playOn([...peers, await join({ spectator: true })], 10);
    expect(stranger.all('signal')).toEqual([]);
  }),
);

describe('refusals', () => {
  test.each([HOSTED, 'a mesh'])('a relay with no signalling service is named as too old: %s', (name) =>
    scene(name, ({ join, network }) => {
      network.relay.accept = (link) => network.registry.accept(link);
      const refusal = { code: 'protocol-mismatch', message: expect.stringContaining('upgrade the relay') };
      return expect(join({ players: 2 })).rejects.toMatchObject(refusal);
    })(),
  );

  test(
    'a name belongs to one topology at a time',
    scene('a mesh', async ({ seat, enter, settle, sleep, network }) => {
      await seat(2);
      const joining = settle(enter({ players: 2 }, network.transport()));
      await expect(joining).rejects.toMatchObject({ code: 'setup-mismatch' });
      await settle(enter({ room: 'plain', players: 1 }, network.transport()));
      const others = ['r', 'plain'].map((room) => bareClient(network, { room, role: 'candidate' }));
      await sleep(100);
      expect(others.map(({ refusal }) => refusal())).toEqual(['setup-mismatch', 'setup-mismatch']);
    }),
  );

  test(
    'bad input costs its sender the registration, and nobody else anything',
    scene(RELAYED_MESH, async ({ seat, playOn, sleep, network }) => {
      const { told } = tap(network);
      const peers = await seat(2);
      const { record, holders } = told('mesh')[0];
      const mesh = { role: 'mesh' };
      const large = unpack(meshRecordShape, record);
      const restoring = async (secret, change) => {
        const client = bareClient(network, { ...mesh, secret });
        await sleep(10);
        const own = { ...holders[0], ...client.all('registered')[0] };
        client.say({ kind: 'restore', record, holders: [own], ...change(own) });
        return client;
      };
      const cases = [
        ['protocol-mismatch', bareClient(network, { ...mesh, version: 2 })],
        ['malformed', bareClient(network, { ...mesh, secret: 'a', room: 'r'.repeat(101) })],
        ['malformed', bareClient(network, { ...mesh, secret: 'b' }, { kind: 'resign' })],
        [
          'malformed',
          bareClient(network, { ...mesh, secret: 'c' }, { kind: 'lobby', bytes: Uint8Array.of(9) }),
        ],
        ['needs-room', bareClient(network, { ...mesh, secret: 'd', spectator: true })],
        ['malformed', await restoring('e', () => ({ record: Uint8Array.of(1, 2) }))],
        ['malformed', await restoring('f', (own) => ({ holders: [own, { ...own, seat: 1 }] }))],
        ['malformed', await restoring('g', (own) => ({ holders: [{ ...own, seat: 5 }] }))],
        [
          'malformed',
          await restoring('h', () => ({
            record: pack(meshRecordShape, { ...large, seating: { ...large.seating, players: 9 } }),
          })),
        ],
      ];
      for (const [at, code] of [undefined, undefined, undefined, 'room-full'].entries())
        cases.push([code, await restoring(`made-up ${at}`, () => ({}))]);
      await playOn(peers, 40);
      expect(cases.map(([, client]) => client.refusal())).toEqual(cases.map(([code]) => code));
    }),
  );

  test(
    'a name takes 128 peers, and a full one still takes a seat holder back',
    scene('a mesh', async ({ seat, sleep, join, network }) => {
      const peers = await seat(3);
      peers[2].match.leave();
      await sleep(1000);
      const crowd = Array.from({ length: 127 }, (_, at) =>
        bareClient(network, { role: 'mesh', secret: `${at}` }),
      );
      await sleep(100);
      expect(crowd.map(({ refusal }) => refusal()).filter(Boolean)).toEqual(['room-full']);
      expect((await join({ secret: peers[2].match.secret })).match.player).toBe(2);
    }),
  );
});

// The vectors were derived from the tables beside them, and not with this library.
test('the documented bytes are written and read', () => {
  const shapes = { 'to service': toService, 'from service': fromService };
  const vectors = [
    ...read('docs/protocol.md').matchAll(
      /^\| (to service|from service) +\| `(.+)` +\| `([0-9a-f ]+)` +\|$/gm,
    ),
  ];
  expect(vectors).toHaveLength(6);
  for (const [, what, json, hex] of vectors) {
    const bytes = Uint8Array.from(hex.split(' '), (pair) => Number.parseInt(pair, 16));
    const plain = JSON.stringify(unpack(shapes[what], bytes), (_, value) =>
      value instanceof Uint8Array ? [...value] : value,
    );
    expect(pack(shapes[what], JSON.parse(json))).toEqual(bytes);
    expect(JSON.parse(plain)).toEqual(JSON.parse(json));
  }
});

test(
  'the documented address is what the service gives',
  scene(HOSTED, async ({ sleep, network }) => {
    const client = bareClient(network, { role: 'candidate', secret: 's' });
    await sleep(100);
    expect(read('docs/protocol.md')).toContain(`has the address \`${client.all('registered')[0].address}\``);
  }),
);

test(
  'a frozen relay does not take its own silence for that of its peers',
  scene(HOSTED, async ({ sleep, network }) => {
    const host = bareClient(network, { role: 'host' });
    await sleep(100);
    network.relay.machine.spend(40_000);
    await sleep(41_000);
    host.say({ kind: 'ping' });
    await sleep(100);
    expect(host.all('pong')).toHaveLength(1);
  }),
);

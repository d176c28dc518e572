// Which wrong values throw and which only warn follows what release 1 did with each.
import {
  createSimulation,
  defineGame,
  joinMatch,
  joinView,
  localRelay,
  openLobby,
  predict,
  prepare,
  referee,
  startLocal,
  webSocket,
} from 'lockstep-rts';
import { udp, webRtc } from 'lockstep-rts/p2p';
import { openReplay, record } from 'lockstep-rts/replay';
import { startRelay } from 'lockstep-rts/server';
import { arbitraryTurns, checkDeterminism, virtualMatch } from 'lockstep-rts/testing';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { ledger } from '../support/ledger.ts';

// Random orders must not make it throw or end.
const game = defineGame({ ...ledger, commands: { add: ledger.commands.add }, view: () => 0 });
let warnings = [];
beforeEach(() => {
  warnings = [];
  const spy = vi.spyOn(console, 'warn').mockImplementation((line) => warnings.push(line));
  return () => spy.mockRestore();
});

function closedLater(thing) {
  onTestFinished(() => (thing.leave ?? thing.close).call(thing));
  return thing;
}
const place = () => ({ transport: localRelay(), room: 'r', players: 1 });
const local = (options?) => closedLater(startLocal(game, options));
const lobby = async (options?) => closedLater(await openLobby(game, { ...place(), ...options }));
const thin = async (options?, rules = game) =>
  closedLater(
    await joinView(rules, { ...place(), transport: localRelay({ referee: referee(game) }), ...options }),
  );

const ENTRIES = {
  defineGame: (options) => defineGame({ ...game, ...options }),
  refereedGame: (options) => referee({ ...game, ...options }),
  createSimulation: (options) => createSimulation(game, { players: 1, ...options }),
  step: (options) => createSimulation(game, { players: 1 }).step([], options),
  prepare: (options) => prepare(game, options),
  joinMatch: async (options) => closedLater(await joinMatch(game, { ...place(), ...options })),
  joinView: thin,
  openLobby: lobby,
  start: async (options) => (await lobby()).start(options),
  setProfile: async (options) => (await lobby()).setProfile(options),
  startLocal: local,
  predict: (options) => predict(local(), options),
  record: (options) => record(local(), options),
  referee: (options) => referee(game, options),
  localRelay,
  webSocket: (options) => webSocket('ws://127.0.0.1:1', options),
  udp: (options) => udp('127.0.0.1:1', options),
  webRtc: (options) => webRtc('ws://127.0.0.1:1', { connect: () => ({ close() {} }), ...options }),
  startRelay: async (options) => closedLater(await startRelay({ port: 0, ...options })),
  virtualMatch: (options) => virtualMatch(game, { turns: 2, ...options }),
  links: (options) => virtualMatch(game, { turns: 2, links: [options, options] }),
  checkDeterminism: (options) => checkDeterminism(game, { runs: 1, turns: 2, ...options }),
  arbitraryTurns: (options) => arbitraryTurns(game, { players: 2, ...options }),
};

test.each([
  ['defineGame', 'turnMS', 'turnMs'],
  ['createSimulation', 'sead', 'seed'],
  ['step', 'join', 'joined'],
  ['prepare', 'option', 'options'],
  ['joinMatch', 'spectate', 'spectator'],
  ['joinMatch', 'timeout', 'timeoutMs'],
  ['joinView', 'Name', 'name'],
  ['openLobby', 'maxPlayers', 'players'],
  ['start', 'player', 'players'],
  ['setProfile', 'nickname', 'name'],
  ['startLocal', 'form', 'from'],
  ['predict', 'budget', 'budgetMs'],
  ['record', 'filename', 'file'],
  ['referee', 'onResults', 'onResult'],
  ['localRelay', 'rtt', 'rttMs'],
  ['webSocket', 'conect', 'connect'],
  ['udp', 'isHost', 'host'],
  ['webRtc', 'iceServer', 'iceServers'],
  ['startRelay', 'secret', 'tokenSecret'],
  ['startRelay', 'dataDir', 'data'],
  ['virtualMatch', 'link', 'links'],
  ['links', 'jitter', 'jitterMs'],
  ['checkDeterminism', 'invariants', 'invariant'],
  ['arbitraryTurns', 'turn', 'turns'],
])('%s goes on with the option %s, and suggests %s once', async (entry, given, meant) => {
  await ENTRIES[entry]({});
  expect(warnings).toEqual([]);
  await ENTRIES[entry]({ [given]: 'not shown' });
  expect(warnings).toEqual([expect.stringContaining(`no option "${given}" (did you mean "${meant}"?)`)]);
  expect(warnings[0]).not.toContain('not shown');
});

test('several slips make one warning, and a name near none gets the list', () => {
  localRelay({ rtt: 5, zebra: 1 });
  expect(warnings).toEqual([
    'lockstep-rts: localRelay: there is no option "rtt" (did you mean "rttMs"?); there is no option "zebra" (it has referee, onEnd, rttMs)',
  ]);
});

test('a game is warned of once, however many entries it goes through, and so is a step', async () => {
  const slipped = defineGame({ ...game, validator() {} });
  referee(slipped);
  await checkDeterminism(slipped, { runs: 1, turns: 2 });
  const simulation = createSimulation(slipped, { players: 1 });
  for (let turn = 0; turn < 3; turn++) simulation.step([], { leave: [] });
  simulation.step([], { turn: 4, commands: [], joined: [], left: [], hash: '' });
  expect(warnings).toEqual([expect.stringContaining('"validate"'), expect.stringContaining('"leave"')]);
});

const casesOf = (table) =>
  Object.entries(table).flatMap(([entry, options]) =>
    Object.entries(options).flatMap(([name, values]) => values.map((value) => [entry, name, value])),
  );

test.each(
  casesOf({
    defineGame: { options: [{}], cache: [{}, false] },
    refereedGame: { validate: [true] },
    step: { joined: [0, null, ['0']], left: [{}, ['0']] },
    joinMatch: {
      from: ['save.lsr', [], {}],
      vacant: [1, 0, null, ['0']],
      signal: [new AbortController(), false],
      data: [() => {}, 1n],
      prepare: [{}],
      onProgress: [1],
      players: ['1'],
    },
    joinView: { signal: [{}] },
    openLobby: { from: [true] },
    startLocal: { from: [5] },
    record: { file: [true, null], write: [{}] },
    referee: { onResult: ['log'] },
    localRelay: { referee: [game, false] },
    webSocket: { connect: [null, {}] },
    udp: { referee: [referee] },
    webRtc: { iceServers: [{ urls: [] }, null], connect: [true], referee: [game] },
    startRelay: {
      referee: [game],
      data: [true, null],
      tokenSecret: [null, 5],
      origins: ['https://example.com'],
      logger: [true, console.log],
      limits: ['none'],
      server: [{}],
    },
    virtualMatch: { bot: [null, {}], links: [40], onMatch: [true], referee: [game] },
    links: { rttMs: ['slow', null], loss: ['5'], trace: ['trace.csv', [40]] },
    checkDeterminism: { bot: [true], invariant: [true], onProgress: [{}] },
    arbitraryTurns: { players: [undefined, 'two'], turns: ['5'] },
  }),
)('%s throws at once for a wrong %s (%#)', async (entry, name, value) => {
  await expect(async () => ENTRIES[entry]({ [name]: value })).rejects.toMatchObject({
    code: /Game$/.test(entry) ? 'bad-game' : 'bad-argument',
    message: expect.stringContaining(name),
  });
});

test.each(
  casesOf({
    defineGame: { options: [false], classes: [[]], validate: [true], view: [{}], predictView: [0] },
    joinMatch: { from: [false, ''], guardState: ['yes', 1], spectator: [0], vacant: [new Uint8Array()] },
    record: { overwrite: ['true'] },
    udp: { host: ['true'] },
    startRelay: {
      origins: [''],
      limits: [5],
      logger: [{ info() {} }],
      tokenSecret: [new ArrayBuffer(32)],
    },
    links: { rttMs: ['40'], jitterMs: ['5'], loss: ['0'], trace: [false] },
    checkDeterminism: { seed: [true] },
    arbitraryTurns: { players: ['2'] },
  }),
)('%s only warns of a wrong %s that works (%#)', async (entry, name, value) => {
  await ENTRIES[entry]({ [name]: value });
  expect(warnings).toEqual([expect.stringContaining(`${name} must be`)]);
});

test('null is silently absent where it works, and options that are no object are named', async () => {
  await ENTRIES.joinMatch({ from: null, signal: null, name: null, secret: null, spectator: null });
  await ENTRIES.startRelay({ referee: null, logger: null, origins: null, limits: null, host: '127.0.0.1' });
  expect(warnings).toEqual([]);
  localRelay('fast');
  expect(warnings).toEqual(['lockstep-rts: localRelay: its options must be an object, not a string']);
  for (const join of [joinMatch, joinView, openLobby])
    await expect(join(game)).rejects.toMatchObject({ code: 'bad-argument' });
});

test('a predictView that is no function is named when it is needed', async () => {
  const match = await thin({}, { ...game, predictView: true });
  expect(() => match.predicted).toThrow(/predictView .* must be a function/);
});

test.each([
  ['match', local, 'ended', 'end'],
  ['match', thin, 'views', 'view'],
  ['lobby', lobby, 'changed', 'change'],
  ['replay', () => closedLater(openReplay(game, local().save())), 'onTurn', 'turn'],
])('a %s warns once of an unknown event (%#)', async (owner, open, given, meant) => {
  const emitter = await open();
  for (const name of [meant, given, given]) emitter.on(name, () => {})();
  expect(warnings).toEqual([
    `lockstep-rts: ${owner}.on: there is no event "${given}" (did you mean "${meant}"?)`,
  ]);
  expect(() => emitter.on(meant)).toThrow(/listener of .* must be a function/);
});

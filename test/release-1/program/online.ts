import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ChatMessage,
  fx,
  type JoinOptions,
  joinMatch,
  joinView,
  type Lobby,
  type LocalRelayOptions,
  localRelay,
  type Match,
  type MatchEvents,
  type MatchSettings,
  type MatchStats,
  type MatchStatus,
  type Member,
  type OrderOf,
  openLobby,
  type Prediction,
  type PredictOptions,
  predict,
  type Referee,
  type RefereeOptions,
  type RefereeResult,
  referee,
  type Transport,
  type ViewMatch,
  type ViewMatchEvents,
  type ViewOf,
  type WebSocketOptions,
  webSocket,
} from 'lockstep-rts';
import {
  type DroppedDatagrams,
  type UdpOptions,
  type UdpTransport,
  udp,
  type WebRtcOptions,
  type WebRtcTransport,
  webRtc,
} from 'lockstep-rts/p2p';
import {
  type Relay,
  type RelayLimits,
  type RelayLogger,
  type RelayOptions,
  startRelay,
} from 'lockstep-rts/server';
import { RTCPeerConnection as NodePeerConnection } from 'node-datachannel/polyfill';
import { type Race, race } from './game.ts';
import { endOf } from './replays.ts';

const STRIDE: OrderOf<Race> = { type: 'move', by: fx.from(5) };
const options = { goal: 10 };

async function until(holds: () => unknown): Promise<void> {
  for (const deadline = Date.now() + 30_000; !holds(); await sleep(5))
    assert.ok(Date.now() < deadline, `never came true: ${holds}`);
}

/** The first match's player runs to the goal. */
async function finish(matches: readonly Match<Race>[]): Promise<void> {
  const ended = Promise.all(matches.map(endOf));
  const [winner] = matches;
  winner.send(STRIDE);
  winner.send(STRIDE);
  for (const { result } of await ended) assert.deepEqual(result, { winner: winner.player });
  for (const { hash } of matches) assert.equal(hash, winner.hash);
}

async function playFromLobby(transport: Transport): Promise<void> {
  const settings: Partial<MatchSettings> = { lateness: 'skip', onDesync: 'stop', timeoutMs: 20_000 };
  const open = (name: string): Promise<Lobby<Race>> =>
    openLobby(race, { transport, room: 'lobby', players: 2, name, options, ...settings });
  const lobbies = [await open('Ada'), await open('Bo')];
  const [owner] = lobbies;
  for (const lobby of lobbies) lobby.setReady();
  await until(() => owner.members.filter(({ ready }: Member) => ready).length === 2);
  owner.start();
  const [ada, bo] = await Promise.all(lobbies.map(({ match }) => match));

  const heard = new Promise<ChatMessage>((resolve) => bo.on('chat', resolve));
  ada.chat('good luck');
  assert.deepEqual(await heard, { from: 0, name: 'Ada', text: 'good luck' });
  const statuses: MatchStatus[] = [];
  bo.on('status', (status: MatchEvents<Race>['status']) => statuses.push(status));
  ada.pause();
  await until(() => statuses.some(({ pausedBy }) => pausedBy === 0));
  ada.resume();
  ada.setSpeed(2);
  await until(() => bo.speed === 2);

  const prediction: Prediction<Race> = predict(bo, {
    maxTurns: 100,
    budgetMs: 1000,
  } satisfies PredictOptions);
  bo.send(STRIDE);
  await until(() => prediction.state.runners.columns.x[1] === fx.from(5));
  prediction.stop();
  // @ts-expect-error: there is no such command
  assert.throws(() => bo.send({ type: 'fly' }), { code: 'bad-command' });
  const stats: MatchStats = ada.stats;
  assert.ok(stats.bytesUp > 0 && ada.save().length > 0);
  await finish([ada, bo]);
}

async function playThin(): Promise<void> {
  const results: RefereeResult<Race>[] = [];
  const refereeOptions: RefereeOptions<Race> = { viewRate: 50, onResult: (result) => results.push(result) };
  const judge: Referee = referee(race, refereeOptions);
  const transport = localRelay({ referee: judge, rttMs: 10 } satisfies LocalRelayOptions);
  const thin: ViewMatch<Race> = await joinView(race, { transport, room: 'thin', players: 1, options });
  const refused = new Promise<ViewMatchEvents<Race>['refused']>((resolve) => thin.on('refused', resolve));
  thin.send({ type: 'say', text: 'rude', mood: 'sad' });
  assert.equal((await refused).reason, 'be kind');
  thin.send(STRIDE);
  const predicted: ViewOf<Race> = thin.predicted;
  assert.deepEqual(predicted, { x: fx.from(5) });
  await until(() => thin.view.x === fx.from(5));
  thin.send(STRIDE);
  await until(() => thin.ending && results.length > 0);
  assert.deepEqual([results[0].room, results[0].result], ['thin', { winner: 0 }]);
}

export async function playOnline(): Promise<void> {
  const lines: string[] = [];
  const log = (_fields: object, message: string): void => void lines.push(message);
  const logger: RelayLogger = { debug: log, info: log, warn: log, error: log };
  const limits: Partial<RelayLimits> = { rooms: 4 };
  const relay: Relay = await startRelay({
    port: 0,
    host: '127.0.0.1',
    limits,
    logger,
  } satisfies RelayOptions);
  await playFromLobby(webSocket(relay.url, {} satisfies WebSocketOptions));
  assert.match(await relay.metrics(), /lockstep_rooms_created_total 1/);
  assert.ok(relay.healthy && lines.length > 0);
  await relay.close();
  await playThin();
}

export async function playPeerToPeer(): Promise<void> {
  const join = (transport: Transport, seat: number): Promise<Match<Race>> =>
    joinMatch(race, { transport, room: 'p2p', players: 2, seat, options } satisfies JoinOptions);
  const relay = await startRelay({ port: 0, host: '127.0.0.1' });

  const udpOptions: UdpOptions = { topology: 'host' };
  const sockets: UdpTransport[] = [0, 1].map(() => udp(`127.0.0.1:${relay.port}`, udpOptions));
  await finish(await Promise.all(sockets.map(join)));
  const dropped: DroppedDatagrams = sockets[0].dropped;
  assert.equal(dropped.malformed, 0);

  const webRtcOptions: WebRtcOptions = { topology: 'mesh', iceServers: [], connect: onLoopback };
  const channels: WebRtcTransport[] = [0, 1].map(() => webRtc(relay.url, webRtcOptions));
  const matches = await Promise.all(channels.map(join));
  await until(() => channels.every(({ directPeers }) => directPeers === 1));
  await finish(matches);
  await relay.close();
}

function onLoopback(configuration: RTCConfiguration): RTCPeerConnection {
  const bound = { ...configuration, bindAddress: '127.0.0.1' };
  return new NodePeerConnection(bound) as RTCPeerConnection;
}

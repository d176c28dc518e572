// Against npm's rollback-netcode: the same commands, at the same moments, over the same virtual paths.
// It shows a player's own input at once by guessing, so its latency here is the time until that is final.
import type { Bot, Game } from 'lockstep-rts';
import type { LinkConditions } from 'lockstep-rts/testing';
import { createSession, Topology, type TransportAdapter } from 'rollback-netcode';
import { readCommandTrace } from '../cli/match/command-trace.ts';
import { wiringFor } from '../cli/match/transports.ts';
import { observe } from '../engine/playback/observed.ts';
import skirmish, { traceBot } from '../examples/skirmish/index.ts';
import { ledger, ledgerBot } from '../test/support/ledger.ts';
import { VirtualNetwork } from '../testkit/network/virtual-network.ts';
import { playVirtually, type Wiring } from '../testkit/virtual-match.ts';
import { dataFile, type Row } from './measure.ts';

const TURN_MS = 50;
const TURNS = 1200;
/** It was not used to tune the engine. */
const SEED = 101;
const REDUNDANCIES = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32];

interface Sent {
  readonly atMs: number;
  readonly bytes: Uint8Array;
}

interface Figures {
  readonly up: number;
  readonly down: number;
  readonly latencyMs: number;
  readonly stallPercent: number;
}

const mean = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;

function ours(
  game: Game,
  players: number,
  bot: Bot,
  links: LinkConditions,
  options: unknown,
  wiring?: Wiring,
) {
  const sent = Array.from({ length: players }, (): Sent[] => []);
  const { peers } = playVirtually(
    game,
    {
      ...{ players, bot, links, options, turns: TURNS, seed: SEED },
      onMatch(match) {
        const { playhead } = observe(match);
        const send = match.send.bind(match);
        match.send = (order) => {
          sent[match.player].push({
            atMs: (match.turn + match.alpha) * TURN_MS,
            bytes: playhead.codec.encode(order),
          });
          send(order);
        };
      },
    },
    wiring,
  );
  const figures: Figures = {
    up: mean(peers.map((peer) => peer.bytesUpPerSecond)),
    down: mean(peers.map((peer) => peer.bytesDownPerSecond)),
    latencyMs: mean(peers.map((peer) => peer.latencyMs.mean)),
    stallPercent: mean(peers.map((peer) => peer.stallPercent)),
  };
  return { sent, figures };
}

async function theirs(
  sent: readonly Sent[][],
  link: LinkConditions,
  topology: Topology,
  inputRedundancy: number,
): Promise<Figures> {
  const network = new VirtualNetwork(SEED);
  const { clock } = network;
  const path = network.machine(link).path();
  const peers = sent.map((_, seat) => {
    const connectedPeers = new Set<string>();
    const bytes = { up: 0, down: 0 };
    const transport: TransportAdapter = {
      ...{ localPeerId: `${seat}`, connectedPeers, onMessage: null, onConnect: null, onDisconnect: null },
      async connect(id) {
        for (const [from, to] of [
          [seat, Number(id)],
          [Number(id), seat],
        ]) {
          const end = peers[from].transport;
          if (!end.connectedPeers.has(`${to}`))
            (end.connectedPeers as Set<string>).add(`${to}`) && end.onConnect?.(`${to}`);
        }
      },
      disconnect() {},
      disconnectAll() {},
      send(id, message, reliable) {
        bytes.up += message.length;
        // Its reliable messages are never lost or sent twice here, which flatters it.
        const transitMs = reliable ? (link.rttMs ?? 0) / 2 : path.transitMs(clock.now());
        if (transitMs === undefined) return;
        clock.after(transitMs, () => {
          peers[Number(id)].bytes.down += message.length;
          peers[Number(id)].transport.onMessage?.(`${seat}`, message);
        });
      },
      broadcast(message, reliable) {
        for (const id of connectedPeers) this.send(id, message, reliable);
      },
    };
    const game = { serialize: () => new Uint8Array(1), deserialize() {}, step() {}, hash: () => 0 };
    const config = {
      tickRate: 1000 / TURN_MS,
      maxPlayers: sent.length,
      topology,
      inputRedundancy,
      lagReportThreshold: 0,
    };
    return { transport, bytes, session: createSession({ game, transport, config }) };
  });
  const room = await peers[0].session.createRoom();
  for (const [seat, { session, transport }] of peers.entries()) {
    if (seat > 0) await clock.until(session.joinRoom(room, '0'));
    clock.run(500);
    for (let other = 1; topology === Topology.Mesh && other < seat; other++)
      await transport.connect(`${other}`);
  }
  peers[0].session.start();
  clock.run(500);
  const startMs = clock.now();
  const latencies: number[] = [];
  for (const [seat, { session, bytes }] of peers.entries()) {
    Object.assign(bytes, { up: 0, down: 0 });
    const [unsent, unconfirmed] = [[...sent[seat]], [] as { tick: number; atMs: number }[]];
    for (let turn = 1; turn <= TURNS; turn++) {
      clock.at(startMs + turn * TURN_MS, () => {
        const due = unsent.splice(0, unsent.filter(({ atMs }) => atMs <= turn * TURN_MS).length);
        unconfirmed.push(...due.map(({ atMs }) => ({ atMs, tick: session.currentTick })));
        session.tick(Uint8Array.from(due.flatMap(({ bytes }) => [bytes.length, ...bytes])));
        while (unconfirmed[0]?.tick <= session.confirmedTick)
          latencies.push(turn * TURN_MS - (unconfirmed.shift()?.atMs ?? 0));
      });
    }
  }
  clock.run(TURNS * TURN_MS);
  // In a star the host is left out, as the relay is left out of ours.
  const players = topology === Topology.Star ? peers.slice(1) : peers;
  const perSecond = (way: 'up' | 'down') =>
    mean(players.map(({ bytes }) => bytes[way])) / ((TURNS * TURN_MS) / 1000);
  const stallPercent = 100 * (1 - mean(peers.map(({ session }) => session.currentTick)) / TURNS);
  for (const { session } of peers) session.destroy();
  return { up: perSecond('up'), down: perSecond('down'), latencyMs: mean(latencies), stallPercent };
}

/** Gives it the least redundancy at which it keeps 99% of its speed. */
async function compare(
  name: string,
  mine: ReturnType<typeof ours>,
  link: LinkConditions,
  topology: Topology,
): Promise<Row[]> {
  for (const redundancy of REDUNDANCIES) {
    const other = await theirs(mine.sent, link, topology, redundancy);
    if (other.stallPercent >= 1 && redundancy !== REDUNDANCIES.at(-1)) continue;
    const against = `rollback-netcode, inputRedundancy ${redundancy}`;
    const row = (what: string, key: keyof Figures, unit: string): Row => ({
      what: `${name}: ${what}`,
      unit,
      ours: mine.figures[key],
      against,
      charted: key === 'down' || key === 'latencyMs',
      theirs: other[key],
    });
    return [
      row('up', 'up', 'B/s'),
      row('down', 'down', 'B/s'),
      row('latency until final', 'latencyMs', 'ms'),
      row('stalls', 'stallPercent', '%'),
    ];
  }
  return [];
}

export default async function bench(): Promise<Row[]> {
  // Five minutes in, when the armies are out.
  const rows = readCommandTrace(dataFile('commands/aoe2-8p.jsonl')).flatMap((row) =>
    row.ms < 300_000 ? [] : { ...row, ms: row.ms - 300_000 },
  );
  const [clean, lossy] = [{ rttMs: 60 }, { rttMs: 100, loss: 0.25 }];
  const relayed = ours(skirmish, 8, traceBot(rows) as Bot, clean, { units: 400, endless: true });
  const meshed = ours(ledger, 4, ledgerBot, lossy, undefined, wiringFor('udp', 'mesh'));
  return [
    ...(await compare('8 players of aoe2-8p, 60 ms, relay', relayed, clean, Topology.Star)),
    ...(await compare('4 players, 100 ms, 25% loss, mesh', meshed, lossy, Topology.Mesh)),
  ];
}

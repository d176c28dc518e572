import { startPeer } from '../../../match/join.ts';
import { joinRequest } from '../../../match/request.ts';
import { dialStream } from '../../../testkit/network/virtual-stream.ts';
import { meshTransport } from '../../../transport/peer-to-peer/mesh-transport.ts';
import { GameCopy } from '../game-copy.ts';
import type { Cluster } from './cluster.ts';
import { numbers } from './game.ts';

/** Has a listener called first, whenever a method of an object is. */
export function before(object, method: string, listener) {
  const original = object[method].bind(object);
  object[method] = (...values) => {
    listener(...values);
    return original(...values);
  };
}

/** One incarnation of a player's program, on a machine of its own, and the facts that the judge needs about it. */
export class Program {
  readonly peer;
  readonly copy: GameCopy;
  match;
  sent = 0;
  /** The simulation made it call `leave`. */
  hasLeft = false;
  readonly startedAtMs: number;
  stoppedAtMs = Number.POSITIVE_INFINITY;
  /** It has loaded a state, and has not been told since that the state is wrong or outdated. */
  hasState = false;
  /** When it last took its state from a snapshot. */
  loadedAtMs = Number.NEGATIVE_INFINITY;
  /** The numbers of the corruptions that the simulation made in its state. */
  readonly corruptions: number[] = [];
  /** The turns of the snapshots that it has loaded. */
  readonly loadedTurns = new Set<number>();
  /** The turns that it ran, by turn. A new map starts whenever it loads a snapshot. */
  readonly histories = [new Map<number, { log: number; taint: number; epoch: number }>()];

  constructor(
    cluster: Cluster,
    readonly id: number,
    readonly seat: number,
    readonly machine,
    claim: 'found' | 'join' | 'return',
  ) {
    const { scenario, network, datagrams, random } = cluster;
    const { players, vacant, settings, turnMs, isTaintHidden, variant } = scenario;
    this.copy = new GameCopy(numbers(turnMs, isTaintHidden), variant, machine, random);
    this.startedAtMs = cluster.nowMs;
    const { game } = this.copy;
    const request = joinRequest(game, {
      room: 'r',
      seat,
      ...(claim === 'found' && { players, vacant, seed: 1, ...settings }),
    });
    Object.assign(request.hello, {
      secret: `secret ${seat}`,
      incarnation: id + 1,
      claim: claim === 'return' ? 'return' : 'new',
    });
    const relay = dialStream(machine, () => network.relay);
    const transport = meshTransport(relay, datagrams.connector(machine), machine);
    const started = (match) => {
      this.match = match;
      this.hasState = true;
      if (match.turn > 0) this.loadedAtMs = network.clock.now();
      // Without a listener, a match writes these to the console.
      for (const name of ['end', 'desync']) match.on(name, () => {});
      this.keepSending(cluster);
    };
    const prepare = this.copy.preparing(random.int(0, claim === 'found' ? 500 : 3000));
    this.peer = startPeer(game, request, { transport }, { started, failed() {} }, prepare);
    this.peer.events.on('ran', ({ turn }) => {
      const { log, taint } = this.state;
      this.history.set(turn, { log, taint, epoch: this.epoch.number });
    });
    this.peer.events.on('reset', () => {
      this.histories.push(new Map());
      this.loadedAtMs = network.clock.now();
      this.loadedTurns.add(this.peer.playhead.world.turn);
      this.hasState = true;
    });
    this.peer.events.on('end', () => {
      this.stoppedAtMs = network.clock.now();
    });
    before(this.peer, 'gap', () => {
      this.hasState = false;
    });
  }

  get state() {
    return this.peer.playhead.world.state;
  }

  get history() {
    return this.histories[this.histories.length - 1];
  }

  get mesh() {
    return this.peer.source.started;
  }

  /** The newest epoch that it knows of. */
  get epoch() {
    return this.mesh?.peers.epoch;
  }

  get consensus() {
    return this.mesh?.session.membership.consensus;
  }

  get isRunning() {
    return this.machine.isAlive && !this.peer.ending;
  }

  get isPlaying() {
    return this.isRunning && this.match !== undefined;
  }

  /** Whether it is the program that an epoch's member, or a leave notice, names. */
  is({ seat, incarnation }) {
    return seat === this.seat && incarnation === this.mesh?.peers.self.incarnation;
  }

  private keepSending(cluster: Cluster) {
    this.machine.after(cluster.random.int(1, 700), () => {
      if (!cluster.isSending || !this.isPlaying) return;
      // Nobody keeps clicking through a long stall, and thousands of waiting commands would make a seed slow.
      if (this.match.pending.length < 8) this.match.send({ type: 'count', program: this.id, n: ++this.sent });
      this.keepSending(cluster);
    });
  }
}

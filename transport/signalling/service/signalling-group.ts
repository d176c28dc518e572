import type { Link, LinkEvents } from '../../../engine/protocol/link.ts';
import { MAX_FRAME_BYTES } from '../../../engine/protocol/messages.ts';
import { unpack } from '../../../engine/protocol/shape.ts';
import { refuse } from '../../../engine/room/member.ts';
import { MemoryBudget } from '../../../engine/room/memory-budget.ts';
import type { RoomLimits } from '../../../engine/room/ports.ts';
import { Alarm, type Clock } from '../../../engine/time/clock.ts';
import { runningClock } from '../../../engine/time/running-clock.ts';
import { malformed } from '../../../sim/bytes.ts';
import { LockstepError, messageOf } from '../../../sim/errors.ts';
import { MAX_PLAYERS } from '../../../sim/game.ts';
import { type Register, toService } from '../messages.ts';
import type { Directory, DirectoryPorts } from './directory.ts';
import { HostDirectory } from './host-directory.ts';
import { MeshDirectory } from './mesh-directory.ts';
import { addressOf, GRACE_MS, Registration } from './registration.ts';

const SWEEP_MS = 1000;
/** A registered peer pings every second. */
const SILENCE_MS = 30_000;
/** Signals for a reader this far behind are dropped, so that no peer can flood another out. */
const MAX_BACKLOG_BYTES = 512 * 1024;

const replaced = (): LockstepError =>
  new LockstepError('replaced', 'another program took this seat with its secret');

/** The refusal for a program that asks for a name which a match of another topology is using. */
export function topologyMismatch(held: 'relay' | 'host' | 'mesh'): LockstepError {
  const what = { relay: 'needs no signalling', host: 'has a hosting player', mesh: 'is a mesh' }[held];
  return new LockstepError('setup-mismatch', `the room ${what}, but this program asked for another topology`);
}

/**
 * The peers that are registered under one room's name, and the forwarding of signals between them. Nothing is
 * stored: the peers hold all that the group knows, and say it again when they register again.
 */
export class SignallingGroup {
  readonly topology: 'host' | 'mesh';
  /** Set once the group is finished with, to the code that it closed with. */
  closed: string | undefined;
  /** The cause, if a broken invariant closed the group. */
  failure: unknown;
  private readonly peers = new Map<string, Registration>();
  private readonly directory: Directory;
  private readonly clock: Clock;
  private readonly alarm: Alarm;

  /** The sender of `first` must be attached next. */
  constructor(
    first: Register,
    hostClock: Clock,
    private readonly limits: RoomLimits,
    private readonly onClosed: () => void,
    memory = new MemoryBudget(),
  ) {
    const clock = runningClock(hostClock, 2 * SWEEP_MS);
    this.clock = clock;
    const openedAtMs = clock.now();
    const ports: DirectoryPorts = {
      clock,
      isRecovering: () => clock.now() - openedAtMs < GRACE_MS,
      drop: (peer, error) => this.drop(peer, error),
    };
    this.topology = first.role === 'mesh' ? 'mesh' : 'host';
    this.directory =
      this.topology === 'mesh' ? new MeshDirectory(ports, limits, memory) : new HostDirectory(ports);
    this.alarm = new Alarm(clock, () => this.change(undefined, () => this.sweep()));
  }

  /**
   * Whether the sender is already a host or holds a seat here. The relay accepts an expired token only from
   * such a peer.
   */
  knows(request: Register): boolean {
    return this.directory.knows(addressOf(request));
  }

  /** Returns where the link's later events go. */
  attach(link: Link, request: Register): LinkEvents {
    const peer = new Registration(link, request, this.clock.now());
    this.change(peer, () => this.register(peer));
    return {
      message: (frame) => {
        if (!this.has(peer)) return;
        peer.heardAtMs = this.clock.now();
        this.guard(peer, () => this.receive(peer, frame));
      },
      close: () => this.change(undefined, () => this.remove(peer, false)),
    };
  }

  /** Without a message the links just close, and the peers register again. */
  close(code: string, message?: string): void {
    if (this.closed) return;
    this.closed = code;
    this.alarm.clear();
    this.directory.close();
    for (const { link } of this.peers.values()) {
      if (message) refuse(link, code, message);
      else link.close();
    }
    this.peers.clear();
    this.onClosed();
  }

  private has(peer: Registration): boolean {
    return this.peers.get(peer.address) === peer;
  }

  private register(peer: Registration): void {
    const { address, request } = peer;
    if ((request.role === 'mesh') !== (this.topology === 'mesh')) throw topologyMismatch(this.topology);
    const earlier = this.peers.get(address);
    const isOtherProgram = earlier && earlier.request.incarnation !== request.incarnation;
    if (isOtherProgram && request.claim === 'again') throw replaced();
    const maxPeers = MAX_PLAYERS + this.limits.spectators;
    if (!earlier && !this.directory.knows(address) && this.peers.size >= maxPeers)
      throw new LockstepError(
        'room-full',
        `room ${JSON.stringify(request.room)} takes ${maxPeers} peers and no more`,
      );
    if (earlier) this.drop(earlier, isOtherProgram ? replaced() : undefined);
    this.directory.add(peer);
    this.peers.set(address, peer);
    peer.send({ kind: 'registered', address });
  }

  private receive(peer: Registration, frame: Uint8Array): void {
    if (frame.length > MAX_FRAME_BYTES) throw malformed(`a message is over ${MAX_FRAME_BYTES} bytes`);
    const message = unpack(toService, frame);
    switch (message.kind) {
      case 'register':
        throw malformed('a second register');
      case 'ping':
        peer.send({ kind: 'pong' });
        break;
      case 'signal': {
        const to = this.peers.get(message.peer);
        if (to && this.directory.maySignal(peer, to) && (to.link.backlog ?? 0) < MAX_BACKLOG_BYTES)
          to.send({ kind: 'signal', peer: peer.address, bytes: message.bytes }, true);
        break;
      }
      case 'unregister':
        this.change(peer, () => {
          this.remove(peer, true);
          peer.link.close();
        });
        break;
      default:
        this.change(peer, () => this.directory.receive(peer, message));
    }
  }

  private sweep(): void {
    for (const peer of this.peers.values())
      if (this.clock.now() - peer.heardAtMs > SILENCE_MS) this.drop(peer);
  }

  private drop(peer: Registration, error?: LockstepError): void {
    this.remove(peer, false);
    if (error) refuse(peer.link, error.code, error.message);
    else peer.link.close();
  }

  private remove(peer: Registration, hasLeft: boolean): void {
    if (!this.has(peer)) return;
    this.peers.delete(peer.address);
    this.directory.remove(peer, hasLeft);
  }

  /** Runs something that may change who is registered, and then tells the peers. */
  private change(cause: Registration | undefined, job: () => void): void {
    this.guard(cause, job);
    this.guard(undefined, () => {
      this.directory.update();
      if (this.peers.size === 0 && this.directory.isEmpty) this.close('ended');
      else this.alarm.set(this.clock.now() + SWEEP_MS);
    });
  }

  /** A coded error costs the peer that caused it its registration. Any other closes this group, and no other. */
  private guard(cause: Registration | undefined, job: () => void): void {
    if (this.closed) return;
    try {
      job();
    } catch (error) {
      if (cause && error instanceof LockstepError) this.drop(cause, error);
      else {
        this.failure = error;
        this.close('room-failed', `signalling stopped: ${messageOf(error)}`);
      }
    }
  }
}

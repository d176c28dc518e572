import type { Link, LinkEvents } from '../../../engine/protocol/link.ts';
import { type Hello, ROOM, readHello, toRoom } from '../../../engine/protocol/messages.ts';
import { unpack } from '../../../engine/protocol/shape.ts';
import { HostedRoom } from '../../../engine/room/hosted-room.ts';
import type { MemoryBudget } from '../../../engine/room/memory-budget.ts';
import type { RoomLimits, RoomPorts } from '../../../engine/room/ports.ts';
import { Room } from '../../../engine/room/room.ts';
import { malformed } from '../../../sim/bytes.ts';
import { LockstepError } from '../../../sim/errors.ts';
import type { SeatHolder } from '../messages.ts';
import type { Directory, DirectoryMessage, DirectoryPorts } from './directory.ts';
import { MeshSeats } from './mesh-seats.ts';
import { addressOf, type Registration } from './registration.ts';

/** A restarted service cannot tell a true record from a made-up one, so it keeps a few side by side. */
const MAX_MESHES = 4;
/** For a registered peer's hello or `restore`. */
const INTRODUCTION_MS = 10_000;

/** Where a registered peer is. `waiting`: its hello waits for other peers to restore their mesh. */
type Place =
  | { readonly kind: 'new' }
  | { readonly kind: 'waiting'; readonly hello: Hello }
  | { readonly kind: 'lobby'; events?: LinkEvents }
  | { readonly kind: 'seated'; readonly mesh: MeshSeats };

/** Takes a mesh's peers through a room's lobby, and from the start on keeps their seats. */
export class MeshDirectory implements Directory {
  private readonly places = new Map<Registration, Place>();
  private lobby: HostedRoom | undefined;
  /** Newcomers join the first. */
  private meshes: MeshSeats[] = [];
  private hasHadLobby = false;

  constructor(
    private readonly ports: DirectoryPorts,
    private readonly limits: RoomLimits,
    private readonly memory: MemoryBudget,
  ) {}

  get isEmpty(): boolean {
    return !this.lobby && this.meshes.length === 0;
  }

  knows(address: string): boolean {
    return this.meshOf(address) !== undefined;
  }

  maySignal(from: Registration, to: Registration): boolean {
    const [one, other] = [this.places.get(from), this.places.get(to)];
    return one?.kind === 'seated' && other?.kind === 'seated' && one.mesh === other.mesh;
  }

  add(peer: Registration): void {
    if (peer.request.spectator) throw new LockstepError('needs-room', 'a mesh cannot have spectators');
    this.places.set(peer, { kind: 'new' });
  }

  receive(peer: Registration, message: DirectoryMessage): void {
    const place = this.places.get(peer);
    if (message.kind === 'restore' && place?.kind === 'new')
      this.restore(peer, message.record, message.holders);
    else if (message.kind !== 'lobby') throw malformed(`a mesh peer may not send ${message.kind} now`);
    else if (place?.kind === 'new') {
      // The relay has checked the registration against the token, so its fields overrule the hello's.
      const { room, secret, incarnation, spectator, seat } = peer.request;
      const hello = { ...readHello(message.bytes), room, secret, incarnation, spectator, seat, mesh: true };
      this.places.set(peer, { kind: 'waiting', hello });
    } else if (place?.kind === 'lobby') place.events?.message(message.bytes);
    else if (place?.kind === 'seated') {
      const request = unpack(toRoom, message.bytes);
      if (request.kind === 'side' && request.peer === ROOM)
        place.mesh.setup.receive(place.mesh.seatOf(peer.address) as number, request.bytes);
    }
  }

  remove(peer: Registration, hasLeft: boolean): void {
    const place = this.places.get(peer);
    this.places.delete(peer);
    if (place?.kind === 'seated') place.mesh.disconnect(peer, hasLeft);
    else if (place?.kind === 'lobby') place.events?.close('the registration ended');
  }

  update(): void {
    const abandoned = this.meshes.filter(({ isAbandoned }) => isAbandoned);
    for (const mesh of abandoned) mesh.setup.close();
    this.meshes = this.meshes.filter((mesh) => !abandoned.includes(mesh));
    for (const [peer, place] of this.places) {
      try {
        if (place.kind === 'waiting') this.place(peer, place.hello);
        else if (place.kind === 'new' && this.ports.clock.now() - peer.registeredAtMs > INTRODUCTION_MS)
          this.ports.drop(peer);
      } catch (error) {
        if (!(error instanceof LockstepError)) throw error;
        this.ports.drop(peer, error);
      }
    }
    for (const mesh of this.meshes) mesh.update();
  }

  close(): void {
    this.places.clear();
    for (const mesh of this.meshes) mesh.setup.close();
    this.lobby?.close('ended');
  }

  private meshOf(address: string): MeshSeats | undefined {
    return this.meshes.find((mesh) => mesh.seatOf(address) !== undefined);
  }

  private place(peer: Registration, hello: Hello): void {
    const own = this.meshOf(peer.address);
    // After a restart, a returning player's seat may not be restored yet, and a seat that looks free may be held.
    const mayBeRestored = !this.hasHadLobby && this.ports.isRecovering();
    if (!own && mayBeRestored && (hello.claim === 'return' || this.meshes.length > 0)) return;
    // An open lobby comes first, so that a made-up record cannot draw its newcomers away.
    const mesh = own ?? (this.lobby ? undefined : this.meshes.at(0));
    if (mesh) {
      mesh.admit(peer, hello);
      this.places.set(peer, { kind: 'seated', mesh });
    } else this.enterLobby(peer, hello);
  }

  private restore(peer: Registration, record: Uint8Array, holders: readonly SeatHolder[]): void {
    const own = holders.find(({ address }) => address === peer.address);
    if (!own) throw new LockstepError('wrong-secret', 'no seat in this room has that secret');
    // The relay puts a token's seat into the registration.
    if ((peer.request.seat ?? own.seat) !== own.seat)
      throw new LockstepError(
        'bad-token',
        `the join token is for seat ${peer.request.seat}, not ${own.seat}`,
      );
    const known = this.meshes.find((each) => each.agreesWith(record, holders));
    if (!known && this.meshes.length >= MAX_MESHES)
      throw new LockstepError('room-full', `${MAX_MESHES} other matches use this room's name`);
    const mesh = known ?? new MeshSeats(record, this.ports.clock, this.limits.setupBytes, this.memory);
    mesh.add(holders);
    if (!known) this.meshes.push(mesh);
    this.seat(peer, mesh);
  }

  private seat(peer: Registration, mesh: MeshSeats): void {
    this.places.set(peer, { kind: 'seated', mesh });
    mesh.connect(peer);
  }

  private enterLobby(peer: Registration, hello: Hello): void {
    const lobby = this.lobby ?? this.openLobby(hello);
    const place: Place = { kind: 'lobby' };
    const link: Link = {
      send: (bytes, bulk) => peer.send({ kind: 'lobby', bytes }, bulk),
      close: () => {
        // The lobby also closes its links at the start, when their peers are seated already.
        if (this.places.get(peer) !== place) return;
        this.places.delete(peer);
        this.ports.drop(peer);
      },
      get backlog() {
        return peer.link.backlog;
      },
    };
    this.places.set(peer, place);
    place.events = lobby.attach(link, hello);
  }

  private openLobby(hello: Hello): HostedRoom {
    const { clock } = this.ports;
    const ports: RoomPorts = {
      limits: this.limits,
      memory: this.memory,
      secretHash: (secret) => addressOf({ room: hello.room, secret }),
      handOver: (handover) => {
        const mesh = MeshSeats.fromLobby(handover, clock, this.limits.setupBytes, this.memory);
        this.meshes.unshift(mesh);
        for (const [peer, { kind }] of this.places)
          if (kind === 'lobby' && mesh.seatOf(peer.address) !== undefined) this.seat(peer, mesh);
      },
    };
    this.lobby = new HostedRoom(Room.create(hello, ports, clock.now()), clock, () => {
      this.lobby = undefined;
    });
    this.hasHadLobby = true;
    return this.lobby;
  }
}

import { type Hello, MAX_MESH_PLAYERS, setupPayloadShape } from '../../../engine/protocol/messages.ts';
import { pack, unpack } from '../../../engine/protocol/shape.ts';
import { chooseSeat, compareRequested } from '../../../engine/room/admission.ts';
import type { MemoryBudget } from '../../../engine/room/memory-budget.ts';
import type { Handover } from '../../../engine/room/ports.ts';
import { seatCount } from '../../../engine/room/room-config.ts';
import type { Clock } from '../../../engine/time/clock.ts';
import { malformed, sameBytes } from '../../../sim/bytes.ts';
import { LockstepError } from '../../../sim/errors.ts';
import { checksumOf } from '../../../sim/hash.ts';
import { type MeshRecord, meshRecordShape, type SeatHolder } from '../messages.ts';
import type { Registration } from './registration.ts';
import { SetupCache } from './setup-cache.ts';

interface Seat {
  holder: Omit<SeatHolder, 'isRegistered'>;
  peer?: Registration;
  /** When the holder was last registered; minus Infinity once it has left. */
  seenAtMs: number;
}

/** Who holds each seat of a mesh that has started. A seat stays with the address that first took it. */
export class MeshSeats {
  readonly setup: SetupCache;
  private readonly record: MeshRecord;
  private readonly players: number;
  private readonly seats = new Map<number, Seat>();
  private hasChanged = false;

  /** Throws if the record makes no sense. */
  constructor(
    private readonly packedRecord: Uint8Array,
    private readonly clock: Clock,
    maxSetupBytes: number,
    memory: MemoryBudget,
  ) {
    this.record = unpack(meshRecordShape, packedRecord);
    this.players = this.record.seating?.players ?? seatCount(this.record.config);
    if (this.players > MAX_MESH_PLAYERS) throw malformed(`a mesh has at most ${MAX_MESH_PLAYERS} seats`);
    this.setup = new SetupCache(
      this.record.payloadChecksum,
      maxSetupBytes,
      memory.reserve(),
      clock,
      () => this.registered,
    );
  }

  static fromLobby(handover: Handover, clock: Clock, maxSetupBytes: number, memory: MemoryBudget): MeshSeats {
    const { config, seating, members } = handover;
    const payload = pack(setupPayloadShape, handover.payload);
    const present = members.filter(
      ({ id }) => config.saved?.present.includes(id) ?? !seating.vacant.includes(id),
    );
    // In a saved game everyone may hold a seat that was vacant, and then nobody else could let them in.
    const founders = (present.length > 0 ? present : members)
      .map(({ id, secretHash, incarnation }) => ({ seat: id, address: secretHash, incarnation }))
      .sort((a, b) => a.seat - b.seat);
    const record = {
      config,
      seating: config.saved ? undefined : seating,
      payloadChecksum: checksumOf(payload),
      founders,
    };
    const mesh = new MeshSeats(pack(meshRecordShape, record), clock, maxSetupBytes, memory);
    mesh.setup.hold(payload);
    mesh.add(
      members.map(({ id, secretHash, name, data, engine }) => ({
        seat: id,
        address: secretHash,
        name,
        data,
        engine,
      })),
    );
    return mesh;
  }

  /** Every holder has left, or has been away for the match's timeout. */
  get isAbandoned(): boolean {
    const sinceMs = this.clock.now() - this.record.config.settings.timeoutMs;
    return [...this.seats.values()].every(({ peer, seenAtMs }) => !peer && seenAtMs < sinceMs);
  }

  seatOf(address: string): number | undefined {
    return this.find(address)?.holder.seat;
  }

  /** Whether a peer's copy is of this match, and gives no seat to another address than this table does. */
  agreesWith(packedRecord: Uint8Array, holders: readonly SeatHolder[]): boolean {
    return (
      sameBytes(packedRecord, this.packedRecord) &&
      holders.every(({ seat, address }) => this.seats.get(seat) === this.find(address))
    );
  }

  /** Fills the seats that have no holder here. Throws, and fills none, if the list makes no sense. */
  add(holders: readonly Seat['holder'][]): void {
    const isDistinct = (key: 'seat' | 'address'): boolean =>
      new Set(holders.map((holder) => holder[key])).size === holders.length;
    if (!isDistinct('seat') || !isDistinct('address') || holders.some(({ seat }) => seat >= this.players))
      throw malformed('the holders do not fit the seats');
    for (const holder of holders)
      if (!this.seats.has(holder.seat)) this.seats.set(holder.seat, { holder, seenAtMs: this.clock.now() });
  }

  /** Admits a returning player or a late joiner by a room's rules. Throws the refusal. */
  admit(peer: Registration, hello: Hello): void {
    const { config } = this.record;
    const { name, data, engine } = hello;
    compareRequested(config, hello, this.players);
    const held = this.find(peer.address);
    if (held) held.holder = { ...held.holder, engine };
    else if (hello.claim === 'return')
      throw new LockstepError('wrong-secret', 'no seat in this room has that secret');
    else {
      const seat = chooseSeat(config, this.seats, hello, this.players);
      this.add([{ seat, address: peer.address, name, data, engine }]);
    }
    this.connect(peer);
  }

  /** The peer's address must hold a seat. */
  connect(peer: Registration): void {
    (this.find(peer.address) as Seat).peer = peer;
    this.hasChanged = true;
    peer.send({ kind: 'mesh', record: this.packedRecord, holders: this.holders });
  }

  disconnect(peer: Registration, hasLeft: boolean): void {
    const seat = this.find(peer.address) as Seat;
    seat.peer = undefined;
    seat.seenAtMs = hasLeft ? Number.NEGATIVE_INFINITY : this.clock.now();
    this.hasChanged = true;
    this.setup.forget(seat.holder.seat);
  }

  update(): void {
    this.setup.tick();
    if (!this.hasChanged) return;
    this.hasChanged = false;
    const { holders } = this;
    for (const peer of this.registered.values()) peer.send({ kind: 'seats', holders });
  }

  private get holders(): SeatHolder[] {
    return [...this.seats.values()]
      .map(({ holder, peer }) => ({ ...holder, isRegistered: peer !== undefined }))
      .sort((a, b) => a.seat - b.seat);
  }

  private get registered(): Map<number, Registration> {
    return new Map([...this.seats].flatMap(([seat, { peer }]) => (peer ? [[seat, peer]] : [])));
  }

  private find(address: string): Seat | undefined {
    return [...this.seats.values()].find(({ holder }) => holder.address === address);
  }
}

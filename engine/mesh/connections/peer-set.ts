import type { PeerConnector } from '../../protocol/link.ts';
import type { MeshMember, PeerMessage, View } from '../messages.ts';
import { PeerConnection, type PeerConnectionPorts } from './peer-connection.ts';

/** A peer heard from this lately, beyond a round trip, can be counted on. */
const FRESH_MS = 1500;

/** The other seats: the lines to them, and which of them are members. */
export class PeerSet {
  readonly connections: readonly PeerConnection[];
  /** The lines to the view's other members that have not left, by seat. */
  others: readonly PeerConnection[] = [];
  isMember = false;
  private readonly bySeat = new Map<number, PeerConnection>();
  private readonly lastFarewells = new Map<number, PeerMessage<'farewell'>>();

  constructor(
    readonly self: MeshMember,
    /** The newest that this peer knows of, whether or not it is in it. */
    public view: View,
    private readonly connector: PeerConnector,
    ports: PeerConnectionPorts,
  ) {
    for (const seat of view.standing.seats.keys())
      if (seat !== self.seat) this.bySeat.set(seat, new PeerConnection(seat, connector, ports));
    this.connections = [...this.bySeat.values()];
  }

  /** Of the view's members. */
  get farewells(): PeerMessage<'farewell'>[] {
    return [...this.lastFarewells.values()].filter((farewell) => this.includes(farewell));
  }

  get rttMs(): number {
    return Math.max(0, ...this.others.map(({ estimator }) => estimator.rttMs));
  }

  connectionTo(seat: number): PeerConnection | undefined {
    return this.bySeat.get(seat);
  }

  includes({
    seat,
    incarnation,
  }: {
    readonly seat: number;
    readonly incarnation: number | undefined;
  }): boolean {
    return this.view.members.some((member) => member.seat === seat && member.incarnation === incarnation);
  }

  /** Whether what comes on this line now is from a fellow member, about the present view. */
  isFellow(connection: PeerConnection): boolean {
    return this.isMember && connection.viewNumber === this.view.number && this.includes(connection);
  }

  hasLeft({ seat, incarnation }: PeerConnection): boolean {
    return incarnation !== undefined && this.lastFarewells.get(seat)?.incarnation === incarnation;
  }

  /** Each end has heard the other lately. */
  isInTouch(connection: PeerConnection, nowMs: number): boolean {
    const { isOpen, isBanned, estimator, reportedAtMs } = connection;
    return isOpen && !isBanned && estimator.isMeasured && nowMs - reportedAtMs < FRESH_MS + estimator.rttMs;
  }

  hears(connection: PeerConnection, nowMs: number): boolean {
    return nowMs - connection.heardAtMs < FRESH_MS;
  }

  /** Those outside the view that this peer could play with. */
  welcomes(nowMs: number): MeshMember[] {
    return this.connections
      .filter(
        (connection) =>
          this.isInTouch(connection, nowMs) && !this.includes(connection) && !this.hasLeft(connection),
      )
      .map(({ seat, incarnation = 0 }) => ({ seat, incarnation }));
  }

  install(view: View): void {
    this.view = view;
    this.isMember = this.includes(this.self);
    this.regroup();
  }

  /** Returns whether it is news. */
  noteFarewell(farewell: PeerMessage<'farewell'>): boolean {
    if (farewell.seat === this.self.seat && farewell.incarnation === this.self.incarnation) return false;
    const known = this.lastFarewells.get(farewell.seat);
    if (known && (known.incarnation === farewell.incarnation || this.includes(known))) return false;
    this.lastFarewells.set(farewell.seat, farewell);
    this.regroup();
    return true;
  }

  /** A seat that is neither in the view nor at the relay may be a peer that was dropped, and is coming back. */
  dial(isAtRelay: (seat: number) => boolean): void {
    for (const connection of this.connections) {
      const mayReturn = connection.incarnation !== undefined && !this.hasLeft(connection);
      if (mayReturn || this.others.includes(connection) || isAtRelay(connection.seat)) connection.dial();
    }
  }

  close(): void {
    for (const connection of this.connections) connection.hangUp();
    this.connector.close();
  }

  private regroup(): void {
    const left = this.farewells;
    this.others = this.view.members
      .filter(({ seat }) => !left.some((each) => each.seat === seat))
      .flatMap(({ seat }) => this.bySeat.get(seat) ?? []);
  }
}

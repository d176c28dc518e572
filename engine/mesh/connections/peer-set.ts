import type { PeerConnector } from '../../protocol/link.ts';
import type { Epoch, MeshMember, PeerMessage } from '../messages.ts';
import { PeerConnection, type PeerConnectionPorts } from './peer-connection.ts';

/** A peer counts as reachable if it was heard from this recently. */
const FRESH_MS = 1500;

/** Holds a connection to every other seat, and knows which of them lead to members of the current epoch. */
export class PeerSet {
  readonly connections: readonly PeerConnection[];
  /** The connections to the epoch's other members that have not left, in seat order. */
  others: readonly PeerConnection[] = [];
  /** The `leave` messages of those members of the epoch that have left. */
  leaveNotices: readonly PeerMessage<'leave'>[] = [];
  isMember = false;
  private readonly bySeat = new Map<number, PeerConnection>();
  private readonly noticesBySeat = new Map<number, PeerMessage<'leave'>>();

  constructor(
    readonly self: MeshMember,
    /** The newest epoch that this peer knows of, whether or not it is a member of it. */
    public epoch: Epoch,
    private readonly connector: PeerConnector,
    ports: PeerConnectionPorts,
  ) {
    for (const seat of epoch.log.seats.keys())
      if (seat !== self.seat) this.bySeat.set(seat, new PeerConnection(seat, connector, ports));
    this.connections = [...this.bySeat.values()];
    this.install(epoch);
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
    return this.epoch.members.some((member) => member.seat === seat && member.incarnation === incarnation);
  }

  isOtherMember(seat: number): boolean {
    return this.others.some((connection) => connection.seat === seat);
  }

  /** Whether both ends of this connection are members of the current epoch, and both know it. */
  isCurrentMember(connection: PeerConnection): boolean {
    return this.isMember && connection.epochNumber === this.epoch.number && this.includes(connection);
  }

  /** For a member's connection: whether another program than that member has said hello on it. */
  hasRestarted(connection: PeerConnection): boolean {
    return connection.incarnation !== undefined && !this.includes(connection);
  }

  hasLeft({ seat, incarnation }: PeerConnection): boolean {
    return incarnation !== undefined && this.noticesBySeat.get(seat)?.incarnation === incarnation;
  }

  /** Whether messages have lately passed both ways. A report proves that the other peer hears this one. */
  isReachable(connection: PeerConnection, nowMs: number): boolean {
    const { isOpen, isBanned, estimator, reportedAtMs } = connection;
    return isOpen && !isBanned && estimator.isMeasured && nowMs - reportedAtMs < FRESH_MS + estimator.rttMs;
  }

  hears(connection: PeerConnection, nowMs: number): boolean {
    return nowMs - connection.heardAtMs < FRESH_MS;
  }

  /** The reachable peers that are not members, and so could be admitted. */
  joiners(nowMs: number): MeshMember[] {
    return this.connections
      .filter(
        (connection) =>
          this.isReachable(connection, nowMs) && !this.includes(connection) && !this.hasLeft(connection),
      )
      .map(({ seat, incarnation = 0 }) => ({ seat, incarnation }));
  }

  install(epoch: Epoch): void {
    this.epoch = epoch;
    this.isMember = this.includes(this.self);
    this.updateOthers();
  }

  /** Returns whether the notice is new to this peer. */
  noteLeave(notice: PeerMessage<'leave'>): boolean {
    if (notice.seat === this.self.seat && notice.incarnation === this.self.incarnation) return false;
    const known = this.noticesBySeat.get(notice.seat);
    if (known && (known.incarnation === notice.incarnation || this.includes(known))) return false;
    this.noticesBySeat.set(notice.seat, notice);
    this.updateOthers();
    return true;
  }

  /**
   * Dials the members, the seats that signalling says are occupied, and any peer seen before that has not
   * left: it may have been dropped, and must be able to return without the relay.
   */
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

  private updateOthers(): void {
    const left = [...this.noticesBySeat.values()].filter((notice) => this.includes(notice));
    this.leaveNotices = left;
    this.others = this.epoch.members
      .filter(({ seat }) => !left.some((each) => each.seat === seat))
      .flatMap(({ seat }) => this.bySeat.get(seat) ?? []);
  }
}

import type { PeerConnector } from '../link.ts';
import { Line, type LinePorts } from './line.ts';
import type { MeshMember, Said, View } from './messages.ts';

/** A peer heard from this lately, beyond a round trip, can be counted on. */
const FRESH_MS = 1500;

/** The other seats: the lines to them, and which of them are members. */
export class Circle {
  readonly lines: readonly Line[];
  /** The lines to the view's other members that have not left, by seat. */
  others: readonly Line[] = [];
  isMember = false;
  private readonly bySeat = new Map<number, Line>();
  private readonly lastFarewells = new Map<number, Said<'farewell'>>();

  constructor(
    readonly self: MeshMember,
    /** The newest that this peer knows of, whether or not it is in it. */
    public view: View,
    private readonly connector: PeerConnector,
    ports: LinePorts,
  ) {
    for (const seat of view.standing.seats.keys())
      if (seat !== self.seat) this.bySeat.set(seat, new Line(seat, connector, ports));
    this.lines = [...this.bySeat.values()];
  }

  /** Of the view's members. */
  get farewells(): Said<'farewell'>[] {
    return [...this.lastFarewells.values()].filter((farewell) => this.includes(farewell));
  }

  get rttMs(): number {
    return Math.max(0, ...this.others.map(({ gauge }) => gauge.rttMs));
  }

  lineTo(seat: number): Line | undefined {
    return this.bySeat.get(seat);
  }

  includes({ seat, run }: { readonly seat: number; readonly run: number | undefined }): boolean {
    return this.view.members.some((member) => member.seat === seat && member.run === run);
  }

  /** Whether what comes on this line now is from a fellow member, about the present view. */
  isFellow(line: Line): boolean {
    return this.isMember && line.viewNumber === this.view.number && this.includes(line);
  }

  hasLeft({ seat, run }: Line): boolean {
    return run !== undefined && this.lastFarewells.get(seat)?.run === run;
  }

  /** Each end has heard the other lately. */
  isInTouch(line: Line, nowMs: number): boolean {
    const { isOpen, isBanned, gauge, reportedAtMs } = line;
    return isOpen && !isBanned && gauge.isMeasured && nowMs - reportedAtMs < FRESH_MS + gauge.rttMs;
  }

  hears(line: Line, nowMs: number): boolean {
    return nowMs - line.heardAtMs < FRESH_MS;
  }

  /** Those outside the view that this peer could play with. */
  welcomes(nowMs: number): MeshMember[] {
    return this.lines
      .filter((line) => this.isInTouch(line, nowMs) && !this.includes(line) && !this.hasLeft(line))
      .map(({ seat, run = 0 }) => ({ seat, run }));
  }

  install(view: View): void {
    this.view = view;
    this.isMember = this.includes(this.self);
    this.regroup();
  }

  /** Returns whether it is news. */
  noteFarewell(farewell: Said<'farewell'>): boolean {
    if (farewell.seat === this.self.seat && farewell.run === this.self.run) return false;
    const known = this.lastFarewells.get(farewell.seat);
    if (known && (known.run === farewell.run || this.includes(known))) return false;
    this.lastFarewells.set(farewell.seat, farewell);
    this.regroup();
    return true;
  }

  /** A seat that is neither in the view nor at the relay may be a peer that was dropped, and is coming back. */
  dial(isAtRelay: (seat: number) => boolean): void {
    for (const line of this.lines) {
      const mayReturn = line.run !== undefined && !this.hasLeft(line);
      if (mayReturn || this.others.includes(line) || isAtRelay(line.seat)) line.dial();
    }
  }

  close(): void {
    for (const line of this.lines) line.hangUp();
    this.connector.close();
  }

  private regroup(): void {
    const left = this.farewells;
    this.others = this.view.members
      .filter(({ seat }) => !left.some((each) => each.seat === seat))
      .flatMap(({ seat }) => this.bySeat.get(seat) ?? []);
  }
}

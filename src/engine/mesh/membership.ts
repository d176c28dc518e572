import { LockstepError } from '../../sim/errors.ts';
import type { DepartureReason } from '../../sim/game.ts';
import type { Chronicle } from './chronicle.ts';
import type { Circle } from './circle.ts';
import { Council } from './council.ts';
import { type Line, sendToAll } from './line.ts';
import type { Said, View } from './messages.ts';
import type { Watch } from './watch.ts';

/** How long a peer goes without a decision that it needs, on top of the timeout, before it gives up. */
const PATIENCE_MS = 10_000;
/** Every decision stops the match for a moment, so one outsider may ask for one only this often. */
const APPLY_MS = 1000;
/** On top of the round trips. */
const ROUND_MS = 400;

export interface MembershipPorts {
  now(): number;
  hasState(): boolean;
  decided(view: View): void;
}

/** Knows when a decision is needed: a member asks for one to drop another, and an outsider to be let in. */
export class Membership {
  council: Council;
  private outsideSinceMs: number | undefined;
  private applyAtMs = 0;
  private hasAsked = false;
  private orphanedAtMs: number | undefined;
  private readonly mayCallAtMs = new Map<number, number>();

  constructor(
    private readonly circle: Circle,
    private readonly chronicle: Chronicle,
    private readonly watch: Watch,
    private readonly timeoutMs: number,
    private readonly ports: MembershipPorts,
  ) {
    this.council = this.convene();
  }

  get maySeal(): boolean {
    return this.circle.isMember && !this.council.isFrozen;
  }

  /** Outside the view, or in it with too few others in reach. */
  get isCutOff(): boolean {
    return !this.circle.isMember || (this.council.calledAtMs !== undefined && !this.council.hasQuorum);
  }

  /** For a new view. */
  restart(): void {
    this.council = this.convene();
    this.hasAsked = false;
    this.orphanedAtMs = undefined;
    this.outsideSinceMs = this.circle.isMember ? undefined : (this.outsideSinceMs ?? this.ports.now());
  }

  greet(line: Line): void {
    if (this.council.calledAtMs !== undefined) line.send({ kind: 'call' });
    this.council.repeat(line.seat);
  }

  called(line: Line): void {
    const { circle } = this;
    const nowMs = this.ports.now();
    if (!circle.isMember || line.viewNumber !== circle.view.number) return;
    if (!circle.includes(line)) {
      const isBarred = circle.view.gone.some(({ seat, reason }) => seat === line.seat && reason === 'desync');
      if (isBarred || nowMs < (this.mayCallAtMs.get(line.seat) ?? nowMs)) return;
      this.mayCallAtMs.set(line.seat, nowMs + APPLY_MS / 2);
    }
    this.council.call();
  }

  /** A farewell is passed on, since the leaver may not have reached everyone. */
  noteFarewell(line: Line, farewell: Said<'farewell'>): void {
    const { circle } = this;
    const isOwn = farewell.seat === line.seat && farewell.run === line.run;
    if (!isOwn && !circle.includes(farewell)) return;
    if (circle.noteFarewell(farewell) && circle.includes(farewell))
      sendToAll(
        circle.lines.filter((each) => each !== line),
        farewell,
      );
  }

  farewell(reason: DepartureReason): Said<'farewell'> {
    const { promised, accepted } = this.council;
    return {
      kind: 'farewell',
      ...this.circle.self,
      reason,
      number: this.circle.view.number,
      promised,
      accepted,
    };
  }

  tick(): void {
    if (this.circle.isMember) this.council.tick();
  }

  /** Throws once this peer has waited too long. */
  sweep(nowMs: number): void {
    const { circle, council } = this;
    const waitedMs = nowMs - (this.outsideSinceMs ?? council.calledAtMs ?? nowMs);
    if (waitedMs > this.timeoutMs + PATIENCE_MS + 4 * this.roundMs()) throw this.failure(nowMs, waitedMs);
    if (!circle.isMember) this.apply(nowMs);
    else if (!this.hasAsked && (this.isOrphaned(nowMs) || this.watch.charges(nowMs).length > 0)) {
      this.hasAsked = true;
      council.call();
      sendToAll(circle.others, { kind: 'call' });
    }
  }

  private apply(nowMs: number): void {
    const { circle } = this;
    if (circle.others.length === 0)
      throw new LockstepError('ended', 'every player left before this one was let in');
    if (nowMs < this.applyAtMs || !circle.others.every((line) => circle.isInTouch(line, nowMs))) return;
    this.applyAtMs = nowMs + APPLY_MS;
    sendToAll(circle.others, { kind: 'call' });
  }

  /** A member has left, and its last bundle is not here and is not coming. */
  private isOrphaned(nowMs: number): boolean {
    const { streams } = this.chronicle.ledger;
    if (this.circle.farewells.every(({ seat }) => streams[seat].isLeaving)) this.orphanedAtMs = undefined;
    else this.orphanedAtMs ??= nowMs;
    return nowMs > (this.orphanedAtMs ?? nowMs) + this.roundMs();
  }

  private failure(nowMs: number, waitedMs: number): LockstepError {
    const { circle } = this;
    const missing = circle.others.filter((line) => !circle.isInTouch(line, nowMs)).map(({ seat }) => seat);
    const seconds = Math.round(waitedMs / 1000);
    const what = circle.isMember
      ? `too few players are in reach to go on, after ${seconds} s`
      : `the match did not let this peer in within ${seconds} s`;
    const cause =
      missing.length > 0
        ? `: no contact with ${missing.length > 1 ? 'players' : 'player'} ${missing.join(', ')}`
        : '';
    return new LockstepError('no-quorum', what + cause);
  }

  private roundMs(): number {
    return ROUND_MS + 3 * this.circle.rttMs;
  }

  private convene(): Council {
    const { circle, watch, ports } = this;
    return new Council(circle.view, circle.self.seat, this.timeoutMs, {
      now: ports.now,
      decided: ports.decided,
      send: (to, message) => circle.lineTo(to)?.send(message),
      isLive(seat) {
        const line = circle.lineTo(seat);
        return !line || watch.isLive(line);
      },
      farewells: () => circle.farewells,
      roundMs: () => this.roundMs(),
      testimony: () => ({
        standing: this.chronicle.standing,
        hasState: ports.hasState(),
        charges: watch.charges(ports.now()),
        welcomes: circle.welcomes(ports.now()),
      }),
    });
  }
}

import { type RosterEntry, rosterChangesShape, toPeer } from '../protocol/messages.ts';
import { pack } from '../protocol/shape.ts';
import { RateLimiter } from '../time/rate-limiter.ts';
import type { Member } from './member.ts';
import type { Roster } from './roster.ts';
import { hasSameFlags, hasSameProfile, type RosterHistory } from './roster-history.ts';

/**
 * The roster shares each member's link with its turns, and anyone can change it, even a spectator who only comes
 * and goes. So each link is sent no more of it than this. Changes that come faster are sent together.
 */
const BYTES_PER_MS = 64;
const BURST_MS = 4000;
const CROWD_COUNT_MS = 1000;

/** What one link has been told of the roster. */
interface Told {
  readonly link: Member['link'];
  readonly limiter: RateLimiter;
  version: number;
  crowd: number;
  crowdAtMs: number;
  /** For a member of the crowd, its own entry. */
  own?: RosterEntry;
}

/** Keeps each member's copy of the roster up to date: with what has changed or, for release 1, with all of it. */
export class RosterSender {
  private readonly told = new WeakMap<Member, Told>();
  /** The packed changes up to `packedVersion`, by the version that they start from. */
  private readonly packed = new Map<number, Uint8Array>();
  private packedVersion = 0;
  private dueAtMs = Number.POSITIVE_INFINITY;
  private flushedAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly roster: Roster,
    private readonly history: RosterHistory,
  ) {}

  /** Each flush sends a message to every listed member, so a larger room gathers changes for longer. */
  changed(): void {
    this.dueAtMs = Math.min(this.dueAtMs, this.flushedAtMs + this.roster.listed.length);
  }

  /** Sends the listed members what is due, and returns when to call again. */
  flush(nowMs: number): number {
    if (nowMs < this.dueAtMs) return this.dueAtMs;
    this.flushedAtMs = nowMs;
    this.dueAtMs = Number.POSITIVE_INFINITY;
    for (const member of this.roster.listed)
      this.dueAtMs = Math.min(this.dueAtMs, this.update(member, nowMs));
    return this.dueAtMs;
  }

  /** Sends one member what it lacks. Returns when to call again if its rate holds something back. */
  update(member: Member, nowMs: number, isUrgent = false): number {
    if (!member.link) return Number.POSITIVE_INFINITY;
    const told = this.toldTo(member);
    const { limiter } = told;
    const { version } = this.history;
    const own = member.isInCrowd ? this.changedOwnEntry(member, told) : undefined;
    if (told.version !== version || own) {
      if (limiter.paidAt > nowMs && !isUrgent) return limiter.paidAt;
      const message = member.revision === 0 ? this.wholeList(member) : this.changes(member, told, own);
      member.link.send(message);
      limiter.spend(message.length / BYTES_PER_MS, nowMs);
      told.version = version;
      told.own = own ?? told.own;
    }
    const count = this.roster.crowdSize;
    if (told.crowd === count || member.revision === 0) return Number.POSITIVE_INFINITY;
    if (nowMs < told.crowdAtMs + CROWD_COUNT_MS) return told.crowdAtMs + CROWD_COUNT_MS;
    member.send({ kind: 'crowd', count });
    told.crowd = count;
    told.crowdAtMs = nowMs;
    return Number.POSITIVE_INFINITY;
  }

  private toldTo(member: Member): Told {
    const { link } = member;
    let told = this.told.get(member);
    if (!told || told.link !== link) {
      const limiter = new RateLimiter(BURST_MS);
      told = { link, limiter, version: 0, crowd: 0, crowdAtMs: Number.NEGATIVE_INFINITY };
      this.told.set(member, told);
    }
    return told;
  }

  private changedOwnEntry({ entry }: Member, { own }: Told): RosterEntry | undefined {
    return own && hasSameProfile(own, entry) && hasSameFlags(own, entry) ? undefined : entry;
  }

  private wholeList({ id }: Member): Uint8Array {
    const { owner, payload, entries } = this.roster;
    return pack(toPeer, { kind: 'roster', self: id, owner: owner?.id ?? 0, payload, members: entries });
  }

  private changes({ id, round }: Member, { version: after }: Told, own: RosterEntry | undefined): Uint8Array {
    const { history, packed } = this;
    const { version } = history;
    if (this.packedVersion !== version) packed.clear();
    this.packedVersion = version;
    let changes = packed.get(after);
    if (!changes) {
      const { owner, payload } = this.roster;
      const head = { isWhole: after === 0, version, owner: owner?.id ?? 0, payload };
      changes = pack(rosterChangesShape, { ...head, ...history.changesAfter(after) });
      packed.set(after, changes);
    }
    return pack(toPeer, { kind: 'rosterChanges', self: id, round, own, changes });
  }
}

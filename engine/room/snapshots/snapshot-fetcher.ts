import type { Transfers } from '../../protocol/transfers.ts';
import type { Member } from '../member.ts';
import type { MemoryBudget, Reservation } from '../memory-budget.ts';
import type { Roster } from '../roster.ts';
import type { LogTail } from '../session/log-tail.ts';
import { type SnapshotCache, turnOf } from './snapshot-cache.ts';

/** In game time: how often a snapshot is fetched when nobody asks for one, and how soon after a failure. */
const INTERVAL_MS = 90_000;
const RETRY_MS = 20_000;
/** How long a player has to start sending. */
const DONOR_MS = 8000;
/** A player who has been silent for this long, beyond its own delay, is not counted on for a snapshot. */
const SILENT_MS = 2000;
/** Players whose delay is within this factor of the least take turns, so that no one of them pays for every upload. */
const SIMILAR_DELAY = 1.5;

export interface FetcherParts {
  readonly roster: Roster;
  readonly tail: LogTail;
  readonly cache: SnapshotCache;
  readonly memory: MemoryBudget;
  readonly turnMs: number;
  /** 0 for a room that keeps no snapshot. */
  readonly maxBytes: number;
  now(): number;
}

interface Fetching {
  readonly donor: Member;
  isUrgent: boolean;
  cancel(): void;
}

/** Fetches snapshots from a room's players, one at a time: now and then, and when a peer needs a newer one. */
export class SnapshotFetcher {
  private readonly arriving: Reservation;
  /** The players whose last attempt gave no agreed snapshot. */
  private readonly failed = new Set<Member>();
  private readonly timesAsked = new WeakMap<Member, number>();
  private fetching: Fetching | undefined;
  private dueTurn: number;
  /** The last snapshot did not fit. Until the next is due, peers fetch from each other. */
  private isOverLimit = false;

  constructor(
    private readonly parts: FetcherParts,
    private readonly transfers: Transfers,
  ) {
    this.arriving = parts.memory.reserve();
    this.dueTurn = this.turnIn(INTERVAL_MS);
  }

  /** The players who may still give a snapshot, to the room or straight to a peer. */
  get donors(): Member[] {
    return this.parts.roster.listed.filter((member) => this.isDonor(member) && !this.failed.has(member));
  }

  /** Returns whether a newer snapshot is on its way. Ask again once it has come, since it may be too old. */
  request(minTurn: number): boolean {
    if (this.parts.cache.isVerifying) return this.donors.length > 0;
    if (!this.fetching && !this.isOverLimit) this.fetch(minTurn);
    if (this.fetching) this.fetching.isUrgent = true;
    return this.fetching !== undefined;
  }

  forgive(member: Member): void {
    this.failed.delete(member);
  }

  tick(): void {
    const { tail, cache } = this.parts;
    if (this.fetching && !this.isDonor(this.fetching.donor)) this.cancel();
    if (tail.committedTurn < this.dueTurn || this.fetching || cache.isVerifying) return;
    this.dueTurn = this.turnIn(RETRY_MS);
    this.isOverLimit = false;
    if (this.donors.length === 0) this.failed.clear();
    this.fetch((cache.newest?.turn ?? 0) + 1);
  }

  cancel(): void {
    this.fetching?.cancel();
    this.fetching = undefined;
    this.arriving.release();
  }

  private isDonor({ ready, heardAtMs, delayMs }: Member): boolean {
    return ready && this.parts.now() - heardAtMs < SILENT_MS + delayMs;
  }

  private turnIn(gameMs: number): number {
    return this.parts.tail.committedTurn + Math.ceil(gameMs / this.parts.turnMs);
  }

  /** One of the players with the best links, which for a hosted match is the host. Release 1 cannot be asked. */
  private nextDonor(): Member | undefined {
    const able = this.donors.filter(({ revision }) => revision >= 1).sort((a, b) => a.delayMs - b.delayMs);
    const asked = (member: Member): number => this.timesAsked.get(member) ?? 0;
    return able
      .filter(({ delayMs }) => delayMs <= able[0].delayMs * SIMILAR_DELAY)
      .sort((a, b) => asked(a) - asked(b))[0];
  }

  private fetch(minTurn: number): void {
    const { maxBytes } = this.parts;
    const donor = this.nextDonor();
    if (!donor || maxBytes === 0) return;
    this.timesAsked.set(donor, (this.timesAsked.get(donor) ?? 0) + 1);
    const cancel = this.transfers.fetch({
      ...{ from: donor.id, topic: 'snapshot', turn: minTurn, maxBytes, waitMs: DONOR_MS },
      isLeisurely: () => !this.fetching?.isUrgent,
      mayHold: (bytes) => {
        this.isOverLimit = !this.arriving.tryResize(bytes);
        return !this.isOverLimit;
      },
      done: (bytes, failure) => {
        this.cancel();
        this.isOverLimit ||= failure?.kind === 'too-large';
        if (this.isOverLimit) this.dueTurn = this.turnIn(INTERVAL_MS);
        else this.consider(donor, minTurn, bytes);
      },
    });
    this.fetching = { donor, cancel, isUrgent: false };
  }

  private consider(donor: Member, minTurn: number, bytes: Uint8Array | undefined): void {
    const { cache, tail } = this.parts;
    const judged = (isAgreed: boolean): void => {
      if (isAgreed) this.failed.clear();
      else this.failed.add(donor);
      this.dueTurn = this.turnIn(isAgreed ? INTERVAL_MS : RETRY_MS);
    };
    const turn = (bytes && turnOf(bytes)) ?? -1;
    if (bytes && turn >= minTurn && turn <= tail.committedTurn) cache.offer({ turn, bytes }, judged);
    else judged(false);
  }
}

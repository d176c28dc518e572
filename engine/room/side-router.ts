import { type Audience, EVERYONE, FIRST_IN_CROWD, toPeer } from '../protocol/messages.ts';
import type { Settings } from '../protocol/settings.ts';
import { pack } from '../protocol/shape.ts';
import { payloadOn } from '../protocol/side-channel.ts';
import { transferKindOf } from '../protocol/transfers.ts';
import { RateLimiter } from '../time/rate-limiter.ts';
import { DeliveryRate } from './delivery-rate.ts';
import type { Member } from './member.ts';
import type { Roster } from './roster.ts';

/** Side messages for a reader this far behind are dropped, so that no member can flood another out. */
const MAX_BACKLOG_BYTES = 512 * 1024;
/** The rates of messages that nobody asked for: from one member, and from all spectators together. */
const MEMBER_BYTES_PER_MS = 16;
const SPECTATORS_BYTES_PER_MS = 64;
/** Long enough for a member to save up for the largest message. */
const BURST_MS = 4000;
/** What a message costs its reader beyond its own bytes. */
const OVERHEAD_BYTES = 16;
/** Several times the requests that a transfer has under way, since it repeats those that get no answer. */
const MAX_OPEN_REQUESTS = 32;

type TransferStep = 'get' | 'piece';

/** Whether a message from this peer id can be sent to the reader now. */
export const canReceive = ({ link, revision }: Member, from: number): boolean =>
  (link?.backlog ?? 0) < MAX_BACKLOG_BYTES && (revision > 0 || from < FIRST_IN_CROWD);

interface Allowance {
  readonly limiter: RateLimiter;
  /** By peer id: the pieces that this member has asked that peer for, and has not been sent. */
  readonly openRequests: Map<number, number>;
  /** Each piece that this member is sent lets it ask for the next at no cost. */
  freeRequests: number;
}

/**
 * Forwards side messages. They share each reader's link with its turns, so a flood of them would delay its
 * play. The pieces of a transfer pass at whatever rate their reader asks for them. All else has a low rate,
 * and is dropped beyond it.
 */
export class SideRouter {
  private readonly allowances = new WeakMap<Member, Allowance>();
  private readonly spectators = new RateLimiter(BURST_MS);
  private readonly deliveries = new DeliveryRate();
  /** Apart from `deliveries`, so that a moving cursor does not use up its owner's chat. */
  private readonly multicasts = new DeliveryRate();

  /** `isMetered` is false for a mesh of release 1, whose side messages carry the match itself. */
  constructor(
    private readonly roster: Roster,
    private readonly isMetered: boolean,
    private readonly spectatorChat: Settings['spectatorChat'] = 'shared',
  ) {}

  forward(from: Member, to: number, bytes: Uint8Array, nowMs: number): void {
    const kind = kindOf(bytes);
    // What a member sends to itself delays nobody else.
    const isFree = !this.isMetered || to === from.id || this.takeInvitation(from, to, kind);
    const copies = to === EVERYONE ? this.roster.members.length - 1 : 1;
    if (!isFree && !this.charge(from, bytes, copies, nowMs)) return;
    if (kind === 'get') {
      const { openRequests } = this.allowanceOf(from);
      openRequests.set(to, Math.min(MAX_OPEN_REQUESTS, (openRequests.get(to) ?? 0) + 1));
    }
    this.send(from.id, this.reachable(from, this.addressees(from.id, to), bytes), bytes);
  }

  multicast(from: Member, to: Audience | undefined, bytes: Uint8Array, nowMs: number): void {
    if (to && this.isOutdated(to)) return;
    const named = to ? this.membersIn(to) : this.roster.listed;
    const readers = this.reachable(from, named, bytes).filter((each) => each !== from && each.revision > 0);
    if (this.charge(from, bytes, readers.length, nowMs, this.multicasts)) this.send(from.id, readers, bytes);
  }

  mayTalk(speaker: Member, listener: Member): boolean {
    return this.spectatorChat === 'shared' || speaker.isPlayer === listener.isPlayer;
  }

  membersIn({ ids }: Audience): Member[] {
    return [...new Set(ids)].flatMap((id) => this.roster.get(id) ?? []);
  }

  /** Whether one of the ids has passed to someone whom the sender did not mean. */
  isOutdated({ ids, rosterVersion }: Audience): boolean {
    return ids.some((id) => this.roster.history.hasChangedHands(id, rosterVersion));
  }

  /** With no limit on the rate, for the referee. */
  deliver(from: number, to: number, bytes: Uint8Array): void {
    this.send(from, this.addressees(from, to), bytes);
  }

  /** Whether the message and its copies are within its sender's rates, which they then count against. */
  charge(from: Member, message: Uint8Array, copies: number, nowMs: number, rate = this.deliveries): boolean {
    const bytes = message.length + OVERHEAD_BYTES;
    if (!this.allowanceOf(from).limiter.trySpend(bytes / MEMBER_BYTES_PER_MS, nowMs)) return false;
    if (!from.isPlayer && !this.spectators.trySpend(bytes / SPECTATORS_BYTES_PER_MS, nowMs)) return false;
    return rate.admits(from, copies, nowMs);
  }

  private addressees(from: number, to: number): readonly Member[] {
    if (to === EVERYONE) return this.roster.members.filter(({ id }) => id !== from);
    const reader = this.roster.get(to);
    return reader ? [reader] : [];
  }

  private reachable(from: Member, readers: readonly Member[], bytes: Uint8Array): readonly Member[] {
    const isTalk = payloadOn('chat', bytes) ?? payloadOn('message', bytes);
    return isTalk ? readers.filter((reader) => this.mayTalk(from, reader)) : readers;
  }

  private send(from: number, readers: readonly Member[], bytes: Uint8Array): void {
    const packed = pack(toPeer, { kind: 'side', peer: from, bytes });
    for (const reader of readers) if (canReceive(reader, from)) reader.link?.send(packed, true);
  }

  /**
   * In a transfer, each `get` invites one `piece`, and each `piece` one more `get`. Returns whether this
   * message was invited, and uses the invitation up.
   */
  private takeInvitation(from: Member, to: number, kind: TransferStep | undefined): boolean {
    const reader = kind && this.roster.get(to);
    if (!reader) return false;
    if (kind === 'get') {
      const asker = this.allowanceOf(from);
      if (asker.freeRequests === 0) return false;
      asker.freeRequests--;
      return true;
    }
    const asker = this.allowanceOf(reader);
    const open = asker.openRequests.get(from.id);
    if (!open) return false;
    asker.openRequests.set(from.id, open - 1);
    asker.freeRequests = Math.min(MAX_OPEN_REQUESTS, asker.freeRequests + 1);
    return true;
  }

  private allowanceOf(member: Member): Allowance {
    const allowance = this.allowances.get(member) ?? {
      limiter: new RateLimiter(BURST_MS),
      openRequests: new Map(),
      freeRequests: 0,
    };
    this.allowances.set(member, allowance);
    return allowance;
  }
}

function kindOf(side: Uint8Array): TransferStep | undefined {
  const packed = payloadOn('transfer', side);
  const kind = packed && transferKindOf(packed);
  return kind === 'get' || kind === 'piece' ? kind : undefined;
}

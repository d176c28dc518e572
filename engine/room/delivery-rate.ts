import { RateLimiter } from '../time/rate-limiter.ts';
import type { Member } from './member.ts';

/** The copies that one player may have the room send, and that all spectators together may. */
const PLAYER_COPIES_PER_MS = 1;
const SPECTATORS_COPIES_PER_MS = 5;
const BURST_MS = 4000;

/** A message to a crowd costs the room a send for each reader, however short it is. This limits those sends. */
export class DeliveryRate {
  private readonly players = new WeakMap<Member, RateLimiter>();
  private readonly spectators = new RateLimiter(BURST_MS);

  admits(from: Member, copies: number, nowMs: number): boolean {
    if (!from.isPlayer) return this.spectators.trySpend(copies / SPECTATORS_COPIES_PER_MS, nowMs);
    const limiter = this.players.get(from) ?? new RateLimiter(BURST_MS);
    this.players.set(from, limiter);
    return limiter.trySpend(copies / PLAYER_COPIES_PER_MS, nowMs);
  }
}

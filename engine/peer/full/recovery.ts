import { checksumOf } from '../../../sim/hash.ts';
import { snapshotTurn } from '../../../sim/world.ts';
import type { TurnSource } from '../../lockstep/turn-source.ts';
import { FIRST_SPECTATOR, MAX_SNAPSHOT_BYTES, REFEREE } from '../../protocol/messages.ts';
import type { MatchSettings } from '../../protocol/settings.ts';
import type { Transfers } from '../../protocol/transfers.ts';

/**
 * How long a donor has to start sending, and then how long the peers have to agree on its snapshot's turn.
 * After either, the next donor is asked.
 */
const DONOR_MS = 8000;
const NOBODY_MS = 3000;
const BETWEEN_ROUNDS_MS = 250;

export interface RecoveryPorts {
  now(): number;
  /** May throw, and the next donor is asked. */
  load(snapshot: Uint8Array): void;
  giveUp(): void;
}

/** Gets a state that the peers agree on, from one donor after another. Joining, rejoining and repair all use it. */
export class Recovery {
  private readonly asked = new Set<number>();
  private cancelFetch: (() => void) | undefined;
  private offer: { snapshot: Uint8Array; turn: number; untilMs: number } | undefined;
  private askAtMs = 0;
  private giveUpAtMs = 0;
  private sawDonorAtMs = 0;

  constructor(
    private readonly minTurn: number,
    private readonly source: TurnSource,
    private readonly transfers: Transfers,
    private readonly settings: MatchSettings,
    private readonly ports: RecoveryPorts,
  ) {
    this.sawDonorAtMs = ports.now();
    this.renewPatience(ports.now());
  }

  private get waitMs(): number {
    const { self, speedPercent } = this.source;
    return DONOR_MS + (self >= FIRST_SPECTATOR ? (200 * this.settings.spectatorDelayMs) / speedPercent : 0);
  }

  cancel(): void {
    this.cancelFetch?.();
  }

  tick(): number {
    const nowMs = this.ports.now();
    const { source, offer } = this;
    if (source.phase === 'reconnecting') this.sawDonorAtMs = nowMs;
    if (source.phase === 'reconnecting' || source.pausedBy !== undefined) this.renewPatience(nowMs);
    const holders = source.members.filter(({ id, ready }) => ready && id !== source.self);
    if (offer) {
      const agreed = source.agreedAt(offer.turn);
      // The snapshot is of a sealed turn, which will be agreed once its slowest voter has run it or been
      // dropped. That wait is not the donor's fault, so it is not held against the donor.
      if (offer.turn < source.commandTurn && holders.length > 0 && agreed === undefined) {
        offer.untilMs = nowMs + this.waitMs;
        this.renewPatience(nowMs);
      }
      if (agreed === undefined && nowMs < offer.untilMs) return offer.untilMs;
      this.offer = undefined;
      if (agreed === checksumOf(offer.snapshot) && this.tryLoad(offer.snapshot)) return nowMs;
    }
    if (this.cancelFetch) return Number.POSITIVE_INFINITY;
    if (holders.length > 0 || source.refereed) this.sawDonorAtMs = nowMs;
    if (nowMs > this.giveUpAtMs || nowMs > this.sawDonorAtMs + NOBODY_MS) this.ports.giveUp();
    else if (nowMs >= this.askAtMs)
      this.askNext(
        holders.filter(({ connected }) => connected).map(({ id }) => id),
        nowMs,
      );
    return nowMs + BETWEEN_ROUNDS_MS;
  }

  private renewPatience(nowMs: number): void {
    this.giveUpAtMs = nowMs + this.settings.timeoutMs + 3 * this.waitMs;
  }

  private askNext(players: readonly number[], nowMs: number): void {
    const { source, asked, minTurn } = this;
    const fresh = players.filter((id) => !asked.has(id));
    // Joiners start from different donors, to spread the load.
    const from = source.refereed && !asked.has(REFEREE) ? REFEREE : fresh.at(source.self % fresh.length);
    if (from === undefined) {
      asked.clear();
      this.askAtMs = nowMs + BETWEEN_ROUNDS_MS;
      return;
    }
    asked.add(from);
    this.cancelFetch = this.transfers.fetch({
      from,
      topic: 'snapshot',
      turn: minTurn,
      maxBytes: MAX_SNAPSHOT_BYTES,
      waitMs: this.waitMs,
      done: (snapshot) => {
        this.cancelFetch = undefined;
        if (snapshot) this.consider(snapshot);
      },
    });
  }

  private consider(snapshot: Uint8Array): void {
    try {
      const turn = snapshotTurn(snapshot);
      if (turn >= this.minTurn) this.offer = { snapshot, turn, untilMs: this.ports.now() + this.waitMs };
    } catch {
      // The bytes are not a snapshot, so the next donor is asked.
    }
  }

  private tryLoad(snapshot: Uint8Array): boolean {
    try {
      this.ports.load(snapshot);
      return true;
    } catch {
      return false;
    }
  }
}

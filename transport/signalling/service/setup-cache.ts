import { ROOM, toPeer } from '../../../engine/protocol/messages.ts';
import { pack } from '../../../engine/protocol/shape.ts';
import { Transfers } from '../../../engine/protocol/transfers.ts';
import type { Reservation } from '../../../engine/room/memory-budget.ts';
import type { Clock } from '../../../engine/time/clock.ts';
import { checksumOf } from '../../../sim/hash.ts';
import type { Registration } from './registration.ts';

const DONOR_WAIT_MS = 10_000;

/**
 * Hands a mesh's setup payload (its options and saved state) to players who join after the start. The payload
 * is too large to send with each registration, so a restarted service fetches it from a player when it is needed.
 */
export class SetupCache {
  private payload: Uint8Array | undefined;
  private readonly transfers: Transfers;
  /** Players who have asked for the payload, and so cannot give it. */
  private readonly lacking = new WeakSet<Registration>();
  /** Donors are asked in turn, until one gives the right payload. */
  private attempts = 0;
  private isWanted = false;
  private isFetching = false;

  constructor(
    private readonly checksum: number,
    private readonly maxBytes: number,
    private readonly memory: Reservation,
    clock: Clock,
    private readonly registered: () => ReadonlyMap<number, Registration>,
  ) {
    this.transfers = new Transfers({
      now: () => clock.now(),
      send: (seat, bytes) =>
        registered()
          .get(seat)
          ?.send({ kind: 'lobby', bytes: pack(toPeer, { kind: 'side', peer: ROOM, bytes }) }, true),
      backlog: (seat) => registered().get(seat)?.link.backlog,
      serve: (seat) => {
        const asker = registered().get(seat);
        if (asker) this.lacking.add(asker);
        return () => {
          this.isWanted = true;
          return this.payload ?? 'later';
        };
      },
    });
  }

  hold(payload: Uint8Array | undefined): void {
    this.payload = payload;
    this.memory.resize(payload?.length ?? 0);
  }

  close(): void {
    this.memory.release();
  }

  receive(seat: number, bytes: Uint8Array): void {
    this.transfers.receive(seat, bytes);
  }

  forget(seat: number): void {
    this.transfers.forget((peer) => peer === seat);
  }

  tick(): void {
    this.transfers.tick();
    const from = this.isWanted && !this.isFetching && !this.payload ? this.donor : undefined;
    if (from === undefined) return;
    this.isWanted = false;
    this.isFetching = true;
    this.attempts++;
    this.transfers.fetch({
      from,
      topic: 'setup',
      turn: 0,
      maxBytes: this.maxBytes,
      waitMs: DONOR_WAIT_MS,
      mayHold: (bytes) => this.memory.tryResize(bytes),
      done: (packed) => {
        this.isFetching = false;
        this.hold(packed && checksumOf(packed) === this.checksum ? packed : undefined);
      },
    });
  }

  private get donor(): number | undefined {
    const donors = [...this.registered()].filter(([, peer]) => !this.lacking.has(peer));
    return donors[this.attempts % donors.length]?.[0];
  }
}

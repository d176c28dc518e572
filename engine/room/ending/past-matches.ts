import type { Clock } from '../../time/clock.ts';

const PAST_MATCH_MS = 600_000;
const MAX_BYTES = 4 * 1024 * 1024;
/** What an entry takes in memory beyond its bytes, with its name. */
const OVERHEAD_BYTES = 400;

/** For a host with no store: each name's last match, for a time. When memory is short, the oldest goes first. */
export class PastMatches {
  private readonly byName = new Map<string, { readonly bytes: Uint8Array; readonly untilMs: number }>();
  private usedBytes = 0;

  constructor(
    private readonly clock: Clock,
    private readonly lifeMs = PAST_MATCH_MS,
  ) {}

  get(name: string): Uint8Array | undefined {
    const entry = this.byName.get(name);
    return entry && this.clock.now() < entry.untilMs ? entry.bytes : undefined;
  }

  set(name: string, bytes: Uint8Array): void {
    const nowMs = this.clock.now();
    this.delete(name);
    this.byName.set(name, { bytes, untilMs: nowMs + this.lifeMs });
    this.usedBytes += bytes.length + OVERHEAD_BYTES;
    for (const [oldest, { untilMs }] of this.byName) {
      if (untilMs > nowMs && this.usedBytes <= MAX_BYTES) break;
      this.delete(oldest);
    }
  }

  private delete(name: string): void {
    const entry = this.byName.get(name);
    if (entry && this.byName.delete(name)) this.usedBytes -= entry.bytes.length + OVERHEAD_BYTES;
  }
}

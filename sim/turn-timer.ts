/**
 * The parts of a turn. `rules` is the game's `step`. `digest` is the game's function and the encoding of what it
 * returns. `snapshot` includes the codecs' `save`. `other` is unpacking commands and watching constants.
 */
export type TurnPart = 'rules' | 'snapshot' | 'digest' | 'hash' | 'other';

export type TurnTimes = Record<TurnPart, number>;

export const noTimes = (): TurnTimes => ({ rules: 0, snapshot: 0, digest: 0, hash: 0, other: 0 });

/** Times the parts of one turn, as a world reports each to be done. */
export class TurnTimer {
  /** Each turn gets a new one. */
  ms = noTimes();
  private startedAtMs = 0;
  private lapAtMs = 0;

  constructor(private readonly now: () => number) {}

  /** From `start` to the last lap. */
  get totalMs(): number {
    return this.lapAtMs - this.startedAtMs;
  }

  start(): void {
    this.ms = noTimes();
    this.startedAtMs = this.lapAtMs = this.now();
  }

  /** Gives the time since the last lap to this part. */
  lap(part: TurnPart): void {
    const nowMs = this.now();
    this.ms[part] += nowMs - this.lapAtMs;
    this.lapAtMs = nowMs;
  }
}

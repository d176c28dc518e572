import { TurnList } from '../lockstep/turn-list.ts';

/**
 * What is known here of the checksums that another peer has computed since it last loaded a state.
 * Heartbeats carry only running totals, which `ChecksumExchange` turns into one checksum for each turn.
 */
export class ChecksumRun {
  readonly checksums: TurnList<number>;
  /** The running totals for the turns after `checksums.last`. A lost heartbeat leaves a hole. */
  laterSums: (number | undefined)[] = [];
  /** The peer still has this state, so more checksums will follow. */
  isOpen = true;
  /** A `getChecksums` request is waiting for its answer. */
  isAsked = false;
  /** The peer can no longer give the checksums up to this turn, so any that are missing will stay so. */
  lostThrough = 0;
  /** The turn on which it was outvoted, until the peer says that it has discarded the state. */
  outvotedAt: number | undefined;

  constructor(
    readonly seat: number,
    readonly id: number,
    after: number,
    /** The running total at `checksums.last`. */
    public sum: number,
  ) {
    this.checksums = new TurnList(after);
  }

  /** The peer has discarded the state, or was outvoted. The checksums that it has given still count. */
  close(): void {
    this.isOpen = false;
    this.lostThrough = Number.POSITIVE_INFINITY;
  }
}

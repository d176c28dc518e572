import type { MatchSettings } from 'lockstep-rts';

/** What both the kernel's TCP and the virtual streams play. */
export const PLAYERS = 4;
export const RTT_MS = 60;
export const TURNS = 2400;
/** The links that the link tool makes, by their share of packets lost each way. */
export const LOSSES = [0, 0.01, 0.03];

export interface Case {
  readonly lateness: MatchSettings['lateness'];
  /** By seat. */
  readonly losses: readonly number[];
  readonly matches: number;
  /** The players use `datagramRelay`, and so the kernel's UDP. */
  readonly datagrams?: boolean;
}

const all = (loss: number): number[] => new Array<number>(PLAYERS).fill(loss);

export const CASES = {
  /** A control: its stalls and freezes come from a busy machine, not from TCP. */
  clean: { lateness: 'wait', losses: all(0), matches: 1 },
  lossy: { lateness: 'wait', losses: all(0.01), matches: 2 },
  lossier: { lateness: 'wait', losses: all(0.03), matches: 8 },
  lossyAdaptive: { lateness: 'adaptive', losses: all(0.01), matches: 2 },
  lossyDatagrams: { lateness: 'adaptive', losses: all(0.01), matches: 2, datagrams: true },
  oneLossy: { lateness: 'wait', losses: [0, 0, 0, 0.03], matches: 1 },
  oneLossyAdaptive: { lateness: 'adaptive', losses: [0, 0, 0, 0.03], matches: 2 },
} satisfies Record<string, Case>;

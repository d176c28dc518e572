import { REFEREE, type Verdict } from '../protocol/messages.ts';
import type { MatchSettings } from '../protocol/settings.ts';

/** A peer that desyncs more often than this within the window has a fault that no snapshot will cure. */
const MAX_REPAIRS = 3;
const WINDOW_MS = 5 * 60_000;

/** The peers whose state is not believed: the minority, or everyone in a tie. */
export function outvoted({ groups, tie }: Pick<Verdict, 'groups' | 'tie'>): number[] {
  return groups.slice(tie ? 0 : 1).flat();
}

/** Whether the first group is believed only because the match repairs ties. */
export function isRepairedTie({ groups, tie }: Verdict): boolean {
  return !tie && !groups[0].includes(REFEREE) && 2 * groups[0].length <= groups.flat().length;
}

/** Turns a split checksum vote into a verdict: who may repair their state, and who is stopped for good. */
export class DesyncJudge {
  /** By peer, the turns of its recent desyncs. */
  private readonly recent = new Map<number, number[]>();

  constructor(
    private readonly settings: Pick<MatchSettings, 'onDesync' | 'onTie'>,
    private readonly turnMs: number,
  ) {}

  judge(turn: number, groups: number[][], tie: boolean): Verdict {
    const { onDesync, onTie } = this.settings;
    const mayRepair = (peer: number): boolean =>
      onDesync === 'repair' && this.countDesync(peer, turn) <= MAX_REPAIRS;
    const stopped = outvoted({ groups, tie: false }).filter((peer) => !mayRepair(peer));
    // A tie does not show who is wrong, so it never stops one side and lets the other play on.
    if (tie && (onTie !== 'repair' || stopped.length > 0))
      return { turn, groups, tie, stopped: groups.flat() };
    return { turn, groups, tie: false, stopped };
  }

  private countDesync(peer: number, turn: number): number {
    const turns = (this.recent.get(peer) ?? []).filter(
      (earlier) => (turn - earlier) * this.turnMs < WINDOW_MS,
    );
    this.recent.set(peer, [...turns, turn]);
    return turns.length + 1;
  }
}

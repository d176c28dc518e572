import { BUDGET_SPENT, type StallBudget } from './stall-budget.ts';

/** How fast a match runs, and who last changed that. */
export interface Speed {
  readonly percent: number;
  readonly setBy?: number;
}

export const NORMAL_SPEED: Speed = { percent: 100 };

/**
 * Slow motion is free until it is contested, which is when another player raises the speed again. From then on,
 * whenever the match runs slower than that because of the same player, the time lost comes out of their budget.
 */
export class SpeedRules {
  /** By the player who slowed the match: who objected, and the least speed that each of them accepts. */
  private readonly objections = new Map<number, Map<number, number>>();

  constructor(
    readonly isLocked: boolean,
    private readonly budget: StallBudget,
    private readonly isPresent: (player: number) => boolean,
  ) {}

  /** Why a player may not set this speed, if so. */
  refusal(player: number, percent: number): string | undefined {
    if (this.isLocked && percent !== NORMAL_SPEED.percent) return 'the speed of this match is locked';
    return this.budget.isSpent(player) && this.objectionTo({ percent, setBy: player })
      ? BUDGET_SPENT
      : undefined;
  }

  /** Returns the player whose slow motion this change contests, if it does. */
  changed(before: Speed, { percent, setBy }: Required<Speed>): number | undefined {
    // Whoever slows the match accepts that speed from others too.
    for (const accepted of this.objections.values())
      if ((accepted.get(setBy) ?? 0) > percent) accepted.set(setBy, percent);
    const slower = before.setBy;
    const least = Math.min(percent, NORMAL_SPEED.percent);
    if (slower === undefined || slower === setBy || least <= before.percent) return undefined;
    this.objections.set(slower, (this.objections.get(slower) ?? new Map()).set(setBy, least));
    return slower;
  }

  /** Bills a stretch of play at this speed. Once its setter has no budget left, returns the speed to go back to. */
  bill(speed: Speed, elapsedMs: number): Required<Speed> | undefined {
    const objection = this.objectionTo(speed);
    if (!objection || speed.setBy === undefined) return undefined;
    this.budget.spend(speed.setBy, elapsedMs * (1 - speed.percent / objection.percent));
    return this.budget.isSpent(speed.setBy) ? objection : undefined;
  }

  /** The highest speed above this one that a player who is still present has asked for. */
  private objectionTo({ percent, setBy }: Speed): Required<Speed> | undefined {
    const accepted = setBy === undefined ? undefined : this.objections.get(setBy);
    if (!accepted) return undefined;
    let highest: Required<Speed> | undefined;
    for (const [player, least] of accepted)
      if (least > (highest?.percent ?? percent) && this.isPresent(player))
        highest = { percent: least, setBy: player };
    return highest;
  }
}

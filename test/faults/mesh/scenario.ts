import { DEFAULT_SETTINGS } from '../../../engine/protocol/settings.ts';
import type { Random } from '../../../sim/numbers/random.ts';
import { drawVariant } from '../game-copy.ts';

export type Scenario = ReturnType<typeof drawScenario>;

/**
 * Draws the match and its network. A seed's cost grows with the timeout and with the square of the players,
 * so most seeds have few players and the shortest timeout.
 */
export function drawScenario(random: Random, seed: number) {
  // In these matches the only fault is that a minority of the players vanish, one after another.
  const isAttrition = random.chance(0.012);
  const hasDefaultTimings = isAttrition || random.chance(0.04);
  const isLarge = isAttrition || random.chance(0.015);
  const founders = isLarge ? random.int(isAttrition ? 7 : 6, 8) : random.pick([2, 3, 3, 3, 3, 4, 4, 4, 5]);
  const lateSeats = isAttrition ? 0 : Math.min(8 - founders, random.pick([0, 0, 0, 1, 1, 2]));
  const players = founders + lateSeats;
  const seats = random.shuffle(Array.from({ length: players }, (_, seat) => seat));
  const isNarrow = random.chance(0.1);
  const variant = drawVariant(random);
  return {
    isAttrition,
    // Long turns make a seed cheap.
    turnMs: hasDefaultTimings ? undefined : 200,
    variant,
    isTaintHidden: variant.hashing === 'digest' && random.chance(0.5),
    players,
    vacant: seats.slice(founders).sort(),
    settings: {
      timeoutMs: hasDefaultTimings ? DEFAULT_SETTINGS.timeoutMs : 1000,
      budgetMs: !isAttrition && random.chance(0.1) ? 1000 : DEFAULT_SETTINGS.budgetMs,
      onDesync: random.chance(0.15) ? 'stop' : 'repair',
      onTie: seed % 3 === 1 ? 'repair' : 'stop',
      // Some matches reach their last turn while the faults go on.
      turns: !hasDefaultTimings && random.chance(0.1) ? random.int(3, 15) : 0,
    },
    duplication: random.pick([0, 0.1]),
    reordering: random.pick([0, 0.2]),
    /** Every player's link, once the match has started. */
    link: {
      loss: random.pick([0, 0, 0.1, 0.3]),
      jitterMs: random.pick([0, 20]),
      bytesPerSecond: isNarrow ? 4000 * players : undefined,
      queueBytes: isNarrow ? random.pick([1500, 16_000]) : undefined,
    },
  };
}

import { LockstepError } from '../../sim/errors.ts';
import type { Identity } from '../protocol/log.ts';
import type { Referee } from './referee/referee.ts';

/** What a relay needs of its referees, however many it has. */
export type Referees = Pick<Referee, 'forRoom' | 'prepare'>;

const quoted = (names: readonly string[]): string =>
  [...new Set(names)].map((name) => JSON.stringify(name)).join(', ');

function refereeFor(all: readonly Referee[], { game, version }: Pick<Identity, 'game' | 'version'>): Referee {
  const ofGame = all.filter((each) => each.game === game);
  const found = ofGame.find((each) => each.version === version);
  if (found) return found;
  const key = ofGame.length > 0 ? 'version' : 'game';
  const offered = quoted((ofGame.length > 0 ? ofGame : all).map((each) => each[key]));
  const message = `the referees have ${key} ${offered}, but this program has ${key} ${quoted([{ game, version }[key]])}`;
  throw new LockstepError(key === 'game' ? 'game-mismatch' : 'version-mismatch', message);
}

/** Gives each room the referee of its game and version. Throws if two have the same. */
export function refereesOf(given: Referee | readonly Referee[] | undefined): Referees | undefined {
  if (!given || 'forRoom' in given) return given;
  const all = [...given];
  if (all.length === 1) return all[0];
  const twin = all.find((each) => refereeFor(all, each) !== each);
  if (twin)
    throw new LockstepError(
      'bad-argument',
      `two referees have the game ${quoted([twin.game])} and the version ${quoted([twin.version])}`,
    );
  return {
    forRoom: (hello, interrupter) => refereeFor(all, hello).forRoom(hello, interrupter),
    prepare: async (setup) => refereeFor(all, setup).prepare?.(setup),
  };
}

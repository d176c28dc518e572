// In a saved game, a player who asks for no seat gets the one that the save holds under their name.
import { seatsNamed } from '../protocol/saved-names.ts';
import type { Member } from './member.ts';

export const isSeatedByName = (names: readonly string[] | undefined, member: Member): boolean =>
  !member.hasChosenSeat && seatsNamed(names, member.name).includes(member.id);

/** For the start: a stranger may have come first and taken a named seat, and in a lobby a name can change. */
export function reseatByName(names: readonly string[] | undefined, players: readonly Member[]): void {
  const mayMove = (member: Member): boolean => !member.hasChosenSeat && !isSeatedByName(names, member);
  for (const member of players)
    for (const seat of seatsNamed(names, member.name)) {
      const holder = players.find(({ id }) => id === seat);
      if (!mayMove(member) || (holder && !mayMove(holder))) continue;
      if (holder) holder.id = member.id;
      member.id = seat;
    }
}

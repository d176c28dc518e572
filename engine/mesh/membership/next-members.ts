import type { DepartureReason } from '../../../sim/game.ts';
import { lastTurnOf, type PeerMessage, type Suspicion, type View } from '../messages.ts';

/** A majority, or exactly half with the lowest seat. Any two quorums of one electorate share a seat. */
export function isQuorum(electorate: readonly number[], agrees: (seat: number) => boolean): boolean {
  const twice = 2 * electorate.filter(agrees).length;
  return twice > electorate.length || (twice === electorate.length && agrees(Math.min(...electorate)));
}

type Promises = ReadonlyMap<number, PeerMessage<'promise'>>;

/** Drops those in most quarrels, one by one, until everyone who is left can work with everyone else. */
function atPeace(promises: Promises): number[] {
  const accuses = (one: number, other: number): boolean =>
    promises.get(one)?.suspicions.some(({ seat }) => seat === other) === true;
  let seats = [...promises.keys()].sort((a, b) => b - a);
  for (;;) {
    const ranked = seats
      .map((seat) => ({
        seat,
        quarrels: seats.filter((other) => accuses(seat, other) || accuses(other, seat)).length,
        stateless: Number(!promises.get(seat)?.hasState),
        accusers: seats.filter((other) => accuses(other, seat)).length,
      }))
      .sort((a, b) => b.quarrels - a.quarrels || b.stateless - a.stateless || b.accusers - a.accusers);
    if (!ranked[0]?.quarrels) return seats.reverse();
    seats = seats.filter((seat) => seat !== ranked[0].seat);
  }
}

/**
 * The view to follow this one, from what the promisers pooled; nothing if no member would have a state.
 * Every member of it has stopped sealing, at or before its last turn, so none of them has a turn to undo.
 */
export function nextView(view: View, promises: Promises, leavers: readonly Suspicion[]): View | undefined {
  const staying = atPeace(promises);
  const said = staying.map((seat) => promises.get(seat) as PeerMessage<'promise'>);
  if (!said.some(({ hasState }) => hasState)) return undefined;
  const suspicions = [...leavers, ...said.flatMap((promise) => promise.suspicions)];
  const reasonOf = (seat: number): DepartureReason =>
    suspicions.find((each) => each.seat === seat)?.reason ?? 'timeout';
  const members = view.members.filter(({ seat }) => staying.includes(seat));
  const dropped = view.members
    .filter((member) => !members.includes(member))
    .map(({ seat }) => ({ seat, reason: reasonOf(seat) }));
  const gone = [
    ...dropped,
    ...view.gone.filter(({ seat }) => !view.members.some((each) => each.seat === seat)),
  ];
  // One at a time, since nobody has said whether two newcomers can reach each other.
  const newcomer = said[0].welcomes.find(
    ({ seat, incarnation }) =>
      !staying.includes(seat) &&
      !gone.some((each) => each.seat === seat && each.reason === 'desync') &&
      said.every(({ welcomes }) =>
        welcomes.some((each) => each.seat === seat && each.incarnation === incarnation),
      ),
  );
  return {
    number: view.number + 1,
    members: newcomer ? [...members, newcomer].sort((a, b) => a.seat - b.seat) : members,
    admitted: newcomer?.seat,
    gone,
    standing: [...promises.values()]
      .map(({ standing }) => standing)
      .reduce((best, each) => (lastTurnOf(each) > lastTurnOf(best) ? each : best)),
  };
}

// Counts the checksum vote again from the wire, and holds its outcome against who was really corrupted.
import assert from 'node:assert/strict';
import type { LinkTap } from './link-tap.ts';
import type { MatchFacts } from './match-facts.ts';

/** From the manual: a fourth desync within five minutes stops a peer. */
export const MAX_REPAIRS = 3;

/** The players whom the room has waited for since before it sealed the turn, so that their votes must count. */
const sureVoters = (tap: LinkTap, turn) => tap.neighbours.filter(({ voter }) => voter?.countsAfter < turn);

/** The room sent a turn's agreed checksum on a link. */
export function checkAgreed(tap: LinkTap, turn, checksum) {
  const { facts } = tap;
  assert.equal(tap.believed.get(turn) ?? checksum, checksum, `turn ${turn} was agreed against its verdict`);
  if (facts.agreed.has(turn)) {
    assert.equal(checksum, facts.agreed.get(turn), `turn ${turn} was agreed with two checksums`);
    return;
  }
  const votes = facts.votes.get(turn) ?? new Map();
  assert.ok([...votes.values()].includes(checksum), `nobody voted for the agreed checksum of turn ${turn}`);
  for (const { id } of sureVoters(tap, turn))
    assert.equal(
      votes.get(id),
      checksum,
      `turn ${turn} was agreed without player ${id}, who was not outvoted`,
    );
  facts.agreed.set(turn, checksum);
  facts.lastAgreed = Math.max(facts.lastAgreed, turn);
  tap.relay.published?.(facts);
}

/** With no majority. A tie may stand, although the match repairs ties, if one of the others is past repair. */
function sideToRepairFrom({ facts, judge }: LinkTap, groups, tie) {
  if (judge.settings.onTie !== 'repair' || judge.settings.onDesync !== 'repair') return undefined;
  const [side, ...others] = groups.toSorted((a, b) => b.length - a.length || Math.min(...a) - Math.min(...b));
  return tie && others.flat().some((id) => facts.seats[id].timesOutvoted >= MAX_REPAIRS) ? undefined : side;
}

function checkCount(tap: LinkTap, { turn, groups, tie }) {
  const votes = tap.facts.votes.get(turn);
  const voters = groups.flat();
  for (const { id } of sureVoters(tap, turn))
    assert.ok(voters.includes(id), `the verdict on turn ${turn} leaves out player ${id}`);
  const checksums = groups.map((group) => [...new Set(group.map((id) => votes.get(id)))]);
  const isByChecksum = checksums.flat().length === groups.length && new Set(checksums.flat()).size > 1;
  assert.ok(isByChecksum, `the verdict on turn ${turn} does not group the players by their votes`);
  const majority = groups.find((group) => 2 * group.length > voters.length);
  const believed = tie ? undefined : groups[0];
  const due = majority ?? sideToRepairFrom(tap, groups, tie);
  assert.ok(
    believed === due,
    `on turn ${turn} the room believed ${believed ?? 'nobody'}, but had to believe ${due ?? 'nobody'}`,
  );
  if (believed && !majority) tap.judge.seen.add('tie repaired');
}

/** The room sent a verdict on a link. */
export function checkVerdict(tap: LinkTap, verdict) {
  const { facts, judge } = tap;
  const { turn, groups, tie, stopped } = verdict;
  if (!tie) tap.believed.set(turn, facts.votes.get(turn).get(groups[0][0]));
  const text = JSON.stringify(verdict);
  const outvoted = groups.slice(tie ? 0 : 1).flat();
  const isNew = !facts.verdicts.has(text);
  if (isNew) checkCount(tap, verdict);
  if (outvoted.includes(tap.id)) tap.voter = undefined;
  if (!isNew) return;
  facts.verdicts.add(text);
  facts.hasTied ||= tie;
  judge.seen.add(tie ? 'tie' : 'outvoted');
  for (const id of outvoted) {
    const seat = facts.seats[id];
    const isPastRepair = ++seat.timesOutvoted > MAX_REPAIRS;
    const mustStop = tie || judge.settings.onDesync === 'stop';
    // A relay that takes a room over counts repairs from zero, so being past repair only allows a stop.
    if (stopped.includes(id)) assert.ok(mustStop || isPastRepair, `player ${id} was stopped, not repaired`);
    else assert.ok(!mustStop, `player ${id} was not stopped on turn ${turn}`);
    if (!stopped.includes(id)) continue;
    if (isPastRepair) judge.seen.add('past repair');
    Object.assign(seat, { isStopped: true, isHeld: false });
  }
}

/** A client that nobody corrupted has the agreed state, for as long as no corrupted state has won a vote. */
export function checkUncorruptedStates(facts: MatchFacts) {
  const { corruptedFromTurn } = facts;
  for (const [turn, results] of facts.results) {
    const clean = turn < corruptedFromTurn ? results.filter(({ isCorrupted }) => !isCorrupted) : [];
    const expected = facts.agreed.get(turn);
    for (const { client, checksum } of expected === undefined ? [] : clean)
      assert.equal(
        checksum,
        expected,
        `client ${client.id} was never corrupted, yet differs on turn ${turn}`,
      );
  }
}

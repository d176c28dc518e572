// A client may end only when the facts at that moment leave it no choice.
import assert from 'node:assert/strict';
import { MAX_REPAIRS } from './votes.ts';

/** How long a client waits for its first answer from a relay. */
const FIRST_ANSWER_MS = 10_000;

const checksumOf = ({ match }) => Number.parseInt(match.hash.slice(-8), 16);

/** The turns on which the client's checksum was not the agreed one, or not the only one. */
function disputedTurns(client, facts) {
  const isDisputed = ([turn, results]) => {
    const own = results.filter((result) => result.client === client);
    const rivals = [facts.agreed.get(turn) ?? [], results.map(({ checksum }) => checksum)].flat();
    return own.some(({ checksum }) => rivals.some((rival) => rival !== checksum));
  };
  return [...facts.results].filter(isDisputed).length;
}

/** `no-donor` is never forced here: the room has its whole log, or has had time to fetch a snapshot. */
const IS_FORCED = {
  left: ({ client }) => client.hasLeft,
  abandoned: ({ facts }) => facts.logEnd === 'abandoned',
  // A joiner may load the state of the last turn, and never run it.
  finished: ({ client, facts }) =>
    facts.results
      .get(client.match.turn)
      .some((result) => result.checksum === checksumOf(client) && !result.isCorrupted) ||
    facts.corruptedFromTurn <= client.match.turn,
  unreachable: ({ client: { heard, startedAtMs }, judge }) =>
    !heard.welcome && (heard.hangUp || judge.nowMs - startedAtMs > 0.99 * FIRST_ANSWER_MS),
  desync({ client, facts, judge, seat }) {
    if (facts.hasTied || facts.logEnd === 'desync' || seat?.isStopped) return true;
    const isPastRepair = judge.settings.onDesync === 'stop' || judge.desyncsOf(client) > MAX_REPAIRS;
    // Without snapshots a repair runs the log, and no log leads to a corrupted state that was agreed.
    const isUnreachable =
      judge.settings.variant.hashing === 'digest without snapshots' &&
      Number.isFinite(facts.corruptedFromTurn);
    return disputedTurns(client, facts) > 0 && (isPastRepair || isUnreachable);
  },
};

export function checkEnding(client, judge) {
  const { id, endedWith, endMessage } = client;
  judge.seen.add(`end: ${endedWith}`);
  // A refusal was judged when the relay sent it.
  if (judge.refusals.has(`${id} ${endedWith}`)) return;
  const { facts, seat } = judge.lastTapOf(client) ?? {};
  assert.ok(
    IS_FORCED[endedWith]?.({ client, facts, seat, judge }),
    `client ${id} ended with ${endedWith} without cause: ${endMessage}`,
  );
}

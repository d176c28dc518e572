// A client may end only when the facts at that moment leave it no choice.
import assert from 'node:assert/strict';
import { MAX_REPAIRS } from './votes.ts';

/** How long a client waits for its first answer from a relay. */
const FIRST_ANSWER_MS = 10_000;

/**
 * The players who could give this client a state: alive, with a good one, waited for by the room, and known
 * to the client as such.
 */
function donorsFor(client, facts, judge) {
  const isKnown = (id) => client.heard.members.some((each) => each.id === id && each.ready && each.connected);
  return judge.taps
    .filter((tap) => tap.facts === facts && tap.isOpen && tap.voter && isKnown(tap.id))
    .map((tap) => tap.client)
    .filter((donor) => donor !== client && donor.isLiving && !donor.isCorrupted);
}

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
  'no-donor': ({ donors }) => donors.length === 0,
  desync({ client, facts, donors, judge, seat }) {
    if (facts.hasTied || facts.logEnd === 'desync' || seat?.isStopped) return true;
    const isPastRepair = judge.settings.onDesync === 'stop' || judge.desyncsOf(client) > MAX_REPAIRS;
    return disputedTurns(client, facts) > 0 && (isPastRepair || donors.length === 0);
  },
};

export function checkEnding(client, judge) {
  const { id, endedWith, endMessage } = client;
  judge.seen.add(`end: ${endedWith}`);
  // A refusal was judged when the relay sent it.
  if (judge.refusals.has(`${id} ${endedWith}`)) return;
  const { facts, seat } = judge.lastTapOf(client) ?? {};
  const donors = donorsFor(client, facts, judge);
  const holders = donors.length > 0 ? `, while client ${donors[0].id} held the state` : '';
  assert.ok(
    IS_FORCED[endedWith]?.({ client, facts, seat, donors, judge }),
    `client ${id} ended with ${endedWith} without cause${holders}: ${endMessage}`,
  );
}

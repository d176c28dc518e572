import assert from 'node:assert/strict';
import type { MatchFacts } from './match-facts.ts';

/**
 * A seat's commands in the log must be some first commands of each client that held it, one client after
 * another, and all those of the client that still does. Two commands may be equal, so every reading of the
 * log is followed: a reading is a client's index and how many of its commands have been applied.
 */
function checkSeat(facts: MatchFacts, player) {
  const holders = facts.clients.filter(({ match }) => match.player === player);
  let readings = [{ holder: -1, applied: 0 }];
  for (const [turn, { commands }] of [...facts.inputs].sort(([a], [b]) => a - b)) {
    for (const command of commands.filter((each) => each.player === player)) {
      const text = JSON.stringify(command);
      const fresh = holders
        .map((_, holder) => ({ holder, applied: 0 }))
        .filter(({ holder }) => readings.some((reading) => reading.holder < holder));
      readings = [...readings, ...fresh]
        .filter(({ holder, applied }) => holders[holder]?.sent[applied] === text)
        .map(({ holder, applied }) => ({ holder, applied: applied + 1 }));
      assert.ok(
        readings.length > 0,
        `a command of player ${player} was lost, doubled or moved on turn ${turn}`,
      );
    }
  }
  for (const [index, { id, sent, isLiving }] of holders.entries()) {
    const isWhole = readings.some(({ holder, applied }) => holder === index && applied === sent.length);
    assert.ok(!isLiving || isWhole, `client ${id} sent ${sent.length} commands, and not all were applied`);
  }
}

export function checkCommands(facts: MatchFacts) {
  for (const player of facts.seats.keys()) checkSeat(facts, player);
}

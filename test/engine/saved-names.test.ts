import { openLobby, startLocal } from 'lockstep-rts';
import { describe, expect, test } from 'vitest';
import { meshTable } from '../mesh/table.ts';
import { ledger } from '../support/ledger.ts';
import { virtualTable } from '../support/table.ts';

/** A save of a match between people with these names, by seat. */
async function saveOf(names, leaver?) {
  const { clock, enter } = virtualTable();
  const peers = await clock.until(
    Promise.all(names.map((name, seat) => enter({ players: names.length, seat, name }))),
  );
  clock.run(500);
  peers[leaver]?.match.leave();
  clock.run(1000);
  return peers[0].match.save();
}

describe.each([
  ['a room', virtualTable],
  ['a mesh', meshTable],
])('in %s', (_, newTable) => {
  /** The first to come has the file. Returns the seats that they get. */
  async function seatsOf(from, comers, table = newTable()) {
    const joins = [];
    for (const comer of comers) {
      joins.push(table.enter({ ...comer, from: joins.length === 0 ? from : undefined }));
      table.clock.run(200);
    }
    const peers = await table.clock.until(Promise.all(joins));
    const turns = peers.map(({ match }) => match.turn);
    table.clock.run(3000);
    for (const [index, { match }] of peers.entries()) expect(match.turn).toBeGreaterThan(turns[index] + 10);
    return peers.map(({ match }) => match.player);
  }
  const named = (...names) => names.map((name) => ({ name }));

  test.each([
    ['the former guest hosts', ['Ada', 'Bo'], named('Bo', 'Ada'), [1, 0]],
    ['a stranger comes first', ['Ada', 'Bo', 'Cy'], named('Di', 'Ada', 'Cy'), [1, 0, 2]],
    ['two have one name', ['Bo', 'Ada', 'Ada'], named('Ada', 'Ada', 'Bo'), [1, 2, 0]],
    ['an empty name claims nothing', ['Ada', 'Bo', ''], named('', 'Di', 'Bo'), [2, 0, 1]],
    ['a seat is asked for', ['Ada', 'Bo'], [{ name: 'Bo', seat: 0 }, { name: 'Ada' }], [0, 1]],
  ])('a save gives out its seats when %s', async (_, names, comers, seats) => {
    expect(await seatsOf(await saveOf(names), comers)).toEqual(seats);
  });

  test('a late joiner gets their own seat', async () => {
    const table = newTable();
    expect(await seatsOf(await saveOf(['Ada', 'Bo', 'Cy']), [{ name: 'Bo', players: 1 }], table)).toEqual([
      1,
    ]);
    expect((await table.join({ name: 'Cy' })).match.player).toBe(2);
  });

  test('someone who had left before the save gets their seat, and counts among the players to wait for', async () => {
    const from = await saveOf(['Ada', 'Bo', 'Cy'], 2);
    expect(await seatsOf(from, [{ name: 'Cy', players: 2 }, { name: 'Bo' }])).toEqual([2, 1]);
    expect(await seatsOf(from, [{ name: 'Cy', players: 1 }])).toEqual([2]);
  });

  test('a name that is set in the lobby counts', async () => {
    const table = newTable();
    const open = (options) => {
      const transport = table.transport?.() ?? table.network.transport(table.network.machine({ rttMs: 40 }));
      return table.clock.until(openLobby(ledger, { transport, room: 'r', ...options }));
    };
    const [owner, guest] = [await open({ from: await saveOf(['Ada', 'Bo']) }), await open({})];
    guest.setProfile({ name: 'Ada' });
    guest.setReady();
    owner.start();
    const matches = await table.clock.until(Promise.all([owner.match, guest.match]));
    expect(matches.map(({ player }) => player)).toEqual([1, 0]);
  });
});

test('offline a name gets its seat, and the next save keeps the names of the absent', async () => {
  const bo = startLocal(ledger, { from: await saveOf(['Ada', 'Bo', 'Cy']), name: 'Bo' });
  const cy = startLocal(ledger, { from: bo.save(), name: 'Cy' });
  expect([bo.player, cy.player]).toEqual([1, 2]);
  for (const match of [bo, cy]) match.leave();
});

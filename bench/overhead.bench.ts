// What the engine costs when the game costs nothing, and what a room holds as it ages.
import { createSimulation, defineGame, joinMatch } from 'lockstep-rts';
import { virtualMatch } from 'lockstep-rts/testing';
import { ledger, ledgerBot } from '../test/support/ledger.ts';
import { virtualTable } from '../test/support/table.ts';
import { heldBytes, type Row, race } from './measure.ts';

const PLAYERS = 8;
const TURNS = 2500;
const empty = defineGame({ name: 'empty', version: '1', commands: {}, init: () => ({}), step() {} });

function overhead(): Row {
  const networked = () =>
    virtualMatch(empty, { players: PLAYERS, turns: TURNS, bot: () => [], links: { rttMs: 40 } });
  const alone = () => {
    const simulation = createSimulation(empty, { players: PLAYERS });
    for (let turn = 0; turn < TURNS * PLAYERS; turn++) {
      simulation.step();
      if (!simulation.hash) throw new Error('no hash');
    }
  };
  const [ours, theirs] = race([networked, alone], { rounds: 7 }).map((ms) => (ms * 1000) / TURNS / PLAYERS);
  const what = 'Engine, a peer a turn: empty game, 8 players, room and virtual network included';
  return {
    what,
    unit: 'µs',
    ours,
    against: 'step and hash alone',
    theirs,
    target: 'at most 20 µs',
    met: ours <= 20,
  };
}

async function ageing(): Promise<Row> {
  const { network, clock } = virtualTable();
  const join = () => joinMatch(ledger, { transport: network.transport(), room: 'r', players: 2 });
  for (const match of await clock.until(Promise.all([join(), join()]))) {
    match.on('turn', () => {
      for (const order of ledgerBot(network)) match.send(order);
    });
  }
  const [theirs, ours] = [10, 50].map((minutes) => {
    clock.run(minutes * 60_000);
    return heldBytes() / 1e6;
  });
  const what = 'Memory of a process with a room and two peers, after an hour';
  return {
    what,
    unit: 'MB',
    ours,
    against: 'after ten minutes',
    theirs,
    target: 'flat (within 0.2 MB)',
    met: ours < theirs + 0.2,
  };
}

export default async function bench(): Promise<Row[]> {
  return [overhead(), await ageing()];
}

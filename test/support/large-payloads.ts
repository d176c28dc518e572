// Transfers on the virtual network, for the tests and the bench.
import { defineGame, joinMatch } from 'lockstep-rts';
import type { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { viaRelay } from '../../testkit/virtual-match.ts';
import { pair } from './link-pair.ts';

const TURN_MS = 50;
const PIECE_BYTES = 16 * 1024;

/** Sends a transfer over a datagram link that also carries a turn each way, and times the turns on its way. */
export function turnsBesideTransfer(seed, conditions, bytes) {
  const { clock, sides } = pair(seed, conditions);
  const [sender, receiver] = sides;
  const sentAtMs = [];
  const turn = () => {
    sentAtMs.push(clock.now());
    for (const { link } of sides) link.send(new Uint8Array(10));
    clock.run(TURN_MS);
  };
  const quietTurns = 60;
  for (let count = 0; count < quietTurns; count++) turn();
  const startMs = clock.now();
  const count = Math.ceil(bytes / PIECE_BYTES);
  for (let piece = 0; piece < count; piece++) sender.link.send(new Uint8Array(PIECE_BYTES), true);
  const heard = (isPiece) => receiver.heard.filter(({ bytes }) => (bytes.length === PIECE_BYTES) === isPiece);
  while (heard(true).length < count && !receiver.closed) turn();
  clock.run(2000);
  const turnsMs = heard(false).map(({ atMs }, at) => atMs - sentAtMs[at]);
  return {
    transferMs: heard(true)[count - 1].atMs - startMs,
    quietMs: Math.max(...turnsMs.slice(0, quietTurns)),
    slowestMs: Math.max(...turnsMs.slice(quietTurns)),
  };
}

const mapped = defineGame({
  name: 'mapped',
  version: '1',
  commands: {},
  init: ({ options }) => ({ size: options.map.length }),
  step() {},
});

/** The time from the creator's call until a second player has the options, which cross two links in turn. */
export async function timeToShareOptions(network: VirtualNetwork, conditions, bytes, wiring = viaRelay) {
  const { clock } = network;
  const machines = [network.machine(conditions), network.machine(conditions)];
  const [creator, joiner] = wiring(network, machines);
  const startMs = clock.now();
  const seat = { room: 'large', players: 2 };
  const created = joinMatch(mapped, { ...seat, transport: creator, options: { map: new Uint8Array(bytes) } });
  clock.run(60_000, () => network.registry.rooms.size > 0);
  const matches = await clock.until(
    Promise.all([created, joinMatch(mapped, { ...seat, transport: joiner })]),
  );
  if (matches[1].state.size !== bytes) throw new Error('the options did not arrive');
  return clock.now() - startMs;
}

import { joinMatch } from 'lockstep-rts';
import { datagramRelay } from 'lockstep-rts/datagrams';
import { ledger } from '../ledger.ts';

/** Sends a command on every turn while `sending`, and notes all that a reconnect or a loss would show in. */
globalThis.play = async (url, seat) => {
  const seen = { sockets: 0, statuses: [], sent: 0, applied: [], sending: true };
  const connect = (address) => {
    seen.sockets++;
    return new WebSocket(address);
  };
  const transport = datagramRelay(url, { connect });
  const match = await joinMatch(ledger, { transport, room: 'r', players: 2, seat });
  match.on('status', ({ kind }) => seen.statuses.push(kind));
  match.on('turn', ({ commands }) => {
    for (const { type, player, n } of commands) if (type === 'add' && player === seat) seen.applied.push(n);
    if (seen.sending && !match.ending) match.send({ type: 'add', n: seen.sent++ });
  });
  match.on('end', () => {});
  Object.assign(globalThis, { transport, match, seen });
};

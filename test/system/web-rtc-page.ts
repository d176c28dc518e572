import { joinMatch } from 'lockstep-rts';
import { webRtc } from 'lockstep-rts/p2p';
import { ledger } from '../support/ledger.ts';

globalThis.play = async (url, topology, seat) => {
  const transport = webRtc(url, { topology });
  const match = await joinMatch(ledger, { transport, room: 'r', players: 3, seat, timeoutMs: 5000 });
  const left = [];
  match.on('turn', (event) => {
    left.push(...event.left.map(({ player }) => player));
    if (event.turn % 7 === seat) match.send({ type: 'add', n: event.turn });
  });
  match.on('end', () => {});
  Object.assign(globalThis, { transport, match, left });
};

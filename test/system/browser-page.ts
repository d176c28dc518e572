import { joinMatch, localRelay, startLocal, webSocket } from 'lockstep-rts';
import { webRtc } from 'lockstep-rts/p2p';
import { systemClock } from '../../transport/platform/browser.ts';
import { ledger } from '../support/ledger.ts';

const turnOf = (match, turn) =>
  new Promise((resolve) => match.on('turn', (event) => event.turn === turn && resolve(turn)));

globalThis.page = {
  systemClock,
  playAlone: (turn) => turnOf(startLocal(ledger), turn),
  async playTogether(url, turn) {
    const transport = url ? webSocket(url) : localRelay();
    const join = () => joinMatch(ledger, { transport, room: 'r', players: 2, turns: turn });
    const matches = await Promise.all([join(), join()]);
    await Promise.all(matches.map((match) => turnOf(match, turn)));
    return matches.map(({ hash }) => hash);
  },
  refusal: (kind, url) =>
    joinMatch(ledger, { transport: { webSocket, webRtc }[kind](url), room: 'r', players: 1 }).catch(
      ({ name, code, message }) => ({ name, code, message }),
    ),
};

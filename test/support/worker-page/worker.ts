import { joinMatch, openLobby, predict, webSocket } from 'lockstep-rts';
import { record } from 'lockstep-rts/replay';
import { serveMatches } from 'lockstep-rts/worker';
import { army } from './game.ts';

serveMatches(
  army,
  {
    join: (url, options) => joinMatch(army, { ...options, transport: webSocket(url) }),
    lobby: (url, options) => openLobby(army, { ...options, transport: webSocket(url) }),
  },
  { record, predict },
);

import { joinMatch, webSocket } from 'lockstep-rts';
import { serveMatches } from 'lockstep-rts/worker';
import game from './game.ts';

export const served = serveMatches(game, {
  join: (relay: string, room: string) => joinMatch(game, { transport: webSocket(relay), room, players: 2 }),
});

// Plays a match to its end, chats, and must then exit by itself without leaving.
import { joinMatch, localRelay, webSocket } from 'lockstep-rts';
import { ledger } from '../support/ledger.ts';

const transport = process.argv[2] ? webSocket(process.argv[2]) : localRelay();
const join = () => joinMatch(ledger, { transport, room: 'r', players: 2, turns: 3 });
const matches = await Promise.all([join(), join()]);
await Promise.all(matches.map((match) => new Promise((resolve) => match.on('end', resolve))));
const keepRunning = setInterval(() => {}, 1000);
matches[1].on('chat', ({ text }) => {
  console.log(text);
  clearInterval(keepRunning);
});
matches[0].chat('gg');

// What the terminal and the page share: steering, and the lines that a player reads.
import { LockstepError } from 'lockstep-rts';
import type { PongMatch } from './game.ts';

/** Returns a function to call with the keys held, as often as you like: it sends only changes. */
export function steering(match: PongMatch): (held: number) => void {
  let sent = 0;
  return (held) => {
    if (held !== sent && !match.ending) match.send({ type: 'keys', held });
    sent = held;
  };
}

/** Says a line of chat, and returns why not if it was refused. */
export function say(match: PongMatch, text: string): string | undefined {
  try {
    if (text.trim() !== '' && !match.ending) match.chat(text);
    return undefined;
  } catch (error) {
    if (error instanceof LockstepError) return error.message;
    throw error;
  }
}

/** Tells of chat, of the other player's leaving, and of the end. */
export function narrate(match: PongMatch, tell: (line: string) => void): void {
  const nameOf = (id: number): string =>
    match.members.find((member) => member.id === id)?.name || `Player ${id + 1}`;
  const other = nameOf(1 - match.player);
  let isTold = false;
  const tellLeft = (): void => {
    if (!isTold) tell(`${other} left.`);
    isTold = true;
  };
  tell(`You are on the ${match.player === 0 ? 'left' : 'right'}, against ${other}.`);
  match.on('chat', ({ from, text }) => tell(`${nameOf(from)}: ${text}`));
  match.on('turn', ({ left, joined }) => {
    if (left.some(({ player }) => player !== match.player)) tellLeft();
    if (isTold && joined.length > 0) {
      isTold = false;
      tell(`${other} is back.`);
    }
  });
  match.on('end', ({ reason, result, error }) => {
    if (reason === 'finished') tell(`${nameOf((result as { winner: number }).winner)} wins.`);
    else if (error?.code === 'host-left') tellLeft();
    else if (error) tell(`The match stopped: ${error.message}`);
  });
}

// What a tab keeps, under its own address, so that a reload returns to the same match.
import { strFromU8, strToU8 } from 'fflate';
import type { Match } from 'lockstep-rts';
import type { Skirmish } from '../view/scene.ts';

export function recall(): { secret?: string; seat?: number; save?: Uint8Array } {
  const { secret, seat, save } = JSON.parse(sessionStorage.getItem(location.search) ?? '{}');
  return { secret, seat, save: save && strToU8(save, true) };
}

export function forget(): void {
  sessionStorage.removeItem(location.search);
}

/** The secret takes a seat back while another peer still holds the state. The save is for when none does. */
export function remember(match: Match<Skirmish>): void {
  const keep = (save?: string): void =>
    sessionStorage.setItem(
      location.search,
      JSON.stringify({ secret: match.secret, seat: match.player, save }),
    );
  keep();
  addEventListener('pagehide', () => {
    if (!match.ending) keep(strFromU8(match.save(), true));
  });
  // After a lost connection the seat may still be there to take back.
  match.on('end', ({ reason }) => reason === 'error' || forget());
}

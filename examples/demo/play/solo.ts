import { startLocal } from 'lockstep-rts';
import skirmish from '../../skirmish/index.ts';
import { showMatch } from './match-screen.ts';
import { recall } from './memory.ts';
import type { Page } from './page.ts';

/** A match with no network. The rules play every other seat. */
export async function playSolo(page: Page): Promise<void> {
  const { save: from, seat } = recall();
  const match = startLocal(
    skirmish,
    from ? { from, seat, name: page.name } : { ...(await page.settings()), players: 2 },
  );
  showMatch(match, page.draw(match, match.player));
}

import { startLocal } from 'lockstep-rts';
import skirmish, { CELL } from '../../skirmish/index.ts';
import { brawl } from './brawler.ts';
import type { Page } from './page.ts';

const SEED = 3;
const UNITS = 160;
const MARCH_SPEED = 8;
const FOLLOW_MS = 2500;
/** The menu covers the left of the screen. */
const OFF_CENTRE_PX = 215;

/** A real match behind the menu, with the camera drifting after the fighting. */
export function showBackdrop(page: Page): void {
  const match = startLocal(skirmish, { players: 2, seed: SEED, options: { units: UNITS, endless: true } });
  const { camera, onFrame, signal } = page.draw(match);
  const focus = { x: match.state.width / 2, y: match.state.height / 2 };
  const action = { ...focus };
  const { homeX, homeY } = match.state.players[1];
  brawl(match, { x: homeX, y: homeY });
  match.setSpeed(MARCH_SPEED);
  match.on('effect', (effect) => {
    if (effect.type !== 'shot') return;
    if (match.speed !== 1) match.setSpeed(1);
    Object.assign(action, { x: effect.x / CELL, y: effect.y / CELL });
  });
  camera.cellPx = 32;
  onFrame.push((elapsedMs) => {
    for (const axis of ['x', 'y'] as const)
      focus[axis] += ((action[axis] - focus[axis]) * elapsedMs) / FOLLOW_MS;
    camera.lookAt({ x: focus.x - OFF_CENTRE_PX / camera.cellPx, y: focus.y });
  });
  signal.addEventListener('abort', () => match.leave());
}

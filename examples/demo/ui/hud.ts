// What a live match and a replay both show round the field.
import { colourOf } from '../view/art.ts';
import { Minimap } from '../view/minimap.ts';
import type { Scene } from '../view/scene.ts';
import { byId, clockText, element, onClick, setText, show } from './dom.ts';
import { enableScrolling } from './scrolling.ts';

const FIRST_SPECTATOR = 64;

/** A member's name in their colour. `bdi` keeps a name's own text direction from reordering the line. */
export function nameTag(id: number, name: string): HTMLElement {
  const tag = element('bdi', 'who', name);
  if (id < FIRST_SPECTATOR) tag.style.color = colourOf(id);
  return tag;
}

export function showHud(scene: Scene): Minimap {
  const { playback } = scene;
  for (const sheet of ['menu', 'lobby', 'verdict']) show(sheet, false);
  show('hud');
  enableScrolling(scene);
  onClick('toggle-help', () => byId('help').toggleAttribute('hidden'));
  onClick('quit', () => location.assign('./'));
  scene.onFrame.push(() => setText('clock', clockText(playback.turn * playback.setup.turnMs)));
  return new Minimap(scene);
}

export function showVerdict(title: string, text: string): void {
  setText('verdict-title', title);
  setText('verdict-text', text);
  show('verdict');
}

export async function copyLink(link: string): Promise<void> {
  // Browsers give no clipboard to a page that is reached over plain HTTP by address.
  if (isSecureContext) await navigator.clipboard.writeText(link);
  else prompt('Copy this link:', link);
}

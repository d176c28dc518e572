import type { Setup } from 'lockstep-rts';
import { GridMap, parseMap } from 'lockstep-rts/spatial';
import { clamp, mix } from './numbers.ts';
import { type Options, unitsAtStart } from './options.ts';

const CELLS_PER_UNIT = 26;
const CELLS_PER_SEAT = 3200;
const MIN_SIDE = 112;
const MAX_SIDE = 2048;
/** The cells between the points at which the height is random. */
const HILL = 10;
const ROCK_HEIGHT = 335 * HILL * HILL;

/** What the terrain is made from: the text of a map, or the size and seed of a generated one. */
export type Ground = string | { readonly side: number; readonly seed: number };

export function groundOf({ options, seed, players }: Setup<Options>): Ground {
  if (options.map !== undefined) return options.map;
  const area = Math.max(
    unitsAtStart(options, players.length) * CELLS_PER_UNIT,
    players.length * CELLS_PER_SEAT,
  );
  return {
    side: clamp(Math.ceil(Math.sqrt(area)), MIN_SIDE, MAX_SIDE),
    seed: [...String(seed)].reduce((bits, letter) => mix(bits, letter.charCodeAt(0)), 1),
  };
}

/** The map without buildings, from a setup or a view. It never changes, so it is no part of the state. */
export function terrainOf(source: Setup<Options> | { readonly ground: Ground }): GridMap {
  const ground = 'ground' in source ? source.ground : groundOf(source);
  return typeof ground === 'string' ? parseMap(ground) : generate(ground.side, ground.seed);
}

/** Rock where smooth noise is high. The map looks the same upside down, which makes it fair for two. */
function generate(side: number, seed: number): GridMap {
  const across = Math.floor(side / HILL) + 2;
  const peaks = Uint8Array.from({ length: across * across }, (_, index) => mix(seed, index) & 255);
  const heightAt = (x: number, y: number): number => {
    const at = Math.floor(y / HILL) * across + Math.floor(x / HILL);
    const right = x % HILL;
    const above = peaks[at] * (HILL - right) + peaks[at + 1] * right;
    const below = peaks[at + across] * (HILL - right) + peaks[at + across + 1] * right;
    return above * (HILL - (y % HILL)) + below * (y % HILL);
  };
  const map = new GridMap(side, side);
  for (let y = 0; y < side / 2; y++) {
    for (let x = 0; x < side; x++) {
      if (heightAt(x, y) + heightAt(side - 1 - x, side - 1 - y) <= ROCK_HEIGHT) continue;
      map.block(x, y);
      map.block(side - 1 - x, side - 1 - y);
    }
  }
  return map;
}

/** Whether every cell within `radius` of a cell is open. */
export function isClear(map: GridMap, x: number, y: number, radius: number): boolean {
  for (let dy = -radius; dy <= radius; dy++) {
    for (let dx = -radius; dx <= radius; dx++) if (!map.isOpen(x + dx, y + dy)) return false;
  }
  return true;
}

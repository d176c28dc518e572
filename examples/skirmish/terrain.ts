import type { Setup } from 'lockstep-rts';
import { GridMap, Pathfinder, parseMap } from 'lockstep-rts/spatial';
import { clamp, mix } from './numbers.ts';
import { type Options, unitsAtStart } from './options.ts';
import { findPlaces } from './places.ts';

const CELLS_PER_UNIT = 26;
const CELLS_PER_SEAT = 3200;
const MIN_SIDE = 112;
const MAX_SIDE = 2048;
/** The cells between the points at which the height is random. */
const HILL = 10;
/** Of at most 510. */
const ROCK_HEIGHT = 335;

/** What the terrain is made from: the text of a map, or the recipe for a generated one. */
export type Ground = string | { readonly side: number; readonly seed: number; readonly seats: number };

export function groundOf({ options, seed, players }: Setup<Options>): Ground {
  if (options.map !== undefined) return options.map;
  const area = Math.max(
    unitsAtStart(options, players.length) * CELLS_PER_UNIT,
    players.length * CELLS_PER_SEAT,
  );
  return {
    side: clamp(Math.ceil(Math.sqrt(area)), MIN_SIDE, MAX_SIDE),
    seats: players.length,
    seed: [...String(seed)].reduce((bits, letter) => mix(bits, letter.charCodeAt(0)), 1),
  };
}

/** The map without buildings, from a setup or a view. It never changes, so it is no part of the state. */
export function terrainOf(source: Setup<Options> | { readonly ground: Ground }): GridMap {
  return pathfinderFor('ground' in source ? source.ground : groundOf(source)).map;
}

/** A new map, with the pathfinder that has already surveyed it. */
export function pathfinderFor(ground: Ground): Pathfinder {
  if (typeof ground === 'string') return new Pathfinder(parseMap(ground));
  // A few seeds leave too little room. With less and less rock, it ends at a map that has none.
  for (let rockHeight = ROCK_HEIGHT; ; rockHeight += 20) {
    const paths = new Pathfinder(generate(ground.side, ground.seed, rockHeight));
    if (findPlaces(paths, ground.seats).length === ground.seats) return paths;
  }
}

/** Rock where smooth noise is high. The map looks the same upside down, which makes it fair for two. */
function generate(side: number, seed: number, rockHeight: number): GridMap {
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
      if (heightAt(x, y) + heightAt(side - 1 - x, side - 1 - y) <= rockHeight * HILL * HILL) continue;
      map.block(x, y);
      map.block(side - 1 - x, side - 1 - y);
    }
  }
  return map;
}

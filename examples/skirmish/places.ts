import type { GridMap, Pathfinder, Point } from 'lockstep-rts/spatial';
import { squared } from './numbers.ts';

/** The open cells on each side of a home: room for the base, its mine and their rings. */
export const CLEARING = 9;

/** Up to `count` places for bases, far apart and in reach of each other. */
export function findPlaces(paths: Pathfinder, count: number): Point[] {
  return spreadOut(paths.map, clearingsOf(paths), count);
}

/** Whether every cell within `radius` of a cell is open. */
export function isClear(map: GridMap, x: number, y: number, radius: number): boolean {
  for (let dy = -radius; dy <= radius; dy++) {
    for (let dx = -radius; dx <= radius; dx++) if (!map.isOpen(x + dx, y + dy)) return false;
  }
  return true;
}

/** The places with room for a base, on the piece of land that has most of them. */
function clearingsOf(paths: Pathfinder): Point[] {
  const terrain = paths.map;
  // Every cell of the smallest generated map, and about as many on larger ones.
  const stride = Math.max(1, Math.floor(Math.max(terrain.width, terrain.height) / 57));
  const islands: Point[][] = [];
  for (let y = 0; y < terrain.height; y += stride) {
    for (let x = 0; x < terrain.width; x += stride) {
      if (!isClear(terrain, x, y, CLEARING)) continue;
      const island = islands.find(([first]) => paths.canReach(x, y, first.x, first.y));
      if (island) island.push({ x, y });
      else islands.push([{ x, y }]);
    }
  }
  return islands.reduce((most, island) => (island.length > most.length ? island : most), []);
}

/** Picks the place furthest from the middle, then each as far as can be from those before it. */
function spreadOut({ width, height }: GridMap, places: readonly Point[], count: number): Point[] {
  const picked: Point[] = [];
  let room = places.map(({ x, y }) => 1 + squared(2 * x + 1 - width, 2 * y + 1 - height));
  while (picked.length < count) {
    const next = room.reduce((best, space, index) => (space > room[best] ? index : best), 0);
    if (!room[next]) break;
    const { x, y } = places[next];
    room = places.map((place, index) => {
      if (Math.max(Math.abs(place.x - x), Math.abs(place.y - y)) <= 2 * CLEARING) return 0;
      return Math.min(squared(place.x - x, place.y - y), picked.length > 0 ? room[index] : Infinity);
    });
    picked.push({ x, y });
  }
  return picked;
}

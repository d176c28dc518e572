import { GridMap } from 'lockstep-rts/spatial';

export const mapText = (rows) =>
  `type octile\nheight ${rows.length}\nwidth ${rows[0].length}\nmap\n${rows.join('\n')}\n`;

export const randomCell = (map, random): [number, number] => [
  random.int(0, map.width - 1),
  random.int(0, map.height - 1),
];

/** Blocks or frees a box, which may be a speck or a long wall. */
export function scribble(map, random, open = false) {
  const [x, y] = randomCell(map, random);
  const [width, height] = random.pick([
    [1, 1],
    [3, 3],
    [25, 1],
    [1, 25],
  ]);
  map[open ? 'free' : 'block'](x, y, Math.min(width, map.width - x), Math.min(height, map.height - y));
}

/** From nearly empty to cut into many islands, with sides on and off the multiples of 16 and 32. */
export function randomMap(random) {
  const side = () => random.pick([1, 7, 31, 32, 33, 48, 64, 75]);
  const map = new GridMap(side(), side());
  for (let left = random.int(0, Math.ceil((map.width * map.height) / 25)); left > 0; left--)
    scribble(map, random);
  return map;
}

export const canStep = (map, x, y, dx, dy) =>
  map.isOpen(x + dx, y + dy) && map.isOpen(x + dx, y) && map.isOpen(x, y + dy);

/** The reference: the length of the way to every cell, by relaxing until nothing changes. */
export function distancesFrom(map, startX, startY) {
  const lengths = new Float64Array(map.width * map.height).fill(Infinity);
  lengths[startY * map.width + startX] = 0;
  const queue = [[startX, startY]];
  for (const [x, y] of queue) {
    for (const dy of [-1, 0, 1]) {
      for (const dx of [-1, 0, 1]) {
        const length = lengths[y * map.width + x] + Math.hypot(dx, dy);
        const next = (y + dy) * map.width + x + dx;
        if (!canStep(map, x, y, dx, dy) || length >= lengths[next] - 1e-9) continue;
        lengths[next] = length;
        queue.push([x + dx, y + dy]);
      }
    }
  }
  return lengths;
}

/** Follows the flow to its end, and throws if it takes an illegal step or goes round in circles. */
export function walkFlow(paths, startX, startY, goalX, goalY) {
  const { map } = paths;
  for (let x = startX, y = startY, length = 0; length < 2 * map.width * map.height; ) {
    const step = paths.flow(x, y, goalX, goalY);
    if (step.x === 0 && step.y === 0) return { x, y, length };
    if (!canStep(map, x, y, step.x, step.y)) throw new Error(`an illegal step at ${x}, ${y}`);
    x += step.x;
    y += step.y;
    length += Math.hypot(step.x, step.y);
  }
  throw new Error(`the flow from ${startX}, ${startY} does not end`);
}

/** Goes from waypoint to waypoint, and throws if one is out of sight or they do not end. */
export function walkWaypoints(paths, startX, startY, goalX, goalY) {
  for (let x = startX, y = startY, left = paths.map.width * paths.map.height; left >= 0; left--) {
    const next = paths.waypoint(x, y, goalX, goalY);
    if (next.x === x && next.y === y) return next;
    if (!paths.map.hasLineOfSight(x, y, next.x, next.y)) throw new Error(`a hidden waypoint at ${x}, ${y}`);
    ({ x, y } = next);
  }
  throw new Error(`the waypoints from ${startX}, ${startY} do not end`);
}

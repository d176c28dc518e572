// The buildings, seen from the front and above, centred on their middle cell.
import { disc, type Pen, polygon, SHADOW, scatter, shape, slab } from './brush.ts';

const INK = '#1b1f27';
const STONE = '#b4b6b8';

function wall(pen: Pen, x: number, y: number, width: number, height: number, fill = STONE): void {
  const [left, top] = [x - width / 2, y - height / 2];
  for (let tooth = left; tooth < left + width - 6; tooth += 12)
    slab(pen, tooth + 5, top - 2, 8, 9, fill, INK);
  slab(pen, x, y, width, height, fill, INK);
  for (let brick = 0; brick < (width * height) / 130; brick++) {
    const [across, down] = [scatter(brick, x, 1) * (width - 14), scatter(brick, y, 2) * (height - 10)];
    slab(pen, left + 7 + across, top + 5 + down, 9, 4, '#0000001c');
  }
}

function arch(pen: Pen, x: number, bottom: number, width: number, height: number, fill: string): void {
  pen.beginPath();
  pen.roundRect(x - width / 2, bottom - height, width, height, [width / 2, width / 2, 0, 0]);
  pen.fillStyle = fill;
  pen.fill();
}

function tower(pen: Pen, x: number, y: number, colour: string): void {
  slab(pen, x, y, 30, 50, '#c6c8c9', INK);
  slab(pen, x + 10, y, 9, 49, '#00000026');
  arch(pen, x - 1, y + 2, 6, 13, INK);
  shape(pen, [x - 19, y - 21, x, y - 52, x + 19, y - 21, x, y - 16], colour, INK);
  shape(pen, [x, y - 52, x + 19, y - 21, x + 3, y - 16], '#00000038');
}

function flag(pen: Pen, x: number, y: number, colour: string): void {
  slab(pen, x, y - 12, 2, 26, INK);
  shape(pen, [x + 1, y - 25, x + 22, y - 23, x + 15, y - 19, x + 22, y - 14, x + 1, y - 13], colour, INK);
}

function base(pen: Pen, colour: string): void {
  slab(pen, 6, 14, 164, 140, SHADOW);
  slab(pen, 0, 6, 140, 120, '#8f8468', INK);
  wall(pen, 0, -42, 120, 26, '#999c9f');
  for (const side of [-1, 1]) {
    slab(pen, side * 63, 5, 16, 100, '#a5a8aa', INK);
    tower(pen, side * 62, -42, colour);
  }
  flag(pen, 0, -66, colour);
  wall(pen, 0, -8, 72, 62, '#cfd0cf');
  shape(pen, [-30, -40, -16, -68, 16, -68, 30, -40], colour, INK);
  shape(pen, [6, -68, 16, -68, 30, -40, 12, -40], '#00000038');
  for (const x of [-20, 0, 20]) arch(pen, x, -8, 8, 17, '#ffd977');
  wall(pen, 0, 57, 120, 36);
  arch(pen, 0, 75, 32, 31, INK);
  arch(pen, 0, 75, 26, 27, '#7a4f27');
  for (const side of [-1, 1]) {
    const x = side * 31;
    shape(pen, [x - 6, 44, x + 6, 44, x + 6, 62, x, 68, x - 6, 62], colour, INK);
    tower(pen, side * 62, 53, colour);
  }
}

function barracks(pen: Pen, colour: string): void {
  slab(pen, 5, 16, 96, 68, SHADOW);
  flag(pen, -24, -36, colour);
  slab(pen, 0, 22, 84, 44, '#dccba6', INK);
  for (const x of [-40, -18, 18, 40]) slab(pen, x, 22, 4, 44, '#6b4523');
  arch(pen, 0, 44, 22, 29, '#33241a');
  for (const x of [-29, 29]) disc(pen, x, 25, 6, colour, INK);
  shape(pen, [-48, 7, -36, -38, 36, -38, 48, 7], colour, INK);
  for (const row of [1, 2, 3]) slab(pen, 0, -38 + row * 11, 72 + row * 6, 1.5, '#00000038');
  shape(pen, [22, -38, 36, -38, 48, 7, 30, 7], '#00000030');
  shape(pen, [-17, 9, 0, -14, 17, 9], '#dccba6', INK);
}

function mine(pen: Pen): void {
  slab(pen, 5, 18, 98, 62, SHADOW);
  shape(pen, [-48, 40, -42, 0, -24, -32, 4, -44, 30, -28, 46, 6, 48, 40, 0, 46], '#7b6d5f', INK);
  shape(pen, [-42, 0, -24, -32, 4, -44, 6, -16, -18, 2], '#9b8c7a');
  shape(pen, [30, -28, 46, 6, 48, 40, 24, 43, 20, -4], '#00000030');
  arch(pen, 0, 44, 30, 36, '#17120e');
  for (const x of [-17, 17]) slab(pen, x, 27, 5, 36, '#a8742f', INK);
  slab(pen, 0, 9, 44, 6, '#a8742f', INK);
  for (const [x, y] of [
    [-31, 14],
    [-15, -17],
    [14, -22],
    [33, 12],
    [-33, 38],
    [-25, 43],
    [31, 40],
    [2, -6],
  ])
    shape(
      pen,
      polygon(5, (corner) => 4 + 3 * scatter(corner, x), x, y),
      '#ffd23f',
      '#8a5d00',
    );
}

/** By kind. */
export const STRUCTURES = [base, barracks, mine];

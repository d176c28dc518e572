// The units, facing right, with their feet a little below the middle of the picture.
import { disc, type Pen, SHADOW, shape, slab } from './brush.ts';

export const FIGURE_PX = 56;
export const Pose = { stand: 0, step: 1, strike: 2 } as const;

const INK = '#141820';
const SKIN = '#f2c79b';
const STEEL = '#d3dbe3';
const WOOD = '#8a5a2b';

function shadow(pen: Pen, radius: number): void {
  pen.beginPath();
  pen.ellipse(1, 9, radius, 4.5, 0, 0, 2 * Math.PI);
  pen.fillStyle = SHADOW;
  pen.fill();
}

function trunk(pen: Pen, colour: string): void {
  shape(pen, [-5, -8, 5, -8, 6.5, 4, -6.5, 4], colour, INK);
  slab(pen, 0, 0.5, 11, 2, '#0006');
  disc(pen, 0.5, -12, 4.6, SKIN, INK);
  disc(pen, 2.8, -11.5, 0.8, INK);
}

function person(pen: Pen, colour: string, pose: number): void {
  const stride = pose === Pose.stand ? 2.4 : 4.4;
  shadow(pen, 9);
  for (const side of [-1, 1]) slab(pen, side * stride, 6, 3.6, 7, '#4a3a2e', INK);
  trunk(pen, colour);
}

/** Draws something held upright in the hand, then turned by `angle`. */
function wield(pen: Pen, angle: number, paint: () => void): void {
  pen.save();
  pen.translate(6, -2);
  pen.rotate(angle);
  paint();
  disc(pen, 0, 0, 2, SKIN, INK);
  pen.restore();
}

function helmet(pen: Pen, colour: string): void {
  shape(pen, [-4.8, -9.5, -4.8, -14.5, 0.5, -19, 5.6, -14.5, 5.6, -13, -0.5, -13, -0.5, -9.5], colour, INK);
  slab(pen, 0.4, -14, 10.4, 1.8, STEEL);
}

function worker(pen: Pen, colour: string, pose: number): void {
  person(pen, colour, pose);
  slab(pen, 1.5, 0, 6, 7, '#c9a877');
  shape(pen, [-8, -13, 0.5, -19.5, 9, -13], '#e8cd77', INK);
  wield(pen, pose === Pose.strike ? 1.5 : 0.45, () => {
    slab(pen, 0, -5, 2.2, 15, WOOD, INK);
    shape(pen, [-6, -9.5, 0, -13.5, 6, -9.5, 0, -11], STEEL, INK);
  });
}

function soldier(pen: Pen, colour: string, pose: number): void {
  person(pen, colour, pose);
  helmet(pen, colour);
  wield(pen, pose === Pose.strike ? 1.55 : 0.3, () => {
    shape(pen, [-1.6, -2, -1.6, -15, 0, -18, 1.6, -15, 1.6, -2], '#f4f8fb', INK);
    slab(pen, 0, -2.5, 7, 2, '#e2b13c');
  });
  disc(pen, -3.5, -1.5, 6, STEEL, INK);
  disc(pen, -3.5, -1.5, 4.4, colour);
  disc(pen, -3.5, -1.5, 1.5, STEEL);
}

function archer(pen: Pen, colour: string, pose: number): void {
  shape(pen, [-10, -12, -7, -13, -3, 0, -6, 1], WOOD, INK);
  person(pen, colour, pose);
  shape(pen, [-5, -8, -9, -17, 0, -18, 5.5, -14, 0, -13.5, -1, -8], colour, INK);
  wield(pen, pose === Pose.strike ? -0.35 : 0.15, () => {
    shape(pen, [-2, -12, 3, -8, 5, -1, 3, 6, -2, 10, 1, 5, 2.2, -1, 1, -7], '#d9a05a', INK);
    slab(pen, -2, -1, 0.8, 21, '#fffc');
  });
}

function knight(pen: Pen, colour: string, pose: number): void {
  const hide = '#94643c';
  const stride = pose === Pose.stand ? 0 : 2;
  shadow(pen, 15);
  for (const x of [-9 - stride, -5.5 + stride, 5 - stride, 8.5 + stride])
    slab(pen, x, 6, 3, 9, '#6e4829', INK);
  shape(pen, [-11, -4, -16, -2, -16, 6, -12, 1], '#33241a', INK);
  slab(pen, 0, -1, 24, 10, hide, INK);
  shape(pen, [6, -4, 9, -14, 11, -16.5, 12, -13.5, 19, -9, 17.5, -6, 13, -7.5, 12, 0], hide, INK);
  shape(pen, [-10, -6, 6, -6, 7, 6, 2, 4, -2, 6, -6, 4, -10, 6], colour, INK);
  pen.translate(-2, -7);
  pen.scale(0.88, 0.88);
  shape(pen, [0, -18, -3, -23, -9, -21, -9, -15], colour, INK);
  trunk(pen, colour);
  helmet(pen, STEEL);
  wield(pen, pose === Pose.strike ? 1.65 : 0.75, () => {
    shape(pen, [-1.4, 7, -1.4, -19, 0, -25, 1.4, -19, 1.4, 7], '#f1dfb4', INK);
    shape(pen, [-1, -19, -8, -16, -1, -13], colour);
  });
}

/** By kind. */
export const FIGURES = [worker, soldier, archer, knight];

// Small strokes that all the generated art is made of.
import { newPen } from '../ui/dom.ts';

export type Pen = CanvasRenderingContext2D;

export const SHADOW = '#00000048';

/** A square picture `size` pixels wide, drawn around its centre at `scale` times that resolution. */
export function picture(size: number, paint: (pen: Pen) => void, scale = 1): HTMLCanvasElement {
  const pen = newPen(size * scale, size * scale);
  pen.scale(scale, scale);
  pen.translate(size / 2, size / 2);
  pen.lineJoin = 'round';
  paint(pen);
  return pen.canvas;
}

function finish(pen: Pen, fill: string | CanvasGradient, outline?: string): void {
  pen.fillStyle = fill;
  pen.fill();
  if (!outline) return;
  pen.strokeStyle = outline;
  pen.stroke();
}

export function disc(
  pen: Pen,
  x: number,
  y: number,
  radius: number,
  fill: string | CanvasGradient,
  outline?: string,
): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  finish(pen, fill, outline);
}

/** A rounded box, given by its centre. */
export function slab(
  pen: Pen,
  x: number,
  y: number,
  width: number,
  height: number,
  fill: string,
  outline?: string,
): void {
  pen.beginPath();
  pen.roundRect(x - width / 2, y - height / 2, width, height, Math.min(width, height, 20) / 4);
  finish(pen, fill, outline);
}

/** A polygon through `x, y, x, y, …`. */
export function shape(pen: Pen, points: readonly number[], fill: string, outline?: string): void {
  pen.beginPath();
  for (let index = 0; index < points.length; index += 2) pen.lineTo(points[index], points[index + 1]);
  pen.closePath();
  finish(pen, fill, outline);
}

export function polygon(sides: number, radius: (corner: number) => number, x = 0, y = 0): number[] {
  return Array.from({ length: sides }, (_, corner) => {
    const angle = ((corner + 0.5) * 2 * Math.PI) / sides;
    return [x + radius(corner) * Math.cos(angle), y + radius(corner) * Math.sin(angle)];
  }).flat();
}

export function glow(pen: Pen, radius: number, ...colours: string[]): void {
  const gradient = pen.createRadialGradient(0, 0, 0, 0, 0, radius);
  for (const [index, colour] of colours.entries())
    gradient.addColorStop(index / (colours.length - 1), colour);
  disc(pen, 0, 0, radius, gradient);
}

/** A number from 0 to 1 that depends only on the place, so that neighbouring pieces of art agree. */
export function scatter(x: number, y: number, salt = 0): number {
  let bits = Math.imul(x, 374_761_393) + Math.imul(y, 668_265_263) + Math.imul(salt, 1_442_695_041);
  bits = Math.imul(bits ^ (bits >>> 13), 1_274_126_177);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/** Like `scatter`, but smooth between whole places. */
export function noise(x: number, y: number, salt = 0): number {
  const [left, top] = [Math.floor(x), Math.floor(y)];
  const blend = (from: number, to: number, part: number): number =>
    from + (to - from) * part * part * (3 - 2 * part);
  const along = (row: number): number =>
    blend(scatter(left, row, salt), scatter(left + 1, row, salt), x - left);
  return blend(along(top), along(top + 1), y - top);
}

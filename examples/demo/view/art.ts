import { Rectangle, Texture } from 'pixi.js';
import { BUILDINGS } from '../../skirmish/index.ts';
import { newPen } from '../ui/dom.ts';
import { disc, glow, type Pen, picture, polygon, shape, slab } from './brush.ts';
import { CELL_PX } from './camera.ts';
import { FIGURE_PX, FIGURES, Pose } from './figures.ts';
import { STRUCTURES } from './structures.ts';

const COLOURS = ['#3f95ff', '#f4493f', '#ffc233', '#b569ff', '#2fd6c3', '#ff8a2b', '#ff80c0', '#e8e8e8'];
export const colourOf = (player: number): string => COLOURS[player % COLOURS.length];

/** Pictures are painted larger than they are shown, to stay sharp when zoomed in. */
export const OVERSAMPLING = 2;
const SHEET_PX = 2048;
const BAR_STEPS = 12;

const structurePx = (kind: number): number => (2 * BUILDINGS[kind].radius + 2) * CELL_PX;

export const unitIcon = (kind: number, player: number): string =>
  picture(
    FIGURE_PX - 8,
    (pen) => {
      pen.translate(0, 6);
      FIGURES[kind](pen, colourOf(player), Pose.stand);
    },
    2,
  ).toDataURL();

export const buildingIcon = (kind: number, player: number): string =>
  picture(structurePx(kind), (pen) => STRUCTURES[kind](pen, colourOf(player))).toDataURL();

function ring(pen: Pen, colour: string): void {
  pen.beginPath();
  pen.ellipse(0, 0, 14, 9, 0, 0, 2 * Math.PI);
  pen.lineWidth = 2;
  pen.strokeStyle = colour;
  pen.stroke();
}

function bar(pen: Pen, part: number, colour: string): void {
  slab(pen, 0, 0, 22, 4.5, '#0b0f13');
  slab(pen, 10 * (part - 1), 0, 20 * part, 2.8, colour);
}

/** Paints every picture on one sheet, so that the renderer draws them all in one batch. */
export function paintArt() {
  const pen = newPen(SHEET_PX, SHEET_PX);
  const sheet = Texture.from(pen.canvas, true);
  const next = { x: 0, y: 0, rowHeight: 0 };
  const add = (size: number, paint: (pen: Pen) => void): Texture => {
    const side = size * OVERSAMPLING;
    if (next.x + side > SHEET_PX) Object.assign(next, { x: 0, y: next.y + next.rowHeight, rowHeight: 0 });
    const frame = new Rectangle(next.x, next.y, side, side);
    pen.drawImage(picture(size, paint, OVERSAMPLING), frame.x, frame.y);
    next.x += side;
    next.rowHeight = Math.max(next.rowHeight, side);
    return new Texture({ source: sheet.source, frame });
  };
  const inColours = (kind: number): Texture[] =>
    COLOURS.map((colour) => add(structurePx(kind), (to) => STRUCTURES[kind](to, colour)));
  const buildings = [inColours(0), inColours(1), [add(structurePx(2), (to) => STRUCTURES[2](to, ''))]];
  const units = COLOURS.map((colour) =>
    FIGURES.map((figure) =>
      Object.values(Pose).map((pose) => add(FIGURE_PX, (to) => figure(to, colour, pose))),
    ),
  );
  const bars = (colour: (part: number) => string): ((part: number) => Texture) => {
    const steps = Array.from({ length: BAR_STEPS + 1 }, (_, step) =>
      add(24, (to) => bar(to, step / BAR_STEPS, colour(step / BAR_STEPS))),
    );
    return (part) => steps[Math.max(0, Math.min(BAR_STEPS, Math.ceil(part * BAR_STEPS)))];
  };
  const art = {
    unit: (player: number, kind: number, pose: number) => units[player % COLOURS.length][kind][pose],
    building: (player: number, kind: number) => buildings[kind][player % buildings[kind].length],
    health: bars((part) => `hsl(${part * 125} 85% 52%)`),
    progress: bars(() => '#8fd3ff'),
    friendlyRing: add(32, (to) => ring(to, '#9dffac')),
    hostileRing: add(32, (to) => ring(to, '#ff6b60')),
    allowedCell: add(36, (to) => slab(to, 0, 0, 30, 30, '#6dff8a66')),
    barredCell: add(36, (to) => slab(to, 0, 0, 30, 30, '#ff4a3d88')),
    nugget: add(12, (to) =>
      shape(
        to,
        polygon(5, () => 4.5),
        '#ffd23f',
        '#8a5d00',
      ),
    ),
    arrow: add(24, (to) =>
      shape(to, [-10, -2, -7, -0.7, 6, -0.7, 6, -2, 11, 0, 6, 2, 6, 0.7, -7, 0.7, -10, 2], '#fff6dc'),
    ),
    spark: add(24, (to) =>
      shape(
        to,
        polygon(12, (corner) => (corner % 2 ? 2.5 : 9)),
        '#fff3b0',
      ),
    ),
    blast: add(48, (to) => glow(to, 23, '#fff6c8', '#ffb02e', '#e0451caa', '#30201800')),
    scorch: add(48, (to) => disc(to, 0, 0, 16, '#1c140e88')),
  };
  sheet.source.update();
  return art;
}

export type Art = ReturnType<typeof paintArt>;

import type { GridMap } from 'lockstep-rts/spatial';
import { Container, Sprite, Texture } from 'pixi.js';
import { newPen } from '../ui/dom.ts';
import { disc, noise, type Pen, picture, polygon, SHADOW, scatter, shape } from './brush.ts';
import { type Camera, CELL_PX, clamp } from './camera.ts';

const PIECE_CELLS = 16;
/** Each piece is 1 MB. Past this many, those out of sight are dropped. */
const KEPT_PIECES = 96;
const GROUND_DOTS_PER_CELL = 4;
const STAMP_PX = 64;
const VARIANTS = [0, 1, 2, 3, 4, 5];

const isWooded = (x: number, y: number): boolean => noise(x / 17, y / 17, 7) > 0.42;

/** The colour of the ground at a place: grass in drifts, worn to earth in patches. */
export function groundColour(x: number, y: number): [number, number, number] {
  const light = 0.82 + 0.24 * noise(x / 5, y / 5, 1) + 0.09 * noise(x * 1.3, y * 1.3, 2);
  const worn = clamp((noise(x / 9, y / 9, 3) + 0.16 * noise(x * 0.9, y * 0.9, 4) - 0.7) * 7, 0, 1);
  return [(88 + 58 * worn) * light, (126 - 2 * worn) * light, (68 + 18 * worn) * light];
}

export const obstacleColour = (x: number, y: number): [number, number, number] =>
  isWooded(x, y) ? [30, 70, 44] : [96, 101, 108];

function paintTree(pen: Pen, variant: number): void {
  const hue = 122 + variant * 6;
  disc(pen, 5, 7, 20, SHADOW);
  for (const [layer, radius] of [21, 15.5, 9].entries()) {
    const points = polygon(
      16,
      (corner) => radius * (corner % 2 ? 0.78 : 0.92 + scatter(corner, variant, layer) / 5),
      -layer * 1.5,
      -layer * 2,
    );
    shape(pen, points, `hsl(${hue - layer * 9} 40% ${19 + layer * 7 + (variant % 3)}%)`, '#0c241655');
  }
}

function paintRock(pen: Pen, variant: number): void {
  const outline = (radius: number, x: number, y: number): number[] =>
    polygon(7, (corner) => radius * (0.8 + scatter(corner, variant) / 3), x, y);
  shape(pen, outline(22, 5, 6), SHADOW);
  shape(pen, outline(22, 0, 0), '#555b65', '#2b3038');
  shape(pen, outline(16, -2, -4), `hsl(215 7% ${46 + variant * 1.5}%)`);
  shape(pen, outline(8, -5, -7), '#ffffff1c');
}

/** The ground, painted a piece at a time as it comes into view, so that a huge map costs no more. */
export class Terrain {
  readonly root = new Container();
  private readonly pieces = new Map<string, Sprite>();
  private readonly trees = VARIANTS.map((variant) => picture(STAMP_PX, (pen) => paintTree(pen, variant)));
  private readonly rocks = VARIANTS.map((variant) => picture(STAMP_PX, (pen) => paintRock(pen, variant)));

  constructor(private readonly map: GridMap) {}

  draw({ bounds }: Camera): void {
    const { pieces } = this;
    const first = (edge: number): number => Math.floor(edge / PIECE_CELLS) * PIECE_CELLS;
    for (const piece of pieces.values()) piece.visible = false;
    for (let top = first(bounds.top); top < bounds.bottom; top += PIECE_CELLS) {
      for (let left = first(bounds.left); left < bounds.right; left += PIECE_CELLS) {
        const piece = pieces.get(`${left},${top}`) ?? this.root.addChild(this.paint(left, top));
        pieces.set(`${left},${top}`, piece);
        piece.visible = true;
      }
    }
    for (const [key, piece] of pieces) {
      if (pieces.size <= KEPT_PIECES || piece.visible) continue;
      pieces.delete(key);
      piece.destroy({ texture: true, textureSource: true });
    }
  }

  private paint(left: number, top: number): Sprite {
    const { map } = this;
    const pen = newPen(PIECE_CELLS * CELL_PX, PIECE_CELLS * CELL_PX);
    pen.translate(-left * CELL_PX, -top * CELL_PX);
    // One cell of margin, since trees overhang and the ground is blurred as it is enlarged.
    const span = (PIECE_CELLS + 2) * CELL_PX;
    pen.drawImage(this.ground(left - 1, top - 1), (left - 1) * CELL_PX, (top - 1) * CELL_PX, span, span);
    for (const isRaised of [false, true]) {
      for (let y = top - 1; y <= top + PIECE_CELLS; y++) {
        for (let x = left - 1; x <= left + PIECE_CELLS; x++) {
          if (map.isOpen(x, y) !== isRaised) this.decorate(pen, x, y, isRaised);
        }
      }
    }
    // Beyond the map, the wilderness goes on in shadow.
    pen.beginPath();
    pen.rect(left * CELL_PX, top * CELL_PX, span, span);
    pen.rect(0, 0, map.width * CELL_PX, map.height * CELL_PX);
    pen.fillStyle = '#000000a5';
    pen.fill('evenodd');
    return new Sprite({ texture: Texture.from(pen.canvas, true), x: left * CELL_PX, y: top * CELL_PX });
  }

  private ground(left: number, top: number): HTMLCanvasElement {
    const side = (PIECE_CELLS + 2) * GROUND_DOTS_PER_CELL;
    const image = new ImageData(side, side);
    for (let dot = 0; dot < side * side; dot++) {
      const x = left + (dot % side) / GROUND_DOTS_PER_CELL;
      const y = top + Math.floor(dot / side) / GROUND_DOTS_PER_CELL;
      const light = this.map.isOpen(Math.floor(x), Math.floor(y)) ? 1 : 0.55;
      const [red, green, blue] = groundColour(x, y);
      image.data.set([red * light, green * light, blue * light, 255], dot * 4);
    }
    const pen = newPen(side, side);
    pen.putImageData(image, 0, 0);
    return pen.canvas;
  }

  private decorate(pen: Pen, x: number, y: number, isRaised: boolean): void {
    const [atX, atY] = [(x + scatter(x, y, 1)) * CELL_PX, (y + scatter(x, y, 2)) * CELL_PX];
    const luck = scatter(x, y, 3);
    if (isRaised) {
      const stamp = (isWooded(x, y) ? this.trees : this.rocks)[Math.floor(luck * VARIANTS.length)];
      const size = STAMP_PX * (0.8 + 0.45 * scatter(x, y, 4));
      const nudged = (cell: number, at: number): number => ((cell + 0.5) * CELL_PX + at - size) / 2;
      pen.drawImage(stamp, nudged(x, atX), nudged(y, atY), size, size);
    } else if (luck < 0.3) {
      const blades = [-4, 0, -5, -5, -1.5, -1, 0, -7, 1.5, -1, 5, -5, 4, 0];
      shape(
        pen,
        blades.map((offset, index) => offset + (index % 2 ? atY : atX)),
        luck < 0.2 ? '#24451e38' : '#c5e08a30',
      );
    } else if (luck < 0.33) {
      disc(pen, atX + 1, atY + 1, 2.5, SHADOW);
      disc(pen, atX, atY, 2.2, '#9aa08e');
    }
  }
}

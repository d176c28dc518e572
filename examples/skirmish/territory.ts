import { cellOf, middleOf, NOBODY } from './catalog.ts';
import type { State } from './state.ts';

/** Squares of 8 cells, which is more than `ALERT`. */
const SQUARE_BITS = 3;
const EMPTY = 0;
const CONTESTED = 255;

/** Whose units and buildings are in each square of the map. It spares a marching army the search for enemies. */
export class Territory {
  private readonly across: number;
  private readonly holders: Uint8Array;

  constructor(width: number, height: number) {
    // With a border of empty squares.
    this.across = (width >> SQUARE_BITS) + 3;
    this.holders = new Uint8Array(this.across * ((height >> SQUARE_BITS) + 3));
  }

  update({ units, buildings }: State): void {
    this.holders.fill(EMPTY);
    const { x, y, owner } = units.columns;
    for (let row = 0, size = units.size; row < size; row++) this.claim(x[row], y[row], owner[row]);
    const built = buildings.columns;
    for (let row = 0; row < buildings.size; row++) {
      if (built.owner[row] !== NOBODY)
        this.claim(middleOf(built.x[row]), middleOf(built.y[row]), built.owner[row]);
    }
  }

  hasStrangersNear(x: number, y: number, player: number): boolean {
    const { holders, across } = this;
    const middle = this.squareAt(x, y);
    for (let line = middle - across; line <= middle + across; line += across) {
      for (let square = line - 1; square <= line + 1; square++) {
        if (holders[square] !== EMPTY && holders[square] !== player + 1) return true;
      }
    }
    return false;
  }

  private claim(x: number, y: number, player: number): void {
    const { holders } = this;
    const square = this.squareAt(x, y);
    if (holders[square] !== player + 1) holders[square] = holders[square] === EMPTY ? player + 1 : CONTESTED;
  }

  private squareAt(x: number, y: number): number {
    return ((cellOf(y) >> SQUARE_BITS) + 1) * this.across + (cellOf(x) >> SQUARE_BITS) + 1;
  }
}

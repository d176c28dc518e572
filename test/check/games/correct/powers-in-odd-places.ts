// Every power here is exact, and the operands' side effects happen once and in order.
import { defineGame } from 'lockstep-rts';

class Area {
  #side = 3;
  static UNIT = 2 ** -4;
  square() {
    this.#side **= 2;
    return this.#side;
  }
}
const BOLD = /\*\*(.*)\*\*/;

export const invariant = ({ next, cells }, { turn }) => turn === 0 || (next === 1 && `${cells}` === '9,5');

export default defineGame({
  name: 'powers-in-odd-places',
  version: '1',
  commands: {},
  init: () => ({ sum: 0, big: 0n, next: 0, cells: [], title: BOLD.exec('**war**')[1] }),
  step(state, { turn }) {
    state.next = 0;
    state.cells = [3, 5];
    state.cells[state.next++] **= 2;
    state.big = 7n;
    state.big **= BigInt(turn % 40);
    state.sum += (-1) ** turn + 256 ** (turn % 4) + 2 ** (3 ** (turn % 3)) + 0 ** turn + 1 ** (turn / 7);
    state.sum += new Area().square() * Area.UNIT + (turn / 3) ** 2;
  },
});

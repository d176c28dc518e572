import { element, penOf } from '../ui/dom.ts';

const [WIDTH, HEIGHT] = [240, 26];
const SAMPLES = 60;

/** A figure with its recent past: one line for each colour, on a scale that never shrinks below `floor`. */
export class Graph {
  readonly root: HTMLElement;
  private readonly figure = element('b', '');
  private readonly pen: CanvasRenderingContext2D;
  private readonly samples: (readonly number[])[] = [];

  constructor(
    label: string,
    private readonly floor: number,
    private readonly colours: readonly string[],
  ) {
    const canvas = Object.assign(element('canvas', ''), { width: WIDTH * 2, height: HEIGHT * 2 });
    this.pen = penOf(canvas);
    this.pen.scale(2, 2);
    this.root = element('div', 'graph', element('span', '', label), this.figure, canvas);
  }

  add(values: readonly number[], text: string): void {
    const { pen, samples } = this;
    this.figure.textContent = text;
    if (samples.push(values) > SAMPLES) samples.shift();
    const top = Math.max(this.floor, ...samples.flat());
    const xOf = (index: number): number => (WIDTH * (SAMPLES - samples.length + index)) / (SAMPLES - 1);
    pen.clearRect(0, 0, WIDTH, HEIGHT);
    for (const [line, colour] of this.colours.entries()) {
      pen.beginPath();
      for (const [index, sample] of samples.entries())
        pen.lineTo(xOf(index), HEIGHT - 1 - ((HEIGHT - 3) * sample[line]) / top);
      pen.strokeStyle = colour;
      pen.stroke();
      pen.lineTo(WIDTH, HEIGHT);
      pen.lineTo(xOf(0), HEIGHT);
      pen.fillStyle = `${colour}30`;
      pen.fill();
    }
  }
}

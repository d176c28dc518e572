import { Presets, SingleBar } from 'cli-progress';

/** A bar on stderr, drawn only on a terminal. */
export function turnBar(turns: number): SingleBar {
  const format = '{bar} turn {value} of {total}';
  const bar = new SingleBar({ format, clearOnComplete: true }, Presets.shades_classic);
  bar.start(turns, 0);
  return bar;
}

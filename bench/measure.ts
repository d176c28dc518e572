/** One line of the table: our figure beside a peer's or a floor, from the same run. */
export interface Row {
  what: string;
  unit: string;
  ours: number;
  /** The peer or floor, by name, and its figure. */
  against?: string;
  theirs?: number;
  /** The goal in words, and whether this run met it. */
  target?: string;
  met?: boolean;
  /** Shown in the chart. */
  charted?: boolean;
}

/** The default export of each `bench/*.bench.ts`. */
export type Bench = () => Row[] | Promise<Row[]>;

export function quantile(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))];
}

/** The median milliseconds a call of each job. Jobs take turns, so that noise falls on all alike. */
export function race(jobs: readonly (() => unknown)[], { rounds = 31, calls = 1 } = {}): number[] {
  const times = jobs.map((): number[] => []);
  for (let round = -Math.ceil(rounds / 4); round < rounds; round++) {
    jobs.forEach((job, index) => {
      const start = performance.now();
      for (let call = 0; call < calls; call++) job();
      if (round >= 0) times[index].push((performance.now() - start) / calls);
    });
  }
  return times.map((samples) => quantile(samples, 0.5));
}

/** Bytes held on the heap and in array buffers, after a full collection. */
export function heldBytes(): number {
  globalThis.gc?.();
  globalThis.gc?.();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** A file of the outside data set: command traces, maps and latency traces. */
export function dataFile(path: string): string {
  return `${process.env.LOCKSTEP_DATA ?? '../shared/data'}/${path}`;
}

// Engines sort by different algorithms. They agree on the result only if the comparator describes one order.
import { show } from '../../sim/state/walk.ts';

/** Every pair is compared in a list of up to this many items. A longer one has about n log n pairs compared. */
const MAX_ALL_PAIRS = 24;

type Comparator = (a: unknown, b: unknown) => unknown;

/**
 * Says what is wrong with a comparator, given a list that it has just sorted. In a true order the sorted
 * items fall into runs of ties, and any two items compare as their runs do.
 */
export function flawOfComparator(sorted: ArrayLike<unknown>, compare: Comparator): string | undefined {
  // A sort puts undefined last, and never shows it to the comparator.
  const items = Array.from(sorted).filter((item) => item !== undefined);
  let flaw: string | undefined;

  function signOf(a: unknown, b: unknown): number {
    const result = compare(a, b);
    if (typeof result === 'boolean') flaw ??= `returns ${result}, not a number`;
    return Math.sign(Number(result)) || 0;
  }

  /** No engine can show in which order it left two equal values, so those count as a tie. */
  function orderOf(first: number, second: number): number {
    const [a, b] = [items[first], items[second]];
    if (Object.is(a, b)) return 0;
    const [forth, back] = [signOf(a, b), signOf(b, a)];
    if (forth !== -back)
      flaw ??= `contradicts itself: its sign is ${forth} for (${show(a)}, ${show(b)}), and ${back} with the two swapped`;
    return forth;
  }

  const runs = [0];
  const runStarts = [0];
  function expectOrder(first: number, second: number, order = orderOf(first, second)): void {
    if (order === Math.sign(runs[first] - runs[second])) return;
    flaw ??= `contradicts itself: items ${first} and ${second} of the sorted list compare otherwise than the order of their neighbours says`;
  }

  for (let at = 1; at < items.length && !flaw; at++) {
    const order = orderOf(at - 1, at);
    runs.push(order === 0 ? runs[at - 1] : runStarts.push(at) - 1);
    expectOrder(at - 1, at, order);
    for (let back = 2; back <= at; back = items.length <= MAX_ALL_PAIRS ? back + 1 : back * 2)
      expectOrder(at - back, at);
    if (items.length > MAX_ALL_PAIRS) expectOrder(runStarts[runs[at]], at);
  }
  return flaw;
}

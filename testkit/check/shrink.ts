import type { Order } from '../../sim/commands/field.ts';
import type { Fault } from './fault.ts';
import type { Act, Scenario, Subject } from './scenario.ts';

const MAX_SHRINK_MS = 10_000;

export interface Finding {
  readonly scenario: Scenario;
  readonly fault: Fault;
  /** It took the check's other matches, or another program, to show the fault, so the match is not shrunk. */
  readonly needsWholeCheck?: boolean;
}

/** Half of `size`, a quarter, … 1, after `size` itself. */
function* halves(size: number): Generator<number> {
  for (let part = size; part !== 0; part = Math.trunc(part / 2)) yield part;
}

function* shorterLists<Item>(items: readonly Item[]): Generator<Item[]> {
  for (const length of halves(items.length)) {
    for (let start = 0; start < items.length; start += length) yield items.toSpliced(start, length);
  }
}

function* simplerValues(value: unknown): Generator<unknown> {
  if (value === true) yield false;
  else if (typeof value === 'number') for (const part of halves(value)) yield value - part;
  else if (typeof value === 'string') for (const units of shorterLists(value.split(''))) yield units.join('');
  else if (Array.isArray(value)) {
    yield* shorterLists(value);
    for (const [index, item] of value.entries())
      for (const each of simplerValues(item)) yield value.with(index, each);
  }
}

function* simplerOrders({ codec }: Subject, order: Order): Generator<Order> {
  for (const [name, value] of Object.entries(order)) {
    for (const simpler of name === 'type' ? [] : simplerValues(value)) {
      const candidate = { ...order, [name]: simpler };
      try {
        codec.encode(candidate);
      } catch {
        continue;
      }
      yield candidate;
    }
  }
}

/** Nobody returns without having left. */
const isPossible = (acts: readonly Act[]) =>
  acts.every(
    (act) => act.does !== 'joins' || acts.some(({ does, turn }) => does === 'leaves' && turn < act.turn),
  );

function* simplerScenarios(subject: Subject, scenario: Scenario): Generator<Scenario> {
  const { acts, turns, joinTurn } = scenario;
  for (const fewer of shorterLists(acts)) yield { ...scenario, acts: fewer };
  // Takes idle turns out before each act, and before the end.
  for (let index = 0; index <= acts.length; index++) {
    const from = acts[index - 1]?.turn ?? Math.min(1, acts.length);
    for (const idle of halves((acts[index]?.turn ?? turns) - from)) {
      const earlier = (turn: number) => (turn > from ? Math.max(from, turn - idle) : turn);
      const moved = acts.map((act) => ({ ...act, turn: earlier(act.turn) }));
      yield { ...scenario, turns: earlier(turns), joinTurn: earlier(joinTurn), acts: moved };
    }
  }
  for (const [index, act] of acts.entries()) {
    if (typeof act.does === 'string') continue;
    for (const does of simplerOrders(subject, act.does))
      yield { ...scenario, acts: acts.with(index, { ...act, does }) };
  }
}

/**
 * The simplest match with the same kind of fault that can be found in a few seconds. It works on the
 * recorded acts, and not through fast-check's generators, so that a bot's commands shrink too.
 */
export async function shrink(
  subject: Subject,
  first: Finding,
  examine: (scenario: Scenario) => Promise<Finding | undefined>,
): Promise<Finding> {
  const deadlineMs = performance.now() + MAX_SHRINK_MS;
  async function improve({ scenario, fault }: Finding): Promise<Finding | undefined> {
    for (const simpler of simplerScenarios(subject, scenario)) {
      if (performance.now() > deadlineMs) break;
      const found = isPossible(simpler.acts) ? await examine(simpler) : undefined;
      if (found?.fault.kind === fault.kind) return found;
    }
    return undefined;
  }
  let best = first;
  for (let better = await improve(best); better; better = await improve(best)) best = better;
  return best;
}

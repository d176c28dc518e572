import { messageOf } from '../../sim/errors.ts';
import { World } from '../../sim/world.ts';
import { type Fault, type FaultKind, placeOf } from './fault.ts';
import type { Reference } from './reference.ts';
import { actsByTurn, inputOf, type Subject, specOf } from './scenario.ts';

const KEEP_NOTHING_OUTSIDE =
  'The rules read something outside the state that changes, such as a variable of a module. Move it into the state.';
const CACHE_MUST_NOT_MATTER = 'A cache may be dropped at any turn. Keep what changes a result in the state.';
const SNAPSHOT_MISSES_IT =
  'The rules rely on something that a snapshot does not hold, such as a WeakMap or the identity of a constant object.';

/** A second playing of a match, treated in a way that must make no difference. */
interface Twin {
  readonly kind: FaultKind;
  readonly how: string;
  readonly advice: string;
  readonly isCostly?: boolean;
  /** Makes the world, and says what to do to it before each turn. */
  start(): { world: World; disturb?(): void };
}

function twinsOf(subject: Subject, { scenario, snapshots }: Reference): Twin[] {
  const { game } = subject;
  const spec = specOf(subject, scenario);
  const script = actsByTurn(scenario);
  const joinTurn = Math.min(scenario.joinTurn, scenario.turns);

  const again = () => ({ world: new World(game, spec) });
  function interleaved() {
    const world = new World(game, spec);
    let other: World | undefined;
    const disturb = () => {
      try {
        other ??= new World(game, { ...spec, seed: scenario.seed + 1 });
        other.step(inputOf(subject, script[world.turn + 1]));
      } catch {
        // With its other seed, that match may end sooner, or find these commands senseless.
      }
    };
    return { world, disturb };
  }
  function forgetful() {
    const world = new World(game, spec);
    return { world, disturb: () => world.dropCache() };
  }
  function restored() {
    const world = new World(game, spec, snapshots[0].bytes);
    return { world, disturb: () => world.restore(snapshots[world.turn].bytes) };
  }
  const joined = () => ({ world: new World(game, spec, snapshots[joinTurn].bytes) });

  const outside = { kind: 'module-state', advice: KEEP_NOTHING_OUTSIDE } as const;
  const cache = { kind: 'cache', advice: CACHE_MUST_NOT_MATTER } as const;
  const restore = { kind: 'restore', advice: SNAPSHOT_MISSES_IT } as const;
  // In this order, the first that fails names the cause: restoring also drops the cache, for one.
  return [
    { ...outside, how: 'when the match is played again in the same process', start: again },
    { ...outside, how: 'when another match runs between its turns', start: interleaved },
    ...(game.cache
      ? [{ ...cache, how: 'when the cache is dropped every turn', start: forgetful, isCostly: true }]
      : []),
    { ...restore, how: 'when the state is restored from a snapshot every turn', start: restored },
    { ...(game.cache ? cache : restore), how: `for a peer that joins after turn ${joinTurn}`, start: joined },
  ];
}

function compare(subject: Subject, { scenario, snapshots }: Reference, twin: Twin): Fault | undefined {
  const { kind, how, advice } = twin;
  const script = actsByTurn(scenario);
  let turn = 0;
  try {
    const { world, disturb } = twin.start();
    for (turn = world.turn; ; ) {
      world.updateHash();
      if (world.hash !== snapshots[turn].hash) {
        const [{ path, ours, theirs }] = world.diff(snapshots[turn].bytes, world.bytes);
        const what = `${path || 'the state'} is ${ours}, but ${theirs} ${how}`;
        return { kind, turn, what, advice, path, values: [ours, theirs] };
      }
      if (turn === scenario.turns) return undefined;
      disturb?.();
      world.step(inputOf(subject, script[++turn]));
    }
  } catch (thrown) {
    const cause = (thrown as Error).cause ?? thrown;
    return {
      kind,
      turn,
      what: `the rules fail only ${how}: ${messageOf(cause).split('\n')[0]}`,
      advice,
      at: placeOf(cause),
    };
  }
}

export function compareTwins(subject: Subject, reference: Reference): Fault | undefined {
  function firstFault(twins: readonly Twin[]): Fault | undefined {
    for (const twin of twins) {
      const fault = compare(subject, reference, twin);
      if (fault) return fault;
    }
    return undefined;
  }
  const twins = twinsOf(subject, reference);
  if (reference.scenario.thorough) return firstFault(twins);
  // Rebuilding a cache is most of the cost of a check. Restoring drops it as well, so most matches need
  // the twin that only drops it just to name the cause.
  const fault = firstFault(twins.filter(({ isCostly }) => !isCostly));
  return fault && (firstFault(twins) ?? fault);
}

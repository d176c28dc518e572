import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Game } from '../../sim/game.ts';
import { StateAudit } from '../../sim/state/audit.ts';
import { World } from '../../sim/world.ts';
import { type Fault, faultOfError, placeOf, type Sighting } from './fault.ts';
import type { Cast } from './generate.ts';
import { guarded, Witness } from './guards.ts';
import { type Act, actsByTurn, inputOf, type Scenario, type Subject, specOf } from './scenario.ts';
import { rememberSetup } from './setup-watch.ts';

const AUDIT_EVERY_TURNS = 32;

/** The first playing of a match, which every twin is compared with. */
export interface Reference {
  /** As far as it was played. */
  readonly scenario: Scenario;
  /** Indexed by turn. */
  readonly snapshots: readonly { readonly hash: string; readonly bytes: Uint8Array }[];
  readonly fault: Fault | undefined;
}

function brokenInvariant({ invariant }: Subject, { state, turn, setup }: World): Sighting | undefined {
  try {
    if (invariant?.(state, { turn, setup }) !== false) return undefined;
    return { kind: 'invariant', what: 'the invariant returned false' };
  } catch (thrown) {
    return {
      kind: 'invariant',
      what: `the invariant threw: ${messageOf(thrown).split('\n')[0]}`,
      at: placeOf(thrown),
    };
  }
}

function refuseWrites(world: World, before: Uint8Array): void {
  const { hash } = world;
  world.updateHash();
  if (world.hash === hash) return;
  const [{ path }] = world.diff(world.bytes, before);
  throw new LockstepError(
    'bad-argument',
    `the bot or the invariant changed ${path} after turn ${world.turn}`,
  );
}

/** Plays a match under guard. With a cast, its acts are decided on the way and recorded. */
export function playReference(subject: Subject, planned: Scenario, cast?: Cast): Reference {
  const witness = new Witness();
  const rules = guarded(subject.game, witness);
  let setupChange: (() => Sighting | undefined) | undefined;
  const game: Game = {
    ...rules,
    init(context) {
      const { random: _, ...setup } = context;
      setupChange = rememberSetup(setup);
      return rules.init(context);
    },
  };
  const spec = specOf(subject, planned);
  const script = actsByTurn(planned);
  const snapshots: Reference['snapshots'][number][] = [];
  const acts: Act[] = [];
  let world: World | undefined;
  let next: Act[] = [];

  for (let turn = 0; ; turn++) {
    const finish = (found: Sighting | undefined): Reference => ({
      scenario: { ...planned, turns: turn, acts },
      snapshots,
      fault: found && { ...found, turn },
    });
    const input = inputOf(subject, next);
    acts.push(...next);
    try {
      if (world) world.step(input);
      else world = new World(game, spec);
      world.updateHash();
      if (turn % AUDIT_EVERY_TURNS === 0 || turn === planned.turns || world.ended) {
        world.libraries.constants?.verifyAll();
        if (game.snapshots !== false) new StateAudit(world.libraries.scope).assertWhole(world.state);
      }
    } catch (thrown) {
      return finish(witness.sighting ?? faultOfError(thrown, turn));
    }
    snapshots.push({ hash: world.hash, bytes: world.bytes.slice() });
    const found = witness.sighting ?? brokenInvariant(subject, world);
    if (found || world.ended || turn === planned.turns) return finish(found ?? setupChange?.());
    next = cast ? cast(world) : script[turn + 1];
    if (planned.thorough && (cast || subject.invariant)) refuseWrites(world, snapshots[turn].bytes);
  }
}

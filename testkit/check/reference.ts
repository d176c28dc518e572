import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Game } from '../../sim/game.ts';
import { StateAudit } from '../../sim/state/audit.ts';
import { World } from '../../sim/world.ts';
import { type Fault, faultOfError, type Sighting } from './fault.ts';
import type { Cast } from './generate.ts';
import { guarded } from './guards.ts';
import { placeOf } from './places.ts';
import { copyOf, copyOfBytes, firstDifference, type Reading, readingOf, sizeOf } from './reading.ts';
import { type Act, actsByTurn, copyOfAct, inputOf, type Scenario, type Subject, specOf } from './scenario.ts';
import { rememberSetup } from './setup-watch.ts';
import { Witness } from './witness.ts';

const AUDIT_EVERY_TURNS = 32;
/** Readings are kept only to name the field that differs. Those past this are played again when needed. */
const MAX_KEPT_BYTES = 4 * 1024 * 1024;

/** The first playing of a match, which every other is compared with. */
export interface Reference {
  /** As far as it was played. */
  readonly scenario: Scenario;
  /** Of the readings, indexed by turn. */
  readonly hashes: readonly string[];
  /** Those of the first turns. */
  readonly readings: readonly Reading[];
  /** What a late joiner starts from. */
  readonly joinSnapshot: Uint8Array | undefined;
  readonly witness: Pick<Witness, 'clockReading' | 'sort'>;
  readonly fault: Fault | undefined;
}

async function brokenInvariant({ invariant }: Subject, world: World): Promise<Sighting | undefined> {
  const { state, turn, setup } = world;
  try {
    if ((await invariant?.(state, { turn, setup })) !== false) return undefined;
    return { kind: 'invariant', what: 'the invariant returned false' };
  } catch (thrown) {
    return {
      kind: 'invariant',
      what: `the invariant threw: ${messageOf(thrown).split('\n')[0]}`,
      at: placeOf(thrown),
    };
  }
}

/** Reads the world a second time, and says what has changed since the first. */
function changeSince(before: Reading, world: World, lastTurn: number): string | undefined {
  const now = readingOf(world, lastTurn);
  return now.hash === before.hash ? undefined : firstDifference(world, now, before)?.path || 'the state';
}

function unsteadyReading(before: Reading, world: World, lastTurn: number): Sighting | undefined {
  const { digest, codecs } = world.game;
  const path = digest || codecs ? changeSince(before, world, lastTurn) : undefined;
  if (path === undefined) return undefined;
  return {
    kind: digest ? 'digest' : 'codec',
    what: `${path} differs when the same turn is hashed twice`,
    advice: "A digest and a codec's save must only read the state, and give the same for the same state.",
    path,
  };
}

function audit(world: World): void {
  world.libraries.constants?.verifyAll();
  if (world.game.snapshots !== false)
    world.besideRules(() => new StateAudit(world.libraries.scope).assertWhole(world.state));
}

/** A match may end before its late joiner is due, who then joins after half the time, or a quarter, and so on. */
const isJoinTurn = (turn: number, { joinTurn }: Scenario): boolean =>
  turn <= joinTurn && turn === joinTurn >> (Math.clz32(turn) - Math.clz32(joinTurn));

/** Plays a match, under guard unless told otherwise. With a cast, its acts are decided on the way and recorded. */
export async function playReference(
  subject: Subject,
  planned: Scenario,
  cast?: Cast,
  { isGuarded = true } = {},
): Promise<Reference> {
  const witness = new Witness(subject.allow);
  const rules = isGuarded ? guarded(subject, witness) : subject.game;
  let setupChange: (() => Sighting | undefined) | undefined;
  const game: Game = {
    ...rules,
    init(context) {
      // What `prepare` returned is a constant, and is watched as one.
      const { random: _, prepared: __, ...setup } = context as typeof context & { prepared?: unknown };
      setupChange = rememberSetup(setup);
      return rules.init(context);
    },
  };
  const spec = specOf(subject, planned);
  const script = actsByTurn(planned);
  const hashes: string[] = [];
  const readings: Reading[] = [];
  const acts: Act[] = [];
  let keptBytes = 0;
  /** A thorough match reads each turn twice, and holds the first reading here. */
  let spare: Reading | undefined;
  let joinTurn = 0;
  let joinSnapshot: Uint8Array | undefined;
  let world: World | undefined;
  let turn = 0;

  const isOver = ({ ended }: World) => turn === planned.turns || ended !== undefined;
  const isAudited = (world: World) => turn % AUDIT_EVERY_TURNS === 0 || isOver(world);

  async function play(): Promise<Sighting | undefined> {
    for (let next: Act[] = []; ; turn++) {
      const input = inputOf(subject, next);
      acts.push(...next);
      let reading: Reading;
      let found: Sighting | undefined;
      try {
        if (world) world.step(input);
        else world = new World(game, spec);
        reading = readingOf(world, planned.turns);
        keptBytes += sizeOf(reading);
        if (keptBytes <= MAX_KEPT_BYTES) reading = copyOf(reading);
        else if (planned.thorough) reading = spare = copyOf(reading, spare);
        if (turn === 0 || (isJoinTurn(turn, planned) && !isOver(world)))
          [joinTurn, joinSnapshot] = [turn, copyOfBytes(world.snapshot(), joinSnapshot)];
        if (isAudited(world)) audit(world);
        if (planned.thorough) found = unsteadyReading(reading, world, planned.turns);
      } catch (thrown) {
        return witness.sighting ?? faultOfError(thrown, turn);
      }
      hashes.push(reading.hash);
      if (keptBytes <= MAX_KEPT_BYTES) readings.push(reading);
      found = witness.sighting ?? found;
      if (subject.invariant) found ??= await brokenInvariant(subject, world);
      if (isAudited(world)) found ??= setupChange?.();
      if (found || isOver(world)) return found;
      next = cast ? cast(world).map((act) => copyOfAct(subject, act)) : script[turn + 1];
      const path =
        planned.thorough && (cast || subject.invariant) && changeSince(reading, world, planned.turns);
      if (path)
        throw new LockstepError(
          'bad-argument',
          `the bot or the invariant changed ${path} after turn ${turn}`,
        );
    }
  }

  let found: Sighting | undefined;
  try {
    found = await play();
  } finally {
    const disposal = disposeOf(world);
    found ??= disposal;
  }
  const fault = found && { ...found, turn };
  return {
    scenario: { ...planned, turns: turn, joinTurn, acts },
    hashes,
    readings,
    joinSnapshot,
    witness,
    fault,
  };
}

/** Disposes of a world, and says so if a codec fails to. */
export function disposeOf(world: World | undefined): Sighting | undefined {
  try {
    world?.dispose();
    return undefined;
  } catch (thrown) {
    return faultOfError(thrown, world?.turn ?? 0);
  }
}

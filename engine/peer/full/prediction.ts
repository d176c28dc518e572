import { sameBytes } from '../../../sim/bytes.ts';
import type { Command } from '../../../sim/commands/field.ts';
import { World } from '../../../sim/world.ts';
import type { PendingCommand, TurnSource } from '../../lockstep/turn-source.ts';
import type { Playhead } from '../../playback/playhead.ts';
import { validateCommand } from '../../playback/validate-command.ts';
import type { Entry, Turn } from '../../protocol/log.ts';

export type Fallback = 'depth' | 'time' | 'error';

/** A pending command that the predicted world has run, and what a referee is expected to seal for it. */
interface Assumed extends PendingCommand {
  readonly sealed: Uint8Array | string;
}

/** One slow replay may be a pause of the machine's. This many in a row lower the depth. */
const SLOW_REPLAYS = 2;
/** A lowered depth rises by one turn in this many, to find out whether the rules have become cheaper. */
const RECOVERY_TURNS = 10;

const copyList = (value: unknown): unknown => (Array.isArray(value) ? value.map(copyList) : value);

const reachesRules = ({ kind }: Entry): boolean =>
  kind === 'command' || kind === 'arrival' || kind === 'departure';

/**
 * A second world, kept ahead of the confirmed one by this player's pending commands. It rewinds only when
 * a sealed turn or a pending command is not what it assumed; otherwise a turn costs it one step.
 */
export class Predictor {
  fallback: Fallback | undefined;
  private world: World | undefined;
  private assumed: Assumed[] = [];
  private readonly decoded = new WeakMap<Uint8Array, Command>();
  private isStale = true;
  private affordableTurns = Number.POSITIVE_INFINITY;
  private slowReplays = 0;
  /**
   * Set when an update ran out of time. It is shown until the next confirmed turn, so that each read does not
   * spend the budget again.
   */
  private held: World | undefined;

  constructor(
    private readonly playhead: Playhead,
    private readonly source: TurnSource,
    private readonly limits: { readonly maxTurns: number; readonly budgetMs: number },
  ) {}

  /** Follows the confirmed world, until the returned function is called. */
  follow(): () => void {
    const { events } = this.playhead;
    const stops = [
      events.on('ran', ({ turn, entries }) => this.confirm(turn, entries)),
      events.on('reset', () => {
        this.isStale = true;
        this.held = undefined;
        this.world?.dropCache();
      }),
    ];
    return () => {
      for (const stop of stops) stop();
      this.world?.dispose();
      this.world = this.held = undefined;
    };
  }

  /** Brings the prediction up to date, and returns the world to show, which may be the confirmed one. */
  update(): World {
    if (this.held) return this.held;
    const confirmed = this.playhead.world;
    const { maxTurns } = this.limits;
    const wanted = confirmed.ended ? 0 : this.source.commandTurn - confirmed.turn;
    const depth = Math.min(wanted, maxTurns, this.affordableTurns);
    this.fallback = depth === wanted ? undefined : depth === maxTurns ? 'depth' : 'time';
    if (depth <= 0) return confirmed;
    try {
      return this.runTo(confirmed.turn + depth);
    } catch {
      // A guess can reach a state that the match never does. If the match does, it reports the error itself.
      this.fallback = 'error';
      this.isStale = true;
      this.world?.dropCache();
      this.held = confirmed;
      return confirmed;
    }
  }

  private confirm(turn: number, entries: Turn): void {
    this.held = undefined;
    if (turn % RECOVERY_TURNS === 0) this.affordableTurns++;
    if (this.isStale) return;
    const expected = this.assumed.filter((each) => each.turn === turn && typeof each.sealed !== 'string');
    const actual = entries.filter(reachesRules);
    this.assumed = this.assumed.filter((each) => each.turn > turn);
    this.isStale =
      turn > (this.world?.turn ?? 0) ||
      actual.length !== expected.length ||
      actual.some(
        (entry, at) =>
          entry.kind !== 'command' ||
          entry.player !== this.source.self ||
          !sameBytes(entry.bytes, expected[at].sealed as Uint8Array),
      );
  }

  private runTo(target: number): World {
    const { world: confirmed, codec, now } = this.playhead;
    const { pending, refereed, self } = this.source;
    this.world ??= new World(confirmed.game, confirmed.spec, confirmed.snapshot());
    const { world } = this;
    const untilMs = now() + this.limits.budgetMs;
    const rewinds = this.isStale || world.turn > target || !this.stillAssumes(pending, world.turn);
    if (rewinds) {
      world.restore(confirmed.snapshot(), { keepCache: true });
      this.assumed = [];
      this.isStale = false;
    }
    while (world.turn < target && !world.ended) {
      if (now() > untilMs) return this.giveUp(world, world.turn - confirmed.turn);
      const commands: Command[] = [];
      for (
        let next = this.assumed.length;
        next < pending.length && pending[next].turn <= world.turn + 1;
        next++
      ) {
        const { bytes, turn } = pending[next];
        const sealed = refereed ? validateCommand(world, codec, self, bytes) : bytes;
        this.assumed.push({ bytes, turn, sealed });
        const command = typeof sealed !== 'string' && this.commandOf(sealed);
        if (command) commands.push(command);
      }
      world.step({ commands, joined: [], left: [] });
    }
    if (rewinds) this.slowReplays = 0;
    return world;
  }

  private giveUp(world: World, depth: number): World {
    if (++this.slowReplays >= SLOW_REPLAYS) this.affordableTurns = Math.max(0, depth - 1);
    this.fallback = 'time';
    this.held = depth > 0 ? world : this.playhead.world;
    return this.held;
  }

  private stillAssumes(pending: readonly PendingCommand[], through: number): boolean {
    const { assumed } = this;
    return (
      assumed.every(({ bytes, turn }, at) => pending[at]?.bytes === bytes && pending[at].turn === turn) &&
      (pending.length === assumed.length || pending[assumed.length].turn > through)
    );
  }

  /** A pending command is run many times, so it is decoded once. The rules may keep it, so they get a copy. */
  private commandOf(bytes: Uint8Array): Command | undefined {
    let decoded = this.decoded.get(bytes);
    if (!decoded) {
      decoded = this.playhead.codec.decode(bytes, this.source.self);
      if (!decoded) return undefined;
      this.decoded.set(bytes, decoded);
    }
    const command = { ...decoded };
    for (const name in command) if (Array.isArray(command[name])) command[name] = copyList(command[name]);
    return command;
  }
}

import { LockstepError, messageOf } from '../../../sim/errors.ts';
import type { Game, OptionsOf, Setup } from '../../../sim/game.ts';
import type { Ending } from '../../lockstep/ending.ts';
import type { MatchStart } from '../../lockstep/turn-source.ts';
import { Playhead } from '../../playback/playhead.ts';
import { ruleOn } from '../../playback/validate-command.ts';
import type { Turn } from '../../protocol/log.ts';
import type { Verdict } from '../../protocol/messages.ts';
import { spectatorLagTurns } from '../../protocol/settings.ts';
import { SideChannel } from '../../protocol/side-channel.ts';
import type { RefereePort, RoomReferee } from '../ports.ts';
import { Budget, type CpuBudgetOptions } from './cpu-budget.ts';
import type { Audience } from './peer-service.ts';
import { Donor } from './snapshot-donor.ts';
import { ViewSender } from './view-sender.ts';

/** How a room's match ended, on the word of its referee. With `error`, the rules threw or overran. */
export interface RefereeResult<G extends Game = Game> extends Ending {
  readonly room: string;
  /** The hash of the last turn that ran in full. */
  readonly hash: string;
  /** A room's creator chooses its options, so check them before you count the result. */
  readonly setup: Setup<OptionsOf<G>>;
}

export interface GameRefereeOptions extends CpuBudgetOptions {
  readonly room: string;
  readonly seed: number | string;
  readonly viewEveryTurns: number;
  /** Must not throw. */
  report(result: RefereeResult): void;
}

/** Runs the game beside one room. */
export class GameReferee implements RoomReferee {
  readonly seed: number | string;
  private readonly budget: Budget;
  // A room calls `open` before anything else.
  private playhead!: Playhead;
  private audience!: Audience;
  private sideChannel!: SideChannel;
  private reported = false;

  constructor(
    private readonly game: Game,
    private readonly payload: GameRefereeOptions,
  ) {
    this.seed = payload.seed;
    this.budget = new Budget(payload);
  }

  open({ setup, settings, snapshot }: MatchStart, port: RefereePort): void {
    const { game, budget, payload } = this;
    if (port.thin && !game.view)
      throw new LockstepError('bad-game', `the referee's ${game.name} has no view function`);
    this.playhead = budget.spend('init', () => new Playhead(game, setup, port.now, snapshot));
    budget.earn(payload.graceMs);
    const { world } = this.playhead;
    this.sideChannel = new SideChannel(port.send);
    this.audience = port.thin
      ? new ViewSender(world, this.sideChannel, port, budget, payload.viewEveryTurns)
      : new Donor(world, this.sideChannel, port.now, spectatorLagTurns(settings, setup.turnMs));
  }

  filter(player: number, command: Uint8Array): Uint8Array | string {
    const { world, codec, ending } = this.playhead;
    if (ending) return 'the match ended first';
    const rule = (): Uint8Array | string => ruleOn(world, codec, player, command);
    return this.game.validate ? this.reportingFaults(() => this.budget.spend('validate', rule)) : rule();
  }

  run(entries: Turn, isOld = false): number {
    const { playhead, budget } = this;
    const { world } = playhead;
    // A room does not know that the rules have ended its match, and seals turns until the players leave.
    if (playhead.ending) return world.checksum;
    budget.earn();
    this.reportingFaults(() =>
      budget.spend(`turn ${world.turn + 1}`, () => {
        playhead.run(entries);
        this.audience.ran(world, entries);
      }),
    );
    const { ending } = this.playhead;
    if (ending && isOld) this.reported = true;
    if (ending) this.report(ending);
    return world.checksum;
  }

  verdict(verdict: Verdict): void {
    this.audience.verdict?.(verdict);
  }

  agreed(turn: number): void {
    this.audience.agreed?.(turn);
  }

  greeted(peer: number): void {
    this.audience.greeted(peer);
  }

  side(from: number, bytes: Uint8Array): void {
    this.sideChannel.receive(from, bytes);
  }

  tick(): number {
    return this.reportingFaults(() => this.audience.tick());
  }

  private reportingFaults<Value>(job: () => Value): Value {
    try {
      return job();
    } catch (cause) {
      const error =
        cause instanceof LockstepError
          ? cause
          : new LockstepError('room-failed', messageOf(cause), { cause });
      this.report({ reason: 'error', turn: this.playhead.world.turn, error });
      throw error;
    }
  }

  private report(ending: Ending): void {
    if (this.reported) return;
    this.reported = true;
    const { hash, setup } = this.playhead.world;
    this.payload.report({ ...ending, room: this.payload.room, hash, setup });
  }
}

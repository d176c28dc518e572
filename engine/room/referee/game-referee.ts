import { LockstepError, messageOf } from '../../../sim/errors.ts';
import type { Game, OptionsOf, Setup } from '../../../sim/game.ts';
import type { Ending } from '../../lockstep/ending.ts';
import type { MatchStart } from '../../lockstep/turn-source.ts';
import { Playhead } from '../../playback/playhead.ts';
import { validateCommand } from '../../playback/validate-command.ts';
import type { Turn } from '../../protocol/log.ts';
import type { Verdict } from '../../protocol/messages.ts';
import { spectatorLagTurns } from '../../protocol/settings.ts';
import { SideChannel } from '../../protocol/side-channel.ts';
import type { RefereePort, RoomReferee } from '../ports.ts';
import { CpuBudget, type CpuBudgetOptions } from './cpu-budget.ts';
import type { PeerService } from './peer-service.ts';
import { SnapshotDonor } from './snapshot-donor.ts';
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
  private readonly budget: CpuBudget;
  // A room calls `open` before anything else.
  private playhead!: Playhead;
  private service!: PeerService;
  private sideChannel!: SideChannel;
  private reported = false;

  constructor(
    private readonly game: Game,
    private readonly options: GameRefereeOptions,
  ) {
    this.seed = options.seed;
    this.budget = new CpuBudget(options);
  }

  open({ setup, settings, snapshot }: MatchStart, port: RefereePort): void {
    const { game, budget, options } = this;
    if (port.thin && !game.view)
      throw new LockstepError('bad-game', `the referee's ${game.name} has no view function`);
    this.playhead = budget.spend('init', () => new Playhead(game, setup, port.now, snapshot));
    budget.earn(options.graceMs);
    const { world } = this.playhead;
    this.sideChannel = new SideChannel(port.send);
    this.service = port.thin
      ? new ViewSender(world, this.sideChannel, port, budget, options.viewEveryTurns)
      : new SnapshotDonor(world, this.sideChannel, port.now, spectatorLagTurns(settings, setup.turnMs));
  }

  filter(player: number, command: Uint8Array): Uint8Array | string {
    const { world, codec, ending } = this.playhead;
    if (ending) return 'the match ended first';
    const rule = (): Uint8Array | string => validateCommand(world, codec, player, command);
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
        this.service.ran(world, entries);
      }),
    );
    const { ending } = this.playhead;
    if (ending && isOld) this.reported = true;
    if (ending) this.report(ending);
    return world.checksum;
  }

  verdict(verdict: Verdict): void {
    this.service.verdict?.(verdict);
  }

  agreed(turn: number): void {
    this.service.agreed?.(turn);
  }

  connected(peer: number): void {
    this.service.connected(peer);
  }

  side(from: number, bytes: Uint8Array): void {
    this.sideChannel.receive(from, bytes);
  }

  tick(): number {
    return this.reportingFaults(() => this.service.tick());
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
    this.options.report({ ...ending, room: this.options.room, hash, setup });
  }
}

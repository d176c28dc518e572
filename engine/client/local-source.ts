import { seatsUpTo } from '../../sim/spec.ts';
import { Outbox } from '../lockstep/outbox.ts';
import { type CommandRates, Scheduler } from '../lockstep/scheduler.ts';
import { NORMAL_SPEED } from '../lockstep/speed-rules.ts';
import { Timeline } from '../lockstep/timeline.ts';
import { TurnList } from '../lockstep/turn-list.ts';
import type {
  JoinRequest,
  LinkFigures,
  MatchStart,
  PendingCommand,
  SourceHost,
  TurnSource,
} from '../lockstep/turn-source.ts';
import { setupFrom, type Turn } from '../protocol/log.ts';
import type { ControlRequest, RoomRequest, RosterEntry } from '../protocol/messages.ts';
import { settingsFrom } from '../protocol/settings.ts';

/** When a turn is later than this, the match goes on from it instead of racing to catch up. */
const MAX_CATCH_UP_MS = 250;
/** Rates protect other players, and there are none. */
const UNLIMITED: CommandRates = {
  commandsPerSecond: Number.POSITIVE_INFINITY,
  commandBytesPerSecond: Number.POSITIVE_INFINITY,
};

/** In a new match, every seat but the player's own is vacant. */
function soloStart({ hello, payload }: JoinRequest, self: number): MatchStart {
  const seats = seatsUpTo(hello.players ?? self + 1);
  const seating = hello.saved ?? {
    seed: hello.seed ?? hello.incarnation,
    players: seats.length,
    vacant: seats.filter((seat) => seat !== self),
    playerData: seats.map((seat) => (seat === self ? hello.data : null)),
  };
  return {
    setup: setupFrom(hello, seating, payload.options),
    settings: settingsFrom(hello.settings),
    snapshot: payload.snapshot,
  };
}

/** The turn source of a match with one player and no network: each turn is sealed as it is taken. */
export class LocalSource implements TurnSource {
  readonly self: number;
  readonly members: readonly RosterEntry[];
  readonly refereed = false;
  readonly phase = 'playing';
  readonly stalls = [];
  readonly figures: LinkFigures = { rttMs: 0, delayMs: 0, bytesUp: 0, bytesDown: 0 };
  pausedBy: number | undefined;
  speed = NORMAL_SPEED;
  private readonly timeline: Timeline;
  private readonly outbox = new Outbox(() => {});
  private readonly checksums = new TurnList<number>();
  private readonly matchStart: MatchStart;
  private readonly scheduler: Scheduler;
  private opened = false;

  constructor(
    join: JoinRequest,
    private readonly host: SourceHost,
    private readonly now: () => number,
  ) {
    const { seat = 0, name, data, engine, turnMs, saved } = join.hello;
    this.self = seat;
    this.members = [{ id: seat, name, data, engine, connected: true, ready: true }];
    this.timeline = new Timeline(turnMs);
    this.matchStart = soloStart(join, seat);
    const present = seatsUpTo(this.matchStart.setup.players).map((each) =>
      (saved?.present ?? [seat]).includes(each),
    );
    this.scheduler = new Scheduler(present, saved?.turn ?? 0, turnMs, UNLIMITED);
    for (const each of this.scheduler.seats) {
      if (each.player === seat) this.scheduler.enter(each);
      else this.scheduler.dismiss(each, 'unclaimed');
    }
  }

  /** Budgets protect other players, and there are none. */
  get budgetsMs(): readonly number[] {
    return this.scheduler.seats.map(() => Number.POSITIVE_INFINITY);
  }

  get commandTurn(): number {
    return this.checksums.last + 1;
  }

  get pending(): readonly PendingCommand[] {
    return this.outbox.pending(this.commandTurn, this.commandTurn);
  }

  send(command: Uint8Array): void {
    this.outbox.add(command);
  }

  request(request: ControlRequest | RoomRequest<'chat'>): void {
    if (request.kind === 'chat') return;
    const player = this.self;
    if (request.kind === 'speed') {
      if (request.percent === this.timeline.percent) return;
      this.speed = { percent: request.percent, setBy: player };
      this.timeline.changeSpeed(this.commandTurn, this.now(), request.percent);
    } else {
      if ((request.kind === 'pause') === (this.pausedBy !== undefined)) return;
      this.pausedBy = request.kind === 'pause' ? player : undefined;
      this.restartClock();
    }
    if (request.kind !== 'resume') this.scheduler.note({ ...request, player });
  }

  dueAt(turn: number): number {
    return this.pausedBy === undefined ? this.timeline.dueAt(turn) : Number.POSITIVE_INFINITY;
  }

  /** A turn is sealed only as it is taken. */
  peek(): undefined {}

  take(turn: number): Turn {
    if (this.now() > this.timeline.dueAt(turn) + MAX_CATCH_UP_MS) this.timeline.anchor(turn, this.now());
    const { scheduler, outbox } = this;
    const seat = scheduler.seats[this.self];
    scheduler.rewind(seat);
    while (outbox.hasUnsent) scheduler.take(seat, { commands: outbox.stamp(turn), closes: 0 });
    const entries = scheduler.seal(turn === this.matchStart.settings.turns ? 'turns' : undefined);
    this.outbox.settle(turn, entries, this.self);
    this.outbox.release(turn);
    return entries;
  }

  loaded(turn: number): void {
    this.checksums.restart(turn);
    this.restartClock();
  }

  ran(_turn: number, checksum: number | undefined): void {
    this.checksums.push(checksum ?? 0);
  }

  agreedAt(turn: number): number | undefined {
    this.checksums.dropThrough(turn - 1);
    return this.checksums.at(turn);
  }

  tick(): number {
    if (!this.opened) {
      this.opened = true;
      this.host.start(this.matchStart, undefined);
    }
    return Number.POSITIVE_INFINITY;
  }

  sendSide(): void {}
  sitOut(): void {}
  leave(): void {}

  private restartClock(): void {
    this.timeline.anchor(this.commandTurn, this.now() + this.timeline.stepMs);
  }
}

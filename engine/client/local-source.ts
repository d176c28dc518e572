import { seatsUpTo } from '../../sim/spec.ts';
import { Outbox } from '../lockstep/outbox.ts';
import { Timeline } from '../lockstep/timeline.ts';
import { TurnList } from '../lockstep/turn-list.ts';
import type {
  JoinRequest,
  LinkFigures,
  PendingCommand,
  SourceHost,
  TurnSource,
} from '../lockstep/turn-source.ts';
import type { Entry, Turn } from '../protocol/log.ts';
import type { ClientMessage, RosterEntry } from '../protocol/messages.ts';
import { settingsFrom } from '../protocol/settings.ts';

/** After a longer freeze the match goes on from where it was, instead of racing. */
const FREEZE_MS = 250;

/** The turn source of a match with one player and no network: each turn is sealed as it is taken. */
export class LocalSource implements TurnSource {
  readonly self: number;
  readonly members: readonly RosterEntry[];
  readonly refereed = false;
  readonly phase = 'playing';
  readonly stalls = [];
  readonly figures: LinkFigures = { rttMs: 0, delayMs: 0, bytesUp: 0, bytesDown: 0 };
  pausedBy: number | undefined;
  private readonly timeline: Timeline;
  private readonly outbox = new Outbox(() => {});
  private readonly checksums = new TurnList<number>();
  private notes: Entry[] = [];
  private opened = false;

  constructor(
    private readonly join: JoinRequest,
    private readonly host: SourceHost,
    private readonly now: () => number,
  ) {
    const { seat = 0, name, data, engine, turnMs } = join.hello;
    this.self = seat;
    this.members = [{ id: seat, name, data, engine, connected: true, ready: true }];
    this.timeline = new Timeline(turnMs);
  }

  get speedPercent(): number {
    return this.timeline.percent;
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

  request(request: ClientMessage<'pause' | 'resume' | 'speed'>): void {
    const player = this.self;
    this.pausedBy = request.kind === 'speed' ? this.pausedBy : request.kind === 'pause' ? player : undefined;
    if (request.kind === 'speed') this.timeline.percent = request.percent;
    if (request.kind !== 'resume') {
      const note: Entry =
        request.kind === 'pause'
          ? { kind: 'pause', player }
          : { kind: 'speed', player, percent: request.percent };
      this.notes = [...this.notes.filter(({ kind }) => kind !== note.kind), note];
    }
    this.restartClock();
  }

  dueAt(turn: number): number {
    return this.pausedBy === undefined ? this.timeline.dueAt(turn) : Number.POSITIVE_INFINITY;
  }

  take(turn: number): Turn {
    if (this.now() > this.timeline.dueAt(turn) + FREEZE_MS) this.timeline.anchor(turn, this.now());
    const entries = this.notes;
    this.notes = [];
    while (this.outbox.hasUnsent) {
      for (const bytes of this.outbox.stamp(turn))
        entries.push({ kind: 'command', player: this.self, bytes });
    }
    if (turn === this.join.hello.settings.turns) entries.push({ kind: 'end', reason: 'turns' });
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
    if (!this.opened) this.open();
    return Number.POSITIVE_INFINITY;
  }

  sendSide(): void {}
  sitOut(): void {}
  leave(): void {}

  private restartClock(): void {
    this.timeline.anchor(this.commandTurn, this.now() + this.timeline.stepMs);
  }

  private open(): void {
    this.opened = true;
    const { self } = this;
    const {
      game,
      version,
      turnMs,
      commands,
      saved,
      players = self + 1,
      seed,
      incarnation,
      data,
      settings,
    } = this.join.hello;
    const seats = seatsUpTo(players);
    const {
      turn: _,
      present,
      ...seating
    } = saved ?? {
      turn: 0,
      present: [self],
      seed: seed ?? incarnation,
      players,
      vacant: seats.filter((seat) => seat !== self),
      playerData: seats.map((seat) => (seat === self ? data : null)),
    };
    for (const player of present)
      if (player !== self) this.notes.push({ kind: 'departure', player, reason: 'unclaimed' });
    if (!present.includes(self)) this.notes.push({ kind: 'arrival', player: self });
    const { options, snapshot } = this.join.payload;
    const setup = { game, version, turnMs, commands, ...seating, options };
    this.host.start({ setup, settings: settingsFrom(settings), snapshot }, undefined);
  }
}

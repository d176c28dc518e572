import { LockstepError } from '../../sim/errors.ts';
import { Outbox } from '../lockstep/outbox.ts';
import { TurnList } from '../lockstep/turn-list.ts';
import type {
  JoinRequest,
  LinkFigures,
  PendingCommand,
  SourceHost,
  StallCause,
  TurnSource,
} from '../lockstep/turn-source.ts';
import type { Dial } from '../protocol/link.ts';
import { decodeTurn, endOf, type Turn } from '../protocol/log.ts';
import {
  type ClientMessage,
  FIRST_SPECTATOR,
  type Hello,
  PROTOCOL_VERSION,
  ROOM,
  type RosterEntry,
  type ServerMessage,
  type ToPeer,
} from '../protocol/messages.ts';
import { Bundler } from './bundler.ts';
import { Connection, MIN_PATIENCE_MS } from './connection.ts';
import { LobbyClient } from './lobby-client.ts';
import { Pacer } from './pacer.ts';

/** Turns that have arrived and not run, beyond any spectator delay. */
const MAX_BACKLOG_MS = 15 * 60_000;
const BUSY_MS = 15;

/** The turn source of a peer whose turns a room seals. */
export class RoomClient implements TurnSource {
  readonly lobby: LobbyClient;
  stalls: readonly StallCause[] = [];
  private readonly connection: Connection;
  private readonly pacer: Pacer;
  private readonly outbox: Outbox;
  private readonly bundler: Bundler;
  private readonly turns = new TurnList<Turn>();
  private readonly agreed = new TurnList<number>();
  /** This peer's checks that the room has yet to agree on. It ends at the last turn run. */
  private readonly checksums = new TurnList<number>();
  /** What the room said when this peer last connected to the match. */
  start: ServerMessage<'start'> | undefined;
  /** The present link has been sent `start`. */
  private following = false;
  /** Commands of this seat up to here are from before this peer's time, or are accounted for. */
  private settledThrough = 0;
  private opened = false;
  private hasState = false;
  /** The room was already waiting for this peer when the link came up, so it enters without catching up. */
  private awaited = false;
  private entered = false;
  private logEnded = false;
  /** When the next tick should come. One that is much later shows that this program was busy. */
  private expectedAtMs = Number.POSITIVE_INFINITY;

  constructor(
    dial: Dial,
    private readonly join: JoinRequest,
    private readonly host: SourceHost,
    private readonly now: () => number,
  ) {
    this.connection = new Connection(dial, {
      now,
      hello: () => this.hello(),
      message: (message) => this.receive(message),
      lost: () => {
        this.following = false;
        this.entered = false;
        this.stalls = [];
      },
      fail: (error) => host.fail(error),
      wake: () => host.wake(),
    });
    this.lobby = new LobbyClient(join, {
      now,
      send: (message) => this.connection.send(message),
      changed: () => this.lobbyChanged(),
    });
    this.pacer = new Pacer(join.hello.turnMs);
    this.outbox = new Outbox((command, reason) => host.refused(command, reason));
    this.bundler = new Bundler(this.connection, this.pacer, this.outbox, this.checksums);
  }

  get self(): number {
    return this.lobby.roster.self;
  }

  get members(): readonly RosterEntry[] {
    return this.lobby.roster.members;
  }

  get refereed(): boolean {
    return this.start?.refereed ?? false;
  }

  get phase(): TurnSource['phase'] {
    if (!this.connection.isUp) return 'reconnecting';
    return this.entered ? 'playing' : 'joining';
  }

  get pausedBy(): number | undefined {
    return this.pacer.pausedBy;
  }

  get speedPercent(): number {
    return this.pacer.timeline.percent;
  }

  get figures(): LinkFigures {
    const { up, down } = this.connection.traffic;
    return { rttMs: this.pacer.rttMs, delayMs: this.pacer.delayMs, bytesUp: up, bytesDown: down };
  }

  get pending(): readonly PendingCommand[] {
    return this.outbox.pending(this.turns.last + 1, this.commandTurn);
  }

  get commandTurn(): number {
    return Math.max(this.turns.last, this.bundler.closed) + 1;
  }

  send(command: Uint8Array): void {
    this.outbox.add(command);
  }

  request(request: ClientMessage<'pause' | 'resume' | 'speed'>): void {
    this.connection.send(request);
  }

  sendSide(to: number, bytes: Uint8Array): void {
    this.connection.send({ kind: 'side', peer: to, bytes });
  }

  dueAt(turn: number): number {
    const mayCome = this.pacer.running && !this.logEnded;
    return mayCome || turn <= this.turns.last ? this.pacer.playAt(turn) : Number.POSITIVE_INFINITY;
  }

  take(turn: number): Turn | undefined {
    const entries = this.turns.at(turn);
    if (!entries) return undefined;
    const nowMs = this.now();
    this.expectedAtMs = Math.min(this.expectedAtMs, nowMs);
    this.pacer.played(nowMs - this.pacer.playAt(turn), this.turns.last - turn);
    this.turns.dropThrough(turn);
    this.outbox.release(turn);
    return entries;
  }

  loaded(turn: number): void {
    this.hasState = true;
    this.turns.dropThrough(turn);
    this.checksums.restart(turn);
    this.outbox.release(turn);
  }

  sitOut(): void {
    this.hasState = false;
    this.entered = false;
    this.awaited = false;
    if (this.following) this.connection.send({ kind: 'sitOut' });
  }

  ran(turn: number, checksum: number | undefined): void {
    if (checksum === undefined) this.checksums.restart(turn);
    else this.checksums.push(checksum);
  }

  agreedAt(turn: number): number | undefined {
    return this.agreed.at(turn);
  }

  tick(): number {
    const nowMs = this.now();
    if (nowMs - this.expectedAtMs > BUSY_MS) this.pacer.busyUntilMs = nowMs;
    this.expectedAtMs = this.tickAt(nowMs);
    return this.expectedAtMs;
  }

  leave(): void {
    if (this.isPlaying) this.bundler.flush(this.now());
    this.connection.send({ kind: 'leave' });
    this.connection.stop();
  }

  private get isPlaying(): boolean {
    return this.entered && this.self < FIRST_SPECTATOR;
  }

  private tickAt(nowMs: number): number {
    const ranTurn = this.checksums.last;
    this.agreed.dropThrough(ranTurn - 1);
    // The room counts a player's checks, so once it has entered none may be left out.
    this.checksums.dropThrough(
      Math.min(this.agreed.last, this.isPlaying ? this.bundler.checkedThrough : ranTurn),
    );
    const deadlineMs = Math.min(this.connection.tick(nowMs), this.lobby.transfers.tick());
    if (!this.connection.isUp) return deadlineMs;
    const isBehind = this.hasState && ranTurn < this.turns.last && this.dueAt(ranTurn + 1) <= nowMs;
    if (!this.entered && this.following && this.hasState && this.start) {
      const hasAll = this.turns.last >= this.start.sealed || this.self >= FIRST_SPECTATOR;
      if (this.awaited || (hasAll && !isBehind)) this.enter();
    }
    return Math.min(deadlineMs, this.bundler.tick(nowMs, this.isPlaying, !this.logEnded, isBehind));
  }

  private hello(): Hello {
    const { hello } = this.join;
    return {
      ...hello,
      ...this.lobby.profile,
      kind: 'hello',
      protocol: PROTOCOL_VERSION,
      claim: this.connection.wasUp ? 'again' : hello.claim,
      resume: this.start && { turn: this.turns.last, agreed: this.agreed.last },
      clockMs: this.bundler.restartClock(this.now()),
    };
  }

  private receive(message: ToPeer): void {
    switch (message.kind) {
      case 'turns':
        this.follow(message);
        break;
      case 'side':
        if (message.peer === ROOM) this.lobby.transfers.receive(ROOM, message.bytes);
        else this.host.side(message.peer, message.bytes);
        break;
      case 'welcome':
        this.pacer.welcome(message, this.now());
        break;
      case 'roster':
        this.lobby.update(message);
        this.lobbyChanged();
        break;
      case 'start':
        this.begin(message);
        break;
      case 'pace':
        this.pacer.pace(message);
        break;
      case 'waiting':
        this.stalls = message.stalls;
        break;
      case 'verdict':
        if (this.opened) this.host.verdict(message);
    }
  }

  private follow(message: ServerMessage<'turns'>): void {
    this.pacer.observe(message, this.now());
    this.connection.rttMs = this.pacer.rttMs;
    for (const encoded of message.turns) {
      const entries = decodeTurn(encoded);
      this.turns.push(entries);
      if (entries.length === 0) continue;
      if (this.turns.last > this.settledThrough) this.outbox.settle(this.turns.last, entries, this.self);
      this.logEnded = endOf(entries) !== undefined;
    }
    for (const checksum of message.checksums) this.agreed.push(checksum);
    if (this.turns.length * this.join.hello.turnMs > MAX_BACKLOG_MS) {
      throw new LockstepError(
        'too-slow',
        `this peer is more than ${MAX_BACKLOG_MS / 60_000} minutes behind the match`,
      );
    }
  }

  private begin(start: ServerMessage<'start'>): void {
    const continues = this.start && start.after === this.turns.last && start.agreed === this.agreed.last;
    this.start = start;
    this.following = true;
    this.awaited = start.awaited;
    this.lobby.started = true;
    // A mesh plays on without its room, so it can wait for the room for ever.
    const patienceMs = Math.max(MIN_PATIENCE_MS, 2 * start.settings.timeoutMs);
    this.connection.patienceMs = this.join.hello.mesh ? Number.POSITIVE_INFINITY : patienceMs;
    this.bundler.closed = start.sealed;
    this.outbox.rewind(start.loggedCommands);
    if (!continues) {
      this.outbox.skipTo(start.sealed, start.loggedCommands);
      this.settledThrough = start.sealed;
      this.turns.restart(start.after);
      this.agreed.restart(start.agreed);
      this.checksums.restart(start.after);
      this.hasState = false;
      if (this.opened) this.host.gap(start.after);
    }
    if (!this.opened) this.open();
    // Terms that are still on their way will bring a state with them; a snapshot may take a donor's checks.
    const expectsState = this.hasState || (!this.opened && start.after === start.origin);
    if (!expectsState) this.sitOut();
  }

  private lobbyChanged(): void {
    this.host.roster();
    if (!this.opened) this.open();
  }

  private open(): void {
    const { start } = this;
    const { payload } = this.lobby;
    if (!start || !payload) return;
    this.opened = true;
    this.expectedAtMs = this.now();
    const { game, version, turnMs, commands } = this.join.hello;
    const { seed, players, vacant, playerData, settings } = start;
    const setup = {
      game,
      version,
      turnMs,
      commands,
      seed,
      players,
      vacant,
      playerData,
      options: payload.options,
    };
    const { after } = this.turns;
    this.host.start(
      { setup, settings, snapshot: payload.snapshot },
      after === start.origin ? undefined : after,
    );
  }

  private enter(): void {
    this.entered = true;
    if (this.isPlaying) this.bundler.enter(this.join.hello.thin ? 0 : this.checksums.after);
  }
}

import { LockstepError } from '../../sim/errors.ts';
import { RoomClient } from '../client/room-client.ts';
import type {
  JoinRequest,
  LinkFigures,
  LobbyControls,
  MatchStart,
  PendingCommand,
  SourceHost,
  StallCause,
  TurnSource,
} from '../lockstep/turn-source.ts';
import type { Dial, PeerConnector, Signalling } from '../protocol/link.ts';
import type { Turn } from '../protocol/log.ts';
import {
  type ClientMessage,
  MAX_MESH_PLAYERS,
  type RosterEntry,
  type ServerMessage,
} from '../protocol/messages.ts';
import { SideChannel } from '../protocol/side-channel.ts';
import { Mesh } from './mesh.ts';

/** Once the match is under way the relay only has to keep the seat, so it hears from a peer less often. */
const RELAY_HEARTBEAT_MS = 1000;

function assertFitsMesh(players: number, { spectator, thin }: JoinRequest['hello']): void {
  const refuse = (what: string): never => {
    throw new LockstepError(
      'needs-room',
      `a mesh cannot have ${what}: use a relay's room or a hosting player`,
    );
  };
  if (spectator) refuse('spectators');
  if (thin) refuse('thin clients');
  if (players > MAX_MESH_PLAYERS) refuse(`${players} seats, only ${MAX_MESH_PLAYERS}`);
}

/** The turn source of a peer that seals its own turns. It meets the others in a room, which seals none. */
export class MeshSource implements TurnSource {
  readonly refereed = false;
  /** The match, from its start on. */
  started: Mesh | undefined;
  private readonly room: RoomClient;
  private readonly relayed: SideChannel;
  private roster: readonly RosterEntry[] = [];
  private hasOpened = false;
  private hasRelay = true;
  private roomAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    dial: Dial,
    private readonly connector: (signalling: Signalling) => PeerConnector,
    private readonly join: JoinRequest,
    private readonly host: SourceHost,
    private readonly now: () => number,
  ) {
    const { hello } = join;
    assertFitsMesh(hello.saved?.players ?? hello.players ?? 0, hello);
    const ignore = (): void => {};
    const roomHost: SourceHost = {
      ...{ gap: ignore, verdict: ignore, refused: ignore },
      roster: () => (this.started ? this.refreshRoster() : host.roster()),
      start: (matchStart) => this.start(matchStart),
      side: (from, bytes) => {
        this.relayed.receive(from, bytes);
        host.side(from, bytes);
      },
      fail: (error) => {
        if (this.started && error.code !== 'replaced') this.hasRelay = false;
        else host.fail(error);
      },
      wake: () => host.wake(),
    };
    this.room = new RoomClient(dial, { ...join, hello: { ...hello, mesh: true } }, roomHost, now);
    this.relayed = new SideChannel((to, bytes) => this.room.sendSide(to, bytes));
  }

  get self(): number {
    return this.room.self;
  }

  get lobby(): LobbyControls {
    return this.room.lobby;
  }

  get members(): readonly RosterEntry[] {
    return this.started ? this.roster : this.room.members;
  }

  get phase(): TurnSource['phase'] {
    return (this.started ?? this.room).phase;
  }

  get stalls(): readonly StallCause[] {
    return this.started?.stalls ?? [];
  }

  get pausedBy(): number | undefined {
    return this.started?.pausedBy;
  }

  get speedPercent(): number {
    return this.started?.speedPercent ?? 100;
  }

  /** The round trip is the longest to any member. */
  get figures(): LinkFigures {
    if (!this.started) return this.room.figures;
    const { bytesUp, bytesDown } = this.room.figures;
    const direct = this.started.figures;
    return { ...direct, bytesUp: direct.bytesUp + bytesUp, bytesDown: direct.bytesDown + bytesDown };
  }

  get pending(): readonly PendingCommand[] {
    return this.started?.pending ?? [];
  }

  get commandTurn(): number {
    return this.started?.commandTurn ?? 1;
  }

  /** A peer has no state, and so nothing to say, before the start. */
  private get mesh(): Mesh {
    return this.started as Mesh;
  }

  send(command: Uint8Array): void {
    this.mesh.send(command);
  }

  request(request: ClientMessage<'pause' | 'resume' | 'speed'>): void {
    this.mesh.request(request);
  }

  /** Through the relay only where there is no link. */
  sendSide(to: number, bytes: Uint8Array): void {
    for (const seat of this.started?.sendSide(to, bytes) ?? [to]) this.room.sendSide(seat, bytes);
  }

  dueAt(turn: number): number {
    return this.mesh.dueAt(turn);
  }

  take(turn: number): Turn | undefined {
    return this.mesh.take(turn);
  }

  loaded(turn: number): void {
    this.mesh.loaded(turn);
  }

  sitOut(): void {
    this.mesh.sitOut();
  }

  ran(_turn: number, checksum: number | undefined): void {
    this.mesh.ran(checksum as number);
  }

  agreedAt(turn: number): number | undefined {
    return this.mesh.agreedAt(turn);
  }

  tick(): number {
    const { started, room } = this;
    if (!started) return room.tick();
    const nowMs = this.now();
    if (this.hasRelay && (nowMs >= this.roomAtMs || room.phase === 'reconnecting')) {
      room.tick();
      this.roomAtMs = nowMs + Math.min(RELAY_HEARTBEAT_MS, started.matchStart.settings.timeoutMs / 4);
    }
    return started.tick();
  }

  leave(): void {
    this.started?.leave();
    this.room.leave();
  }

  private start(matchStart: MatchStart): void {
    const { room, host, now } = this;
    const start = room.start as ServerMessage<'start'>;
    assertFitsMesh(start.players, this.join.hello);
    room.sitOut();
    let handler: Parameters<Signalling['listen']>[0] | undefined;
    const connector = this.connector({
      self: room.self,
      send: this.relayed.open('signal', (from, bytes) => handler?.(from, bytes)),
      listen(given) {
        handler = given;
      },
    });
    const isFounder = start.awaited;
    const self = { seat: room.self, incarnation: isFounder ? 0 : this.join.hello.incarnation || 1 };
    const open = (needsSnapshot: number | undefined): void => {
      this.hasOpened = true;
      host.start(matchStart, needsSnapshot);
    };
    this.started = new Mesh(self, matchStart, start, connector, {
      now,
      isAtRelay: (seat) =>
        this.hasRelay && room.members.some(({ id, connected }) => id === seat && connected),
      admitted: (minTurn) => (this.hasOpened ? host.gap(minTurn) : open(minTurn)),
      roster: () => this.refreshRoster(),
      verdict: (verdict) => host.verdict(verdict),
      refused: (command, reason) => host.refused(command, reason),
      side: (from, bytes) => host.side(from, bytes),
      fail: (error) => host.fail(error),
      wake: () => host.wake(),
    });
    if (isFounder) open(undefined);
  }

  /** The names are the room's, as last heard. Who is there, and who holds a state, is the mesh's to say. */
  private refreshRoster(): void {
    const roster = this.mesh.seats.flatMap(({ isKnown, connected, ready }, id): RosterEntry[] => {
      const entry = this.room.members.find((member) => member.id === id);
      if (!entry && !isKnown) return [];
      const { name = '', data = null, engine = '' } = entry ?? {};
      return [{ id, name, data, engine, connected, ready }];
    });
    const isSame = (a: RosterEntry, b: RosterEntry): boolean =>
      a.id === b.id && a.name === b.name && a.connected === b.connected && a.ready === b.ready;
    if (
      roster.length === this.roster.length &&
      roster.every((entry, index) => isSame(entry, this.roster[index]))
    )
      return;
    this.roster = roster;
    this.host.roster();
  }
}

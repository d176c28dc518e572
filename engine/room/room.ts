import { malformed } from '../../sim/bytes.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { DepartureReason } from '../../sim/game.ts';
import { finish, type Steps } from '../../sim/world.ts';
import type { MatchStart } from '../lockstep/turn-source.ts';
import { NO_TURNS, readFromPeer } from '../protocol/hot-messages.ts';
import type { Link } from '../protocol/link.ts';
import { setupFrom } from '../protocol/log.ts';
import {
  HEARTBEAT_MS,
  type Hello,
  KEEPER,
  MAX_FRAME_BYTES,
  REFEREE,
  ROOM,
  setupPayloadShape,
  type ToRoom,
} from '../protocol/messages.ts';
import { pack, unpack } from '../protocol/shape.ts';
import { FreezeDetector } from '../time/freeze-detector.ts';
import { identify, REPLACED } from './admission.ts';
import { Attendance } from './attendance.ts';
import { Lobby } from './lobby.ts';
import { Member, refuse } from './member.ts';
import { MemoryBudget } from './memory-budget.ts';
import { DEFAULT_ROOM_LIMITS, type RoomLimits, type RoomPorts, type StoredRoom } from './ports.ts';
import { RequestRouter } from './requests/request-router.ts';
import { type RoomConfig, roomConfigFrom } from './room-config.ts';
import { RoomListing } from './room-listing.ts';
import { metaShape } from './room-meta.ts';
import { Roster } from './roster.ts';
import { agreedSnapshot } from './session/restore-log.ts';
import type { Outcome } from './session/result-vote.ts';
import { Session } from './session/session.ts';
import { SideRouter } from './side-router.ts';

const SWEEP_MS = 500;
/** A room does no I/O and so awaits nothing. It asks this often whether its referee is prepared. */
const REFEREE_POLL_MS = 20;
/** Before the start no turn is held up, so a short timeout would only keep slow links out. */
const MIN_LOBBY_TIMEOUT_MS = 10_000;
/** A lobby keeps a place, and its ownership, this long for someone whose link broke. */
const LOBBY_GRACE_MS = 5000;

/**
 * Seals the turns of one match without running the game, and without I/O: each input carries the time,
 * output goes to the links, and `deadlineMs` says when to call `tick`. No input throws.
 */
export class Room {
  deadlineMs = Number.POSITIVE_INFINITY;
  /** Set once the room is finished with, to the code that it closed with. */
  closed: string | undefined;
  /** The cause, if a referee or a broken invariant closed the room. */
  failure: unknown;
  readonly roster = new Roster();
  /** Absent before the start. */
  session: Session | undefined;
  private readonly byLink = new Map<Link, Member>();
  private readonly limits: RoomLimits;
  private readonly memory: MemoryBudget;
  private readonly lobby: Lobby;
  private readonly side: SideRouter;
  private readonly requests: RequestRouter;
  private readonly freezes: FreezeDetector;
  private readonly listing: RoomListing;
  private readonly attendance: Attendance | undefined;
  private sweepAtMs = 0;
  private awaitsReferee = false;
  private endedAtMs: number | undefined;

  private constructor(
    readonly config: RoomConfig,
    private readonly ports: RoomPorts,
    private nowMs: number,
  ) {
    this.limits = { ...DEFAULT_ROOM_LIMITS, ...ports.limits };
    this.memory = ports.memory ?? new MemoryBudget();
    this.side = new SideRouter(this.roster, !config.mesh, config.settings.spectatorChat);
    this.freezes = new FreezeDetector(2 * SWEEP_MS, nowMs);
    this.lobby = new Lobby(config, this.roster, this.limits.setupBytes, this.memory, {
      now: () => this.nowMs,
      expel: (member, code, message) => this.expel(member, 'left', code, message),
      close: (code, message) => this.close(code, message),
      setListing: (data) => this.listing.change(data),
    });
    this.listing = new RoomListing(config, this.roster, ports.list);
    this.attendance = ports.isQuickMatch ? new Attendance(config, this.roster, nowMs) : undefined;
    this.requests = new RequestRouter(this.roster, this.lobby, this.side, () => this.session);
  }

  /** Throws if this hello cannot make a room. Its sender must be admitted next. */
  static create(hello: Hello, ports: RoomPorts, nowMs: number): Room {
    return new Room(roomConfigFrom(hello, ports), ports, nowMs);
  }

  /** Goes on from what a store kept. Throws if that is damaged. Any time may pass between the steps. */
  static *restore(stored: StoredRoom, ports: RoomPorts, now: () => number): Steps<Room> {
    const meta = unpack(metaShape, stored.meta);
    const matchStart = { ...stored.matchStart, settings: meta.config.settings };
    const { setup, snapshot: save } = matchStart;
    const room = new Room(
      { ...meta.config, traits: setup.traits, savedNames: meta.savedNames, label: meta.label },
      ports,
      now(),
    );
    room.listing.data = meta.listing;
    const { members } = room.roster;
    for (const [index, { id, secretHash, incarnation, name, data }] of meta.seats.entries())
      room.roster.add(
        Object.assign(new Member(id, secretHash, 0), {
          incarnation,
          user: meta.users?.[index] || undefined,
          name,
          data,
          hasPlayed: true,
        }),
      );
    let isRestored = false;
    try {
      const snapshot = agreedSnapshot(stored, meta.config.saved?.turn ?? 0);
      yield* room.openReferee({ ...matchStart, snapshot: snapshot?.bytes ?? save });
      yield* room.openSession(matchStart, true).restore(stored, snapshot, meta, now);
      room.lobby.hold(pack(setupPayloadShape, { options: setup.options, snapshot: save }));
      isRestored = true;
    } finally {
      if (!isRestored) room.close('room-failed');
    }
    room.nowMs = room.freezes.tickedAtMs = now();
    for (const member of members) member.heardAtMs = room.nowMs;
    room.deadlineMs = room.nowMs + SWEEP_MS;
    return room;
  }

  /** The last sealed turn; absent before the start. */
  get turn(): number | undefined {
    return this.session?.sealed;
  }

  get isRefereed(): boolean {
    return this.ports.referee !== undefined;
  }

  /** Absent until the match is known to be over. */
  get outcome(): Outcome | undefined {
    return this.session?.outcome;
  }

  /** What `restore` needs beside the log; absent before the start. */
  get meta(): Uint8Array | undefined {
    return this.session?.meta();
  }

  admit(link: Link, hello: Hello, nowMs: number): void {
    this.input(nowMs, () => {
      let member: Member;
      try {
        const { config, roster, session, limits } = this;
        this.lobby.assertNotKicked(hello);
        this.lobby.arrange(hello, session !== undefined);
        const secretHash = this.ports.secretHash?.(hello.secret) ?? hello.secret;
        member = identify(
          { config, roster, session, spectators: limits.spectators },
          hello,
          secretHash,
          nowMs,
        );
      } catch (error) {
        if (!(error instanceof LockstepError)) throw error;
        refuse(link, error.code, error.message);
        return;
      }
      const isNewIncarnation = member.incarnation !== hello.incarnation;
      const earlier = this.unlink(member);
      if (earlier && isNewIncarnation) refuse(earlier, 'replaced', REPLACED);
      else earlier?.close();
      this.byLink.set(link, member);
      member.connect(link, hello, nowMs);
      if (this.session) this.session.connect(member, hello.resume, isNewIncarnation);
      else this.lobby.connected(member, hello, isNewIncarnation);
      if (!this.session) this.listing.connected(hello);
      this.requests.connected(member, hello);
    });
  }

  receive(link: Link, frame: Uint8Array, nowMs: number): void {
    const member = this.byLink.get(link);
    if (!member) return;
    this.input(nowMs, () => {
      member.heardAtMs = nowMs;
      try {
        if (frame.length > MAX_FRAME_BYTES) throw malformed(`a message is over ${MAX_FRAME_BYTES} bytes`);
        this.dispatch(member, readFromPeer(frame));
      } catch (error) {
        if (!(error instanceof LockstepError && error.code === 'malformed')) throw error;
        this.expel(member, 'misbehaved', 'malformed', error.message);
      }
    });
  }

  /** The link broke, and the seat is kept for a return. With `misbehaved`, the host cut it for a fault. */
  disconnect(link: Link, nowMs: number, misbehaved = false): void {
    const member = this.byLink.get(link);
    if (member) this.input(nowMs, () => this.release(member, misbehaved ? 'misbehaved' : undefined));
  }

  committed(nowMs: number): void {
    this.input(nowMs, () => this.session?.committed(nowMs));
  }

  tick(nowMs: number): void {
    this.input(nowMs, () => {
      if (nowMs >= this.sweepAtMs) this.sweep();
    });
  }

  /** Tells everyone why. Without a message their links just close, and they try to come back. */
  close(code: string, message?: string): void {
    if (!this.closed) this.ports.referee?.close();
    this.closed ??= code;
    this.lobby.close();
    this.listing.withdraw();
    this.session?.close();
    this.deadlineMs = Number.POSITIVE_INFINITY;
    for (const member of this.roster.members) {
      const link = this.unlink(member);
      if (link && message) refuse(link, code, message);
      else link?.close();
    }
  }

  private input(nowMs: number, handle: () => void): void {
    if (this.closed) return;
    const frozenMs = nowMs - this.nowMs - this.freezes.tick(nowMs);
    this.nowMs = nowMs;
    if (frozenMs > 0) this.excuseFreeze(frozenMs);
    try {
      this.session?.charge(nowMs);
      handle();
      if (!this.closed) this.advance(nowMs);
    } catch (error) {
      this.failure = error;
      this.close(
        error instanceof LockstepError ? error.code : 'room-failed',
        `the room stopped: ${messageOf(error)}`,
      );
    }
  }

  /** A host that was frozen read nothing, so that time counts against no timeout and no player's budget. */
  private excuseFreeze(frozenMs: number): void {
    for (const member of this.roster.members) member.heardAtMs += frozenMs;
    if (this.endedAtMs !== undefined) this.endedAtMs += frozenMs;
    this.lobby.excuseFreeze();
    this.session?.excuseFreeze(this.nowMs);
  }

  private advance(nowMs: number): void {
    const { lobby, roster } = this;
    if (!this.turn && this.attendance?.isSomeoneMissing(this.session !== undefined, nowMs)) {
      this.close('no-show', 'a player went away before the first turn');
      return;
    }
    if (!this.session) this.startIfReady();
    const { session } = this;
    const deadlineMs = Math.min(
      lobby.transfers.tick(),
      session?.advance(nowMs) ?? Number.POSITIVE_INFINITY,
      (session && this.ports.referee?.tick()) ?? Number.POSITIVE_INFINITY,
      roster.sender.flush(nowMs),
      this.awaitsReferee ? nowMs + REFEREE_POLL_MS : Number.POSITIVE_INFINITY,
      Math.max(this.sweepAtMs, nowMs),
    );
    if (!this.closed) {
      this.deadlineMs = deadlineMs;
      this.listing.update(session);
    }
    if (session?.hasEnded) this.endedAtMs ??= nowMs;
    if (this.byLink.size > 0) return;
    const isDone = session?.hasEnded && session.isIdle && !roster.members.some(({ ready }) => ready);
    if (session ? isDone : roster.members.length === 0) this.close('ended');
  }

  private startIfReady(): void {
    this.awaitsReferee = false;
    const seating = this.lobby.seatEveryone();
    if (!seating || !this.lobby.payload) return;
    const { options, snapshot } = this.lobby.payload;
    const setup = setupFrom(this.config, seating, options);
    this.awaitsReferee = this.ports.referee?.prepare(setup) === false;
    if (this.awaitsReferee) return;
    for (const member of [...this.roster.members]) if (!member.link) this.roster.remove(member);
    this.roster.touch();
    this.lobby.started();
    if (this.ports.handOver) {
      this.ports.handOver({
        config: this.config,
        seating,
        payload: this.lobby.payload,
        members: this.roster.members,
      });
      this.close('ended');
      return;
    }
    const matchStart = { setup, settings: this.config.settings, snapshot };
    finish(this.openReferee(matchStart));
    const session = this.openSession(matchStart, false);
    for (const member of this.roster.members) session.connect(member, undefined, false);
  }

  private *openReferee(matchStart: MatchStart): Steps {
    if (!this.ports.referee) return;
    yield* this.ports.referee.open(matchStart, {
      thin: this.config.thin,
      now: () => this.nowMs,
      members: () => this.roster.entries,
      send: (to, bytes) => this.side.deliver(REFEREE, to, bytes),
    });
  }

  private openSession(matchStart: MatchStart, isRestored: boolean): Session {
    const { config, roster, limits, memory } = this;
    this.session = new Session({
      ...{ config, matchStart, roster, limits, isRestored },
      ports: { ...this.ports, memory },
      listing: this.listing.data,
      now: () => this.nowMs,
      send: (from, to, bytes) => this.side.deliver(from, to, bytes),
    });
    return this.session;
  }

  private dispatch(member: Member, message: ToRoom): void {
    const { session, nowMs } = this;
    switch (message.kind) {
      case 'hello':
        throw malformed('a second hello');
      case 'bundle':
        member.noteBundle(message.elapsedMs, nowMs);
        session?.receive(member, message, nowMs);
        // The room answers a client's heartbeats instead of timing its own, which saves a timer for each
        // member.
        if (nowMs - member.stampedAtMs < HEARTBEAT_MS - 50) break;
        if (member.isInCrowd) this.roster.sender.update(member, nowMs);
        session?.flushTo(member, nowMs);
        if (nowMs - member.stampedAtMs >= 1) member.sendTurns(NO_TURNS, nowMs);
        break;
      case 'side':
        if (message.peer === ROOM) this.lobby.transfers.receive(member.id, message.bytes);
        else if (message.peer === KEEPER) session?.keeper?.receive?.(member, message.bytes);
        else if (message.peer !== REFEREE) this.side.forward(member, message.peer, message.bytes, nowMs);
        else if (session) this.ports.referee?.side(member.id, message.bytes);
        break;
      case 'multicast':
        this.side.multicast(member, message.to, message.bytes, nowMs);
        break;
      case 'delay':
        member.delayMs = message.ms;
        break;
      case 'leave':
        this.release(member, 'left')?.close();
        break;
      case 'ready':
        if (!session) this.lobby.setReady(member, message);
        break;
      case 'request':
      case 'pause':
      case 'resume':
      case 'speed':
      case 'profile':
      case 'revise':
      case 'kick':
      case 'start':
        this.requests.receive(member, message, nowMs);
        break;
      default:
        session?.receive(member, message, nowMs);
    }
  }

  private sweep(): void {
    const { session, nowMs } = this;
    const { timeoutMs, spectatorDelayMs } = this.config.settings;
    this.sweepAtMs = nowMs + SWEEP_MS;
    for (const member of [...this.roster.members]) {
      const isSeated = member.isPlayer && session !== undefined;
      if (isSeated && !member.link && !session.isStaying(member.id)) continue;
      const lobbyMs = member.link ? Math.max(timeoutMs, MIN_LOBBY_TIMEOUT_MS) : LOBBY_GRACE_MS;
      if (
        nowMs - member.heardAtMs > (session ? timeoutMs : lobbyMs) ||
        (isSeated && session.isStuck(member.id))
      )
        this.release(member, 'timeout')?.close();
    }
    if (nowMs - (this.endedAtMs ?? nowMs) > 2 * timeoutMs + spectatorDelayMs / (session?.speed ?? 1))
      this.close('ended', 'the match has ended');
  }

  private expel(member: Member, reason: DepartureReason, code: string, message: string): void {
    const link = this.release(member, reason);
    if (link) refuse(link, code, message);
  }

  /** Takes a member's link away and returns it. With a reason, the member also leaves the match. */
  private release(member: Member, reason: DepartureReason | undefined): Link | undefined {
    const link = this.unlink(member);
    this.attendance?.lost(member);
    if (!this.session && this.config.lobby && !reason) member.ready = false;
    else if (!this.session) this.lobby.remove(member);
    else if (!member.isPlayer) this.roster.remove(member);
    else if (reason) {
      member.heardAtMs = Number.NEGATIVE_INFINITY;
      this.session.dismiss(member.id, reason);
    }
    this.lobby.transfers.forget((peer) => peer === member.id);
    return link;
  }

  private unlink(member: Member): Link | undefined {
    const { link } = member;
    if (link) this.byLink.delete(link);
    member.link = undefined;
    member.cursor = undefined;
    this.roster.touch(member);
    return link;
  }
}

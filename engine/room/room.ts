import { malformed } from '../../sim/bytes.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { DepartureReason } from '../../sim/game.ts';
import { finish, type Steps } from '../../sim/world.ts';
import type { MatchStart } from '../lockstep/turn-source.ts';
import { readFromPeer } from '../protocol/hot-messages.ts';
import type { Link } from '../protocol/link.ts';
import { setupFrom } from '../protocol/log.ts';
import {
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
import { LateReturns } from './ending/late-returns.ts';
import { endingFor, withEnding } from './ending/past-match.ts';
import { PostMatch } from './ending/post-match.ts';
import { answerHeartbeat } from './heartbeat.ts';
import { Lobby } from './lobby.ts';
import { Member, refuse, refuseWith } from './member.ts';
import { MemoryBudget } from './memory-budget.ts';
import { DEFAULT_ROOM_LIMITS, type RoomLimits, type RoomPorts, type StoredRoom } from './ports.ts';
import { RequestRouter } from './requests/request-router.ts';
import { type RoomConfig, roomConfigFrom, seatsToCreate } from './room-config.ts';
import { RoomListing } from './room-listing.ts';
import { metaShape } from './room-meta.ts';
import { Roster } from './roster.ts';
import { agreedSnapshot } from './session/restore-log.ts';
import type { Outcome } from './session/result-vote.ts';
import { Session } from './session/session.ts';
import { SideRouter } from './side-router.ts';
import { Timeouts } from './timeouts.ts';

const SWEEP_MS = 500;
/** A room does no I/O and so awaits nothing. It asks this often whether its referee is prepared. */
const REFEREE_POLL_MS = 20;

const secretHashOf = ({ secret }: Hello, ports: RoomPorts): string => ports.secretHash?.(secret) ?? secret;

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
  /** Set as the room closes, if some links outlast it. Their inputs go there from then on. */
  postMatch: PostMatch | undefined;
  private readonly byLink = new Map<Link, Member>();
  private readonly limits: RoomLimits;
  private readonly memory: MemoryBudget;
  private readonly lobby: Lobby;
  private readonly side: SideRouter;
  private readonly requests: RequestRouter;
  private readonly freezes: FreezeDetector;
  private readonly listing: RoomListing;
  private readonly attendance: Attendance | undefined;
  private readonly timeouts: Timeouts;
  private readonly returns: LateReturns;
  private sweepAtMs = 0;
  private awaitsReferee = false;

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
    this.requests = new RequestRouter(this.roster, this.side, {
      lobby: this.lobby,
      session: () => this.session,
    });
    this.returns = new LateReturns(this.roster, () => this.session, ports.pastMatch);
    this.timeouts = new Timeouts(config.settings, this.roster, (member, reason) =>
      this.release(member, reason)?.close(),
    );
  }

  /** Throws if this hello cannot make a room. Its sender must be admitted next. */
  static create(hello: Hello, ports: RoomPorts, nowMs: number): Room {
    try {
      return new Room(roomConfigFrom(hello, ports), ports, nowMs);
    } catch (error) {
      if (!(error instanceof LockstepError)) throw error;
      throw withEnding(error, hello, endingFor(ports.pastMatch, secretHashOf(hello, ports)));
    }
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

  /** For the next room of this name, as `RoomPorts.pastMatch`. */
  get pastMatch(): Uint8Array | undefined {
    return this.returns.pastMatch;
  }

  /** The log has ended, and no player is still playing it. */
  private get isPlayedOut(): boolean {
    return this.session?.hasEnded === true && !this.roster.listed.some(({ ready }) => ready);
  }

  /** Whether it only waits, for players who may return or for spectators, so that another match may have its name. */
  isDispensable(nowMs: number): boolean {
    return this.session !== undefined && (this.isPlayedOut || this.timeouts.isEmptied(nowMs));
  }

  /** Whether this hello is from a newcomer who would make a new room if this one were gone. */
  isForNewRoom(hello: Hello): boolean {
    const secretHash = secretHashOf(hello, this.ports);
    return (
      seatsToCreate(hello) !== undefined &&
      !this.roster.members.some((each) => each.secretHash === secretHash)
    );
  }

  /** Closes a dispensable room, as soon as the end of its log is committed. */
  vacate(nowMs: number): void {
    this.input(nowMs, () => {
      this.timeouts.isVacating = true;
      this.sweep();
    });
  }

  admit(link: Link, hello: Hello, nowMs: number): void {
    this.input(nowMs, () => {
      const secretHash = secretHashOf(hello, this.ports);
      let member: Member;
      try {
        const { config, roster, session, limits } = this;
        this.lobby.assertNotKicked(hello);
        // A peer that resumes may still be owed the last turns.
        this.returns.assertInTime(
          hello,
          secretHash,
          this.timeouts.isVacating || (this.isPlayedOut && !hello.resume),
        );
        this.lobby.arrange(hello, session !== undefined);
        member = identify(
          { config, roster, session, spectators: limits.spectators },
          hello,
          secretHash,
          nowMs,
        );
      } catch (error) {
        if (!(error instanceof LockstepError)) throw error;
        refuseWith(link, this.returns.explain(error, hello, secretHash));
        return;
      }
      const isNewIncarnation = member.incarnation !== hello.incarnation;
      const earlier = this.unlink(member);
      if (earlier && isNewIncarnation) refuse(earlier, 'replaced', REPLACED);
      else earlier?.close();
      this.byLink.set(link, member);
      member.connect(link, hello, nowMs);
      this.returns.admitted(member);
      this.timeouts.heardFrom(member, this.session, nowMs);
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
      if (!member.hasFinished) {
        member.heardAtMs = nowMs;
        this.timeouts.heardFrom(member, this.session, nowMs);
      }
      try {
        if (frame.length > MAX_FRAME_BYTES) throw malformed(`a message is over ${MAX_FRAME_BYTES} bytes`);
        const message = readFromPeer(frame);
        this.dispatch(member, message);
        return message.kind === 'bundle' && this.session?.isStillWaiting(member, nowMs, this.deadlineMs);
      } catch (error) {
        if (!(error instanceof LockstepError && error.code === 'malformed')) throw error;
        this.expel(member, 'misbehaved', 'malformed', error.message);
        return false;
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
      if (this.postMatch?.keeps(member)) continue;
      const link = this.unlink(member);
      if (link && message) refuse(link, code, message);
      else link?.close();
    }
  }

  /** `handle` returns `true` if it has left the room nothing to do before its deadline. */
  private input(nowMs: number, handle: () => unknown): void {
    if (this.closed) return;
    const frozenMs = nowMs - this.nowMs - this.freezes.tick(nowMs);
    this.nowMs = nowMs;
    if (frozenMs > 0) this.excuseFreeze(frozenMs);
    try {
      if (this.timeouts.isUnattended) this.session?.excuseFreeze(nowMs);
      this.session?.charge(nowMs);
      if (handle() !== true && !this.closed) this.advance(nowMs);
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
    this.timeouts.excuseFreeze(frozenMs);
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
    if (!session && roster.members.length === 0) this.close('ended');
    if (!session?.hasEnded || this.closed) return;
    const isWatched = !this.timeouts.isVacating && roster.members.some(({ isActive }) => isActive);
    if (this.timeouts.hasOutstayed(session, nowMs) || (this.isPlayedOut && session.isIdle && !isWatched))
      this.closeAfterMatch(session);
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
        answerHeartbeat(member, this.roster, nowMs, session);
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
      case 'linger':
        if (session) this.linger(member);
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
    this.sweepAtMs = this.nowMs + SWEEP_MS;
    this.timeouts.sweep(this.session, this.nowMs);
  }

  private linger(member: Member): void {
    member.hasFinished = true;
    member.cursor = undefined;
    if (member.isPlayer) this.dismiss(member, 'left');
  }

  /** Closes a room whose match is over. Those who only chat, or play out what they have, keep their links. */
  private closeAfterMatch(session: Session): void {
    const { roster, side, requests, nowMs } = this;
    const { isVacating } = this.timeouts;
    const staying = [...this.byLink].filter(
      ([, { hasFinished, cursor }]) => hasFinished || (isVacating && cursor),
    );
    const delayMs = this.config.settings.spectatorDelayMs / session.speed;
    if (staying.length > 0)
      this.postMatch = new PostMatch(new Map(staying), { roster, side, requests }, nowMs, delayMs);
    requests.matchIsOver();
    this.close('ended', 'the match has ended');
  }

  private dismiss(player: Member, reason: DepartureReason): void {
    player.heardAtMs = Number.NEGATIVE_INFINITY;
    this.session?.dismiss(player.id, reason);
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
    else if (reason) this.dismiss(member, reason);
    if (this.session && reason !== 'left') this.returns.hasMissing = true;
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

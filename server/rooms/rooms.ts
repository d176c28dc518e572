import { matchmakingPorts } from '../../engine/matchmaking/service/matchmaking-service.ts';
import { RoomList } from '../../engine/matchmaking/service/room-list.ts';
import type { Identity } from '../../engine/protocol/log.ts';
import { HostedRoom } from '../../engine/room/hosted-room.ts';
import { MemoryBudget } from '../../engine/room/memory-budget.ts';
import type { RoomPorts } from '../../engine/room/ports.ts';
import type { Referees } from '../../engine/room/referees.ts';
import { infoOn, type RoomInfo } from '../../engine/room/reports/room-info.ts';
import { Room } from '../../engine/room/room.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { Steps } from '../../sim/world.ts';
import type { Register } from '../../transport/signalling/messages.ts';
import { SignallingGroup, topologyMismatch } from '../../transport/signalling/service/signalling-group.ts';
import { tokenExpired } from '../connections/tokens.ts';
import type { Context } from '../context.ts';
import { AddressCounts } from '../limits.ts';
import { ReportKeeper } from '../reports/report-keeper.ts';
import type { ReportSender } from '../reports/report-sender.ts';
import { type Lease, type Owner, type RoomRecord, type Store, sha256 } from '../stores/store.ts';
import { type ParsedRecord, parseRecord } from '../stores/stored-log.ts';
import { Committer } from './committer.ts';
import { isStale, type JoinAttempt, mayCreate, roomMoved, unavailable } from './join-attempt.ts';
import { RestoreQueue } from './restore-queue.ts';

/** How many hellos may wait for the store, so that a store which hangs cannot fill memory with them. */
const MAX_WAITING = 4096;
/** A room that closes with one of these two codes stays in the store for another relay. Any other ends it. */
const HANDED_OVER = 'handed-over';
const LEASE_LOST = 'lease-lost';
const RESTORE_FAILED = 'restore-failed';

/** What a name can stand for. A signalling group takes a lease and counts against the limits as a room does. */
type Hosted = HostedRoom | SignallingGroup;
type Outcome = Partial<Pick<Room, 'closed' | 'turn' | 'failure' | 'pastMatch'>>;

/** The rooms that this relay runs, from taking each one's lease to giving it up. */
export class Rooms {
  /** Those of them that asked to be listed. */
  readonly list = new RoomList();
  private readonly open = new Map<string, { hosted: Hosted; isStored: boolean; creator?: string }>();
  /** The last queued job for each room. They run one at a time, so no lease is taken while it is being released. */
  private readonly jobs = new Map<string, Promise<unknown>>();
  private readonly created = new AddressCounts();
  private readonly memory: MemoryBudget;
  private readonly restores: RestoreQueue;
  /** Rooms that are being restored. They count against the limit of open rooms. */
  private restoring = 0;
  private waiting = 0;
  private isClosing = false;

  constructor(
    private readonly store: Store,
    private readonly referee: Referees | undefined,
    private readonly context: Context,
    private readonly reports?: ReportSender,
  ) {
    this.memory = new MemoryBudget(context.limits.payloadBytes);
    this.restores = new RestoreQueue(context.clock);
    context.metrics.watchMemory(this.memory);
  }

  /** Hands the link to its room, or returns the other relay that runs the room. Throws a refusal. */
  async place(attempt: JoinAttempt): Promise<Owner | undefined> {
    const replaced = this.roomToReplace(attempt);
    if (this.waiting >= MAX_WAITING && (replaced || !this.open.has(attempt.hello.room)))
      throw unavailable('the relay is busy');
    this.waiting++;
    try {
      if (replaced) await new Promise<void>((resolve) => replaced.vacate(resolve));
      return await this.enqueue(attempt.hello.room, () => this.openAndAttach(attempt));
    } finally {
      this.waiting--;
    }
  }

  describe(): RoomInfo[] {
    return [...this.open].flatMap(([name, { hosted }]) =>
      hosted instanceof HostedRoom ? infoOn(name, hosted.room) : [],
    );
  }

  /** Ends a room that runs here, or is only stored. Returns whether there was one, or else the relay that runs it. */
  async end(name: string, { code, message }: LockstepError): Promise<boolean | Owner> {
    const result = await this.enqueue(name, async () => {
      const running = this.open.get(name)?.hosted;
      running?.close(code, message);
      if (running) return true;
      const acquired = await this.store.acquire(name, () => {});
      if ('owner' in acquired) return acquired.owner;
      await acquired.lease.finish();
      return acquired.record !== undefined;
    });
    // Closing has queued the job that takes the room out of the store.
    await this.jobs.get(name);
    return result;
  }

  /** Stored rooms are left for another relay, and their peers reconnect. The others end. */
  async close(): Promise<void> {
    this.isClosing = true;
    for (const { hosted, isStored } of this.open.values()) {
      if (isStored) hosted.close(HANDED_OVER);
      else hosted.close('relay-closed', 'the relay has shut down');
    }
    await Promise.all(this.jobs.values());
  }

  /** A room that only waits must give way to a new match: for its name, or for its place under a limit. */
  private roomToReplace({ hello, address, isTokenExpired }: JoinAttempt): HostedRoom | undefined {
    const isDispensable = (hosted: Hosted): hosted is HostedRoom =>
      hosted instanceof HostedRoom && hosted.isDispensable;
    const { limits } = this.context;
    const named = this.open.get(hello.room)?.hosted;
    if (isTokenExpired || !mayCreate(hello)) return undefined;
    if (named)
      return isDispensable(named) && (hello.kind !== 'hello' || named.room.isForNewRoom(hello))
        ? named
        : undefined;
    const isAddressFull = this.created.of(address) >= limits.roomsPerAddress;
    if (!isAddressFull && this.open.size < limits.rooms) return undefined;
    for (const { hosted, creator } of this.open.values())
      if ((!isAddressFull || creator === address) && isDispensable(hosted)) return hosted;
    return undefined;
  }

  private enqueue<T>(name: string, job: () => Promise<T>): Promise<T> {
    const result = (this.jobs.get(name) ?? Promise.resolve()).then(job);
    const forget = (): boolean => this.jobs.get(name) === done && this.jobs.delete(name);
    const done: Promise<unknown> = result.then(forget, forget);
    this.jobs.set(name, done);
    return result;
  }

  private async openAndAttach(attempt: JoinAttempt): Promise<Owner | undefined> {
    const { hello, link } = attempt;
    if (!link.isOpen) return undefined;
    const running = this.open.get(hello.room)?.hosted;
    if (running) return this.attach(running, attempt);

    let isLost = false;
    let hosted: Hosted | undefined;
    const onLost = (): void => {
      isLost = true;
      hosted?.close(LEASE_LOST);
    };
    const result = await this.store.acquire(hello.room, onLost).catch((error) => {
      this.context.log.warn({ room: hello.room, cause: messageOf(error) }, 'cannot claim a room');
      throw unavailable("the relay's store is not answering");
    });
    if ('owner' in result) return result.owner;

    const { lease, record } = result;
    const checkLease = (): void => {
      if (isLost || this.isClosing) throw roomMoved();
    };
    let isOver = !record;
    try {
      checkLease();
      const parsed = record && (await this.restores.run(this.read(hello.room, record), checkLease));
      // A match that has ended is restored only for one of its peers, who may lack its last turns or its ending.
      isOver =
        !parsed || (parsed.ended && !(hello.kind === 'hello' && (hello.resume || hello.claim === 'return')));
      if (!record) hosted = this.create(attempt, lease);
      else if (parsed && !isOver) {
        await this.referee?.prepare?.(parsed.stored.matchStart.setup);
        // The room is opened in its last slice, so that no loss of the lease can come in between.
        await this.restores.run(
          this.restore(attempt, lease, parsed, (room) => {
            hosted = room;
          }),
          checkLease,
        );
      }
    } catch (error) {
      const cannotRestore = error instanceof LockstepError && error.code === RESTORE_FAILED;
      await this.releaseLease(hello.room, lease, isOver || cannotRestore);
      throw error;
    }
    if (hosted) return this.attach(hosted, attempt);
    await lease.finish().catch(() => Promise.reject(unavailable("the relay's store is not answering")));
    return this.openAndAttach(attempt);
  }

  /** Returns nothing for a damaged log. The log is then left as it is, and the room's name is free again. */
  private *read(room: string, record: RoomRecord): Steps<ParsedRecord | undefined> {
    try {
      return yield* parseRecord(record);
    } catch (error) {
      if (!(error instanceof LockstepError) || error.code === 'replay-newer') throw error;
      this.context.log.error({ room, cause: error.message }, 'a stored room is damaged');
      return undefined;
    }
  }

  private attach(hosted: Hosted, attempt: JoinAttempt): undefined {
    const { hello, link, isTokenExpired } = attempt;
    if (hosted instanceof SignallingGroup) {
      if (hello.kind !== 'register') throw topologyMismatch(hosted.topology);
      if (isTokenExpired && !hosted.knows(hello)) throw tokenExpired();
      link.listen(hosted.attach(link, hello));
      return undefined;
    }
    if (hello.kind !== 'hello') throw topologyMismatch('relay');
    const hasStarted = hosted.room.turn !== undefined;
    if (isTokenExpired && !hasStarted) throw tokenExpired();
    if (hasStarted && isStale(attempt, this.context.clock.now())) throw roomMoved();
    link.listen(hosted.attach(link, hello));
    return undefined;
  }

  private create({ hello, address, isTokenExpired }: JoinAttempt, lease: Lease): Hosted {
    const { limits, clock, log, metrics } = this.context;
    const name = hello.room;
    if (isTokenExpired) throw tokenExpired();
    // Someone who cannot make a room is told that there is none, whatever the limits.
    const needsSpace = hello.kind !== 'hello' || mayCreate(hello);
    if (needsSpace) this.requireSpace();
    if (needsSpace && this.created.of(address) >= limits.roomsPerAddress)
      throw unavailable(`this address is at its limit of ${limits.roomsPerAddress} rooms`);
    let hosted: Hosted;
    if (hello.kind === 'hello') {
      const { ports, host } = this.wiringFor(name, lease, hello, 0);
      hosted = host(Room.create(hello, ports, clock.now()));
      log.info({ room: name, game: hello.game }, 'room created');
    } else hosted = this.hostSignalling(hello, lease);
    this.open.set(name, { hosted, isStored: lease.write !== undefined, creator: address });
    this.created.add(address, 1);
    metrics.counts.rooms++;
    metrics.counts.roomsCreated++;
    return hosted;
  }

  private *restore(
    { hello }: JoinAttempt,
    lease: Lease,
    { stored, length }: ParsedRecord,
    onOpen: (hosted: Hosted) => void,
  ): Steps {
    const { clock, log, metrics } = this.context;
    const name = hello.room;
    this.requireSpace();
    if (hello.kind !== 'hello') throw topologyMismatch('relay');
    const { ports, host } = this.wiringFor(name, lease, stored.matchStart.setup, length);
    let room: Room;
    this.restoring++;
    try {
      room = yield* Room.restore(stored, ports, () => clock.now());
    } catch (error) {
      log.error({ room: name, err: error }, 'cannot restore a room');
      throw new LockstepError(RESTORE_FAILED, `the stored room cannot go on: ${messageOf(error)}`);
    } finally {
      this.restoring--;
    }
    const hosted = host(room);
    this.open.set(name, { hosted, isStored: true });
    onOpen(hosted);
    metrics.counts.rooms++;
    metrics.counts.roomsRestored++;
    log.info({ room: name, game: hello.game, turn: room.turn }, 'room restored');
    const seenTurn = hello.resume?.turn ?? 0;
    if (seenTurn <= (room.turn ?? 0)) return;
    metrics.counts.logsLost++;
    log.error({ room: name, turn: room.turn, seenTurn }, 'the store has lost turns that a peer has seen');
  }

  private requireSpace(): void {
    const { rooms } = this.context.limits;
    if (this.open.size + this.restoring >= rooms)
      throw unavailable(`the relay is at its limit of ${rooms} rooms`);
  }

  /** The ports for a room whose stored log has this length, and what hosts the room that is made with them. */
  private wiringFor(
    name: string,
    lease: Lease,
    rules: Identity,
    length: number,
  ): { ports: RoomPorts; host(room: Room): HostedRoom } {
    const { limits, clock } = this.context;
    let hosted: HostedRoom;
    let keeper: ReportKeeper | undefined;
    const committer =
      lease.write && new Committer(name, lease, length, this.context, () => hosted.committed());
    const ports: RoomPorts = {
      ...matchmakingPorts(name, this.list),
      limits,
      memory: this.memory,
      secretHash: sha256,
      pastMatch: lease.pastMatch,
      mayBeOutdated: () => lease.mayHaveExpired ?? false,
      commit: committer && ((commit) => committer.commit(commit, keeper?.afterWriting(commit))),
      storeSnapshot: committer && ((snapshot) => committer.storeSnapshot(snapshot)),
      referee: this.referee?.forRoom({ ...rules, room: name }),
    };
    const host = (room: Room): HostedRoom => {
      keeper = this.reports && new ReportKeeper(name, room, lease.report, this.reports, this.context);
      hosted = new HostedRoom(room, clock, () => this.cleanUp(name, room, lease, committer, keeper));
      return hosted;
    };
    return { ports, host };
  }

  private hostSignalling(request: Register, lease: Lease): SignallingGroup {
    const { limits, clock, log } = this.context;
    // An operator who referees or stores matches expects that of all of them, and never sees a mesh's turns.
    if (request.role === 'mesh' && (this.referee || lease.write))
      throw new LockstepError('needs-room', 'a mesh cannot have a referee or a store: those need a room');
    const onClosed = (): void => this.cleanUp(request.room, group, lease);
    const group: SignallingGroup = new SignallingGroup(request, clock, limits, onClosed, this.memory);
    log.info({ room: request.room, signalling: group.topology }, 'room created');
    return group;
  }

  private cleanUp(
    name: string,
    { closed: code = '', turn, failure, pastMatch }: Outcome,
    lease: Lease,
    committer?: Committer,
    keeper?: ReportKeeper,
  ): void {
    const { metrics, log } = this.context;
    const creator = this.open.get(name)?.creator;
    this.open.delete(name);
    if (creator !== undefined) this.created.add(creator, -1);
    metrics.counts.rooms--;
    const stopped = committer?.stop();
    metrics.closures.inc({ code });
    if (failure !== undefined) log.error({ room: name, turn, err: failure }, 'room failed');
    void this.enqueue(name, async () => {
      await stopped;
      const isOver = code !== HANDED_OVER && code !== LEASE_LOST;
      const release = (): Promise<string | undefined> => this.releaseLease(name, lease, isOver, pastMatch);
      const replay = await (isOver && keeper ? keeper.conclude(release) : release());
      log.info({ room: name, code, turn, replay }, 'room closed');
    });
  }

  /** If the store does not answer, the lease and the room expire there by themselves. */
  private async releaseLease(
    room: string,
    lease: Lease,
    isOver: boolean,
    pastMatch?: Uint8Array,
  ): Promise<string | undefined> {
    try {
      if (isOver) return await lease.finish(pastMatch);
      await lease.release();
    } catch (error) {
      this.context.log.warn({ room, cause: messageOf(error) }, 'cannot give a room back to the store');
    }
    return undefined;
  }
}

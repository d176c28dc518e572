import { setImmediate } from 'node:timers/promises';
import { systemClock } from '#platform';
import { HostedRoom } from '../../engine/room/hosted-room.ts';
import type { RoomPorts } from '../../engine/room/ports.ts';
import type { Referee } from '../../engine/room/referee/referee.ts';
import { Room } from '../../engine/room/room.ts';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import type { SocketLink } from '../connections/socket-link.ts';
import { type Pass, tokenExpired } from '../connections/tokens.ts';
import type { Context } from '../context.ts';
import { AddressCounts } from '../limits.ts';
import { type Claim, type Kept, type Owner, type Store, sha256 } from '../stores/store.ts';
import { type Recalled, recall } from '../stores/stored-log.ts';
import { Committer } from './committer.ts';

/** Hellos that wait for the store, so that a store which hangs cannot fill memory with them. */
const MAX_WAITING = 4096;
const STALE_MS = 300;
/** A room closed with one of these goes on elsewhere. Any other code finishes it. */
const HANDED_OVER = 'handed-over';
const LEASE_LOST = 'lease-lost';
const RESTORE_FAILED = 'restore-failed';

export const unavailable = (why: string): LockstepError => new LockstepError('unavailable', why);
export const roomMoved = (): LockstepError => unavailable('the room is moving between relays; try again');

export interface Arrival extends Pass {
  readonly link: SocketLink;
  readonly address: string;
  readonly heardAtMs: number;
}

/**
 * A room takes the age of a hello for the speed of its link, and would start that peer on a long delay.
 * A peer that has been welcomed before reconnects at once if it is refused, which is quicker.
 */
export const isStale = ({ hello, heardAtMs }: Arrival): boolean =>
  hello.claim === 'again' && performance.now() - heardAtMs > STALE_MS;

/** The rooms that this relay runs, from claiming each in the store to giving it back. */
export class Rooms {
  private readonly open = new Map<string, { hosted: HostedRoom; isStored: boolean }>();
  /** The last job for each name. One runs at a time, so a name is never claimed while it is being freed. */
  private readonly jobs = new Map<string, Promise<unknown>>();
  private readonly created = new AddressCounts();
  private restoring = Promise.resolve();
  private waiting = 0;
  private isClosing = false;

  constructor(
    private readonly store: Store,
    private readonly referee: Referee | undefined,
    private readonly context: Context,
  ) {}

  /** Hands the link to its room, or returns the relay that runs that. Throws a refusal. */
  async place(arrival: Arrival): Promise<Owner | undefined> {
    if (this.waiting >= MAX_WAITING && !this.open.has(arrival.hello.room))
      throw unavailable('the relay is busy');
    this.waiting++;
    try {
      return await this.inTurn(arrival.hello.room, () => this.seat(arrival));
    } finally {
      this.waiting--;
    }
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

  private inTurn<T>(name: string, job: () => Promise<T>): Promise<T> {
    const result = (this.jobs.get(name) ?? Promise.resolve()).then(job);
    const forget = (): boolean => this.jobs.get(name) === done && this.jobs.delete(name);
    const done: Promise<unknown> = result.then(forget, forget);
    this.jobs.set(name, done);
    return result;
  }

  private async seat(arrival: Arrival): Promise<Owner | undefined> {
    const { hello, link } = arrival;
    if (!link.isOpen) return undefined;
    const running = this.open.get(hello.room)?.hosted;
    if (running) return this.attach(running, arrival);

    let isLost = false;
    let hosted: HostedRoom | undefined;
    const onLost = (): void => {
      isLost = true;
      hosted?.close(LEASE_LOST);
    };
    const claimed = await this.store.claim(hello.room, onLost).catch((error) => {
      this.context.log.warn({ room: hello.room, cause: messageOf(error) }, 'cannot claim a room');
      throw unavailable("the relay's store is not answering");
    });
    if ('owner' in claimed) return claimed.owner;

    const { claim, kept } = claimed;
    if (kept) {
      // One a turn of the event loop, so that running rooms and their leases are served between them.
      this.restoring = this.restoring.then(() => setImmediate());
      await this.restoring;
    }
    let isOver = !kept;
    try {
      if (isLost || this.isClosing) throw roomMoved();
      const recalled = kept && this.read(hello.room, kept);
      // Only a peer that lacks the last turns has a use for a match that has ended.
      isOver = !recalled || (recalled.ended && !hello.resume);
      if (!kept || !isOver) hosted = this.host(arrival, claim, recalled);
    } catch (error) {
      const isHopeless = error instanceof LockstepError && error.code === RESTORE_FAILED;
      await this.giveBack(hello.room, claim, isOver || isHopeless);
      throw error;
    }
    if (hosted) return this.attach(hosted, arrival);
    await claim.finish().catch(() => Promise.reject(unavailable("the relay's store is not answering")));
    return this.seat(arrival);
  }

  /** Returns nothing for a damaged log, which then stays as it is while its name is used anew. */
  private read(room: string, kept: Kept): Recalled | undefined {
    try {
      return recall(kept);
    } catch (error) {
      if (!(error instanceof LockstepError) || error.code === 'replay-newer') throw error;
      this.context.log.error({ room, cause: error.message }, 'a stored room is damaged');
      return undefined;
    }
  }

  private attach(hosted: HostedRoom, arrival: Arrival): undefined {
    const { hello, link, returnsOnly } = arrival;
    const hasStarted = hosted.room.turn !== undefined;
    if (returnsOnly && !hasStarted) throw tokenExpired();
    if (hasStarted && isStale(arrival)) throw roomMoved();
    link.listen(hosted.attach(link, hello));
    return undefined;
  }

  private host({ hello, address, returnsOnly }: Arrival, claim: Claim, recalled?: Recalled): HostedRoom {
    const { limits, metrics, log } = this.context;
    const name = hello.room;
    if (returnsOnly && !recalled) throw tokenExpired();
    if (this.open.size >= limits.rooms)
      throw unavailable(`the relay is at its limit of ${limits.rooms} rooms`);
    if (!recalled && this.created.of(address) >= limits.roomsPerAddress)
      throw unavailable(`this address is at its limit of ${limits.roomsPerAddress} rooms`);

    const committer =
      claim.write &&
      new Committer(name, claim, recalled?.length ?? 0, this.context, () => hosted.committed());
    const ports: RoomPorts = {
      limits,
      secretHash: sha256,
      commit: committer && ((commit) => committer.commit(commit)),
      referee: this.referee?.forRoom({ ...(recalled?.stored.matchStart.setup ?? hello), room: name }),
    };
    const room = recalled
      ? this.restore(name, recalled, ports)
      : Room.create(hello, ports, systemClock.now());
    const isNew = !recalled;
    const hosted: HostedRoom = new HostedRoom(room, systemClock, () => {
      this.open.delete(name);
      if (isNew) this.created.add(address, -1);
      metrics.counts.rooms--;
      this.retire(name, room, claim, committer);
    });
    this.open.set(name, { hosted, isStored: committer !== undefined });
    if (isNew) this.created.add(address, 1);
    metrics.counts.rooms++;
    metrics.counts[isNew ? 'roomsCreated' : 'roomsRestored']++;
    log.info({ room: name, game: hello.game, turn: room.turn }, isNew ? 'room created' : 'room restored');
    return hosted;
  }

  private restore(room: string, { stored }: Recalled, ports: RoomPorts): Room {
    try {
      return Room.restore(stored, ports, systemClock.now());
    } catch (error) {
      this.context.log.error({ room, err: error }, 'cannot restore a room');
      throw new LockstepError(RESTORE_FAILED, `the stored room cannot go on: ${messageOf(error)}`);
    }
  }

  private retire(
    name: string,
    { closed: code = '', turn, failure }: Room,
    claim: Claim,
    committer?: Committer,
  ): void {
    const { metrics, log } = this.context;
    const stopped = committer?.stop();
    metrics.closures.inc({ code });
    if (failure !== undefined) log.error({ room: name, turn, err: failure }, 'room failed');
    void this.inTurn(name, async () => {
      await stopped;
      const replay = await this.giveBack(name, claim, code !== HANDED_OVER && code !== LEASE_LOST);
      log.info({ room: name, code, turn, replay }, 'room closed');
    });
  }

  /** If the store does not answer, the claim and the room expire there by themselves. */
  private async giveBack(room: string, claim: Claim, isOver: boolean): Promise<string | undefined> {
    try {
      if (isOver) return await claim.finish();
      await claim.release();
    } catch (error) {
      this.context.log.warn({ room, cause: messageOf(error) }, 'cannot give a room back to the store');
    }
    return undefined;
  }
}

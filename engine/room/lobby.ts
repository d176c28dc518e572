import { sameBytes } from '../../sim/bytes.ts';
import { LockstepError } from '../../sim/errors.ts';
import { checksumOf } from '../../sim/hash.ts';
import { seatsUpTo } from '../../sim/spec.ts';
import type { Credentials } from '../protocol/credentials.ts';
import type { Seating } from '../protocol/log.ts';
import {
  type ClientMessage,
  type Hello,
  type LobbyRequest,
  ROOM,
  type SetupPayload,
  setupPayloadShape,
} from '../protocol/messages.ts';
import { pack, tryUnpack } from '../protocol/shape.ts';
import { Transfers } from '../protocol/transfers.ts';
import type { Member } from './member.ts';
import type { MemoryBudget, Reservation } from './memory-budget.ts';
import type { Answer } from './requests/request-history.ts';
import { type RoomConfig, seatCount } from './room-config.ts';
import type { Roster } from './roster.ts';
import { isSeatedByName, reseatByName } from './saved-seats.ts';

export interface LobbyPorts {
  now(): number;
  expel(member: Member, code: string, message: string): void;
  close(code: string, message: string): void;
  /** Returns why the change is refused, if it is. */
  setListing(data: unknown): string | undefined;
}

const PAYLOAD_WAIT_MS = 30_000;
const MAX_KICKS_KEPT = 256;
const KICKED = "the lobby's owner removed you";
const LEFT_ALONE = 'the other players have gone';
const OPTIONS_LOST = 'the new options did not reach the room, or are over its limit';

/**
 * Decides when a match starts and who sits where, and hands out the creator's setup payload, also to late
 * joiners.
 */
export class Lobby {
  payload: SetupPayload | undefined;
  readonly transfers: Transfers;
  private packedPayload: Uint8Array | undefined;
  /** The payload from before a change of options. It is used again if the new one does not arrive. */
  private earlierPayload: Uint8Array | undefined;
  private readonly heldMemory: Reservation;
  private readonly arrivingMemory: Reservation;
  private wasFrozenInFetch = false;
  private cancelFetch: (() => void) | undefined;
  /** A change of options whose payload has yet to arrive. */
  private revision: { readonly owner: Member; readonly answer: Answer } | undefined;
  /** A start that waits for the players to be ready. `wasAlone`: it was asked for with one player at most. */
  private startRequest:
    | { readonly players: number; readonly wasAlone: boolean; readonly answer: Answer }
    | undefined;
  /** When a player last went away, unless by a kick. A lobby that is founded again has lost all its players. */
  private departedAtMs: number;
  /** The incarnations that were kicked. One whose link was broken has not heard so, and will come back. */
  private readonly kicked: number[] = [];
  private round = 0;
  /** Those of the room's creator. What they fix, the owner cannot change. */
  private arrangement: Credentials | undefined;

  constructor(
    private readonly config: RoomConfig,
    private readonly roster: Roster,
    private readonly maxBytes: number,
    private readonly memory: MemoryBudget,
    private readonly ports: LobbyPorts,
  ) {
    this.departedAtMs = ports.now();
    this.heldMemory = memory.reserve();
    this.arrivingMemory = memory.reserve();
    this.transfers = new Transfers({
      now: ports.now,
      send: (to, bytes) => roster.get(to)?.send({ kind: 'side', peer: ROOM, bytes }),
      backlog: (to) => roster.get(to)?.link?.backlog,
      serve: () => () => (config.thin ? undefined : this.packedPayload),
    });
  }

  hold(packed: Uint8Array | undefined): void {
    this.packedPayload = packed;
    this.heldMemory.resize((packed ?? this.earlierPayload)?.length ?? 0);
    this.payload = packed && tryUnpack(setupPayloadShape, packed);
    this.roster.payload = packed && (this.config.thin ? 0 : checksumOf(packed));
    this.roster.touch();
  }

  assertNotKicked({ claim, incarnation }: Hello): void {
    if (claim === 'again' && this.kicked.includes(incarnation)) throw new LockstepError('kicked', KICKED);
  }

  /** Takes the options from the creator's join token. Throws if a later token fixes what this room does not have. */
  arrange({ credentials }: Hello, hasStarted: boolean): void {
    if (!credentials?.isArranged) return;
    const { options } = credentials;
    if (this.roster.members.length === 0) {
      this.arrangement = credentials;
      if (options) this.hold(pack(setupPayloadShape, { options }));
    }
    // Until the start, options that no token has fixed could still be changed.
    const held = hasStarted ? this.payload?.options : this.arrangement?.options;
    if (this.config.saved || (options && !(held && sameBytes(held, options))))
      throw new LockstepError(
        'setup-mismatch',
        'the room was not made with the setup that the join token fixes',
      );
  }

  /** A member has come, or come back, before the start. */
  connected(member: Member, hello: Hello, isNewIncarnation: boolean): void {
    member.ready = false;
    this.setProfile(member, hello, member.round === undefined);
    // A program that has been started again no longer has the options that it was sending.
    if (isNewIncarnation && this.revision?.owner === member) this.giveUpRevision();
    if (!this.payload && member === this.roster.owner) this.fetchPayload(member);
  }

  /** A member has gone for good, before the start. */
  remove(member: Member): void {
    this.roster.remove(member);
    if (this.revision?.owner === member) this.giveUpRevision();
    if (!member.isPlayer) return;
    this.departedAtMs = this.ports.now();
    if (this.players.length < 2 && !this.startRequest?.wasAlone) this.endStart(LEFT_ALONE);
    this.lineUpChanged(member);
  }

  started(): void {
    this.endStart();
  }

  private get players(): Member[] {
    return this.roster.listed.filter((member) => member.isPlayer).sort((a, b) => a.id - b.id);
  }

  private fetchPayload(owner: Member): void {
    this.cancelFetch?.();
    this.earlierPayload = this.packedPayload ?? this.earlierPayload;
    this.hold(undefined);
    for (const member of this.roster.members) member.ready = false;
    this.wasFrozenInFetch = false;
    let isOverBudget = false;
    this.cancelFetch = this.transfers.fetch({
      from: owner.id,
      topic: 'setup',
      turn: 0,
      maxBytes: this.maxBytes,
      waitMs: PAYLOAD_WAIT_MS,
      mayHold: (bytes) => {
        isOverBudget = !this.arrivingMemory.tryResize(bytes);
        return !isOverBudget;
      },
      done: (packed) => {
        this.arrivingMemory.release();
        if (!packed && this.wasFrozenInFetch && owner.link) return this.fetchPayload(owner);
        // The owner's link broke. The fetch starts again when it is back.
        if (!packed && this.revision && !owner.link) return;
        this.endRevision(packed);
        if (this.payload && !this.payload.snapshot === !this.config.saved) return;
        this.ports.close(
          'no-setup',
          isOverBudget
            ? `the relay is at its limit of ${this.memory.limitBytes} bytes for the setups and snapshots of all rooms`
            : `the creator's setup did not arrive, or is over the limit of ${this.maxBytes} bytes`,
        );
      },
    });
  }

  /** The owner gives up an upload while the room is silent, so a fetch that then fails is started again. */
  excuseFreeze(): void {
    this.wasFrozenInFetch = true;
  }

  /** Gives the payload's memory back to the budget. */
  close(): void {
    this.cancelFetch?.();
    this.heldMemory.release();
    this.arrivingMemory.release();
  }

  /** A `ready` for options or a line-up that have since changed is a race and not a fault, so it is ignored. */
  setReady(member: Member, { payload, round, ready }: ClientMessage<'ready'>): void {
    if (payload !== this.roster.payload || round !== member.round || member.ready === ready) return;
    member.ready = ready;
    this.roster.touch(member);
  }

  /** A request may have waited for a new link. Its sender knew the lobby only as it was at `informedAtMs`. */
  request(member: Member, request: LobbyRequest, informedAtMs: number, answer: Answer): void {
    if (request.kind === 'profile') {
      this.setProfile(member, request, false);
      answer();
    } else if (member !== this.roster.owner || !this.config.lobby)
      answer("only the lobby's owner may do that");
    else if (request.kind === 'kick') answer(this.kick(member, request.peer, informedAtMs));
    else if (request.kind === 'listing') answer(this.ports.setListing(request.data));
    else if (request.kind === 'revise' && this.arrangement?.options)
      answer('a join token has fixed the options');
    else if (request.kind === 'revise') {
      this.endStart('the options changed');
      this.revision?.answer();
      this.revision = { owner: member, answer };
      this.fetchPayload(member);
    } else {
      const wasAlone = this.players.length < 2;
      this.endStart();
      this.startRequest = { players: request.players ?? 0, wasAlone, answer };
      if (wasAlone && this.departedAtMs > informedAtMs) this.endStart(LEFT_ALONE);
    }
  }

  private kick(owner: Member, id: number, informedAtMs: number): string | undefined {
    const kicked = this.roster.get(id);
    if (!kicked || kicked === owner) return 'no other member has that id';
    if (kicked.joinedAtMs > informedAtMs) return 'the member with that id has joined since';
    const { departedAtMs } = this;
    if (this.kicked.push(kicked.incarnation) > MAX_KICKS_KEPT) this.kicked.shift();
    this.ports.expel(kicked, 'kicked', KICKED);
    // The owner knew of this departure when it made its later requests.
    this.departedAtMs = departedAtMs;
    return undefined;
  }

  private setProfile(member: Member, asked: Pick<Hello, 'name' | 'data'>, isNew: boolean): void {
    const { name, data } = { ...asked, ...member.fixedProfile };
    const hasChanged = isNew || JSON.stringify(data) !== JSON.stringify(member.data);
    Object.assign(member, { name, data });
    if (hasChanged && member.isPlayer) this.lineUpChanged(member);
    if (this.resetsReady) member.round ??= this.round;
    this.roster.touch(member);
  }

  private get resetsReady(): boolean {
    return this.config.lobby && this.config.settings.resetReady;
  }

  /** Whoever made the change has agreed to it, so their own ready or start still holds. */
  private lineUpChanged(cause: Member): void {
    if (!this.resetsReady) return;
    this.round++;
    for (const member of this.roster.members)
      if (member !== cause) Object.assign(member, { ready: false, round: this.round });
    if (cause !== this.roster.owner) this.endStart('the line-up changed');
  }

  private endStart(failure?: string): void {
    this.startRequest?.answer(failure);
    this.startRequest = undefined;
  }

  /** Without a payload, the earlier one holds again, and a start that counted on the new one is off. */
  private endRevision(packed: Uint8Array | undefined): void {
    this.hold(packed ?? this.earlierPayload);
    this.earlierPayload = undefined;
    this.revision?.answer(packed ? undefined : OPTIONS_LOST);
    this.revision = undefined;
    if (!packed) this.endStart(OPTIONS_LOST);
  }

  private giveUpRevision(): void {
    this.cancelFetch?.();
    this.arrivingMemory.release();
    this.endRevision(undefined);
  }

  /** If the match can start, seats everyone for good and says how. */
  seatEveryone(): Seating | undefined {
    const { config, roster, startRequest } = this;
    if (!this.payload) return undefined;
    const { players } = this;
    let count = seatCount(config);
    // A backend that fixes the players has also decided who sits where.
    const hasFixedSeats = !config.lobby || this.arrangement?.fixesPlayers;
    if (config.lobby) {
      const isAwaited = (seat: number): boolean => !config.vacant.includes(seat) && !roster.get(seat);
      if (
        !startRequest ||
        (hasFixedSeats ? seatsUpTo(count).some(isAwaited) : players.length === 0) ||
        players.some((member) => !member.link || (!member.ready && member !== roster.owner))
      )
        return undefined;
      if (!config.saved && !hasFixedSeats) {
        count = Math.max(players.length, startRequest.players);
        for (const [seat, member] of players.entries()) member.id = seat;
      }
    } else {
      const awaited = players.filter(({ id }) => !config.vacant.includes(id));
      // Someone whose name has led them to a vacant seat is still one of the `players` people to wait for.
      const counted = players.filter(
        (each) => awaited.includes(each) || isSeatedByName(config.savedNames, each),
      );
      const areEnough = (members: Member[], least: number): boolean =>
        members.length >= least && members.every(({ ready }) => ready);
      if (
        !areEnough(awaited, Math.min(config.players, count - config.vacant.length)) &&
        !areEnough(counted, config.players)
      )
        return undefined;
    }
    if (config.saved) {
      reseatByName(config.savedNames, players);
      const { seed, vacant, playerData } = config.saved;
      return { seed, players: count, vacant, playerData };
    }
    return {
      seed: config.seed,
      players: count,
      vacant: hasFixedSeats ? config.vacant : seatsUpTo(count).slice(players.length),
      playerData: seatsUpTo(count).map((seat) => roster.get(seat)?.data ?? null),
    };
  }
}

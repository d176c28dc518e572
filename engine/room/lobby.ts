import { checksumOf } from '../../sim/hash.ts';
import { seatsUpTo } from '../../sim/spec.ts';
import type { Seating } from '../protocol/log.ts';
import { type ClientMessage, ROOM, type SetupPayload, setupPayloadShape } from '../protocol/messages.ts';
import { tryUnpack } from '../protocol/shape.ts';
import { Transfers } from '../protocol/transfers.ts';
import type { Member } from './member.ts';
import type { MemoryBudget, Reservation } from './memory-budget.ts';
import { type RoomConfig, seatCount } from './room-config.ts';
import type { Roster } from './roster.ts';

export interface LobbyPorts {
  now(): number;
  expel(member: Member, code: string, message: string): void;
  close(code: string, message: string): void;
}

const PAYLOAD_WAIT_MS = 30_000;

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
  private startRequest: ClientMessage<'start'> | undefined;

  constructor(
    private readonly config: RoomConfig,
    private readonly roster: Roster,
    private readonly maxBytes: number,
    private readonly memory: MemoryBudget,
    private readonly ports: LobbyPorts,
  ) {
    this.heldMemory = memory.reserve();
    this.arrivingMemory = memory.reserve();
    this.transfers = new Transfers({
      now: ports.now,
      send: (to, bytes) => roster.get(to)?.send({ kind: 'side', peer: ROOM, bytes }),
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

  fetchPayload(owner: Member): void {
    this.cancelFetch?.();
    this.earlierPayload = this.packedPayload ?? this.earlierPayload;
    this.hold(undefined);
    this.startRequest = undefined;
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
        this.hold(packed ?? this.earlierPayload);
        this.earlierPayload = undefined;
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

  /** Requests that come too late, or from anyone but the owner, are races and not faults: they are ignored. */
  receive(member: Member, request: ClientMessage<'ready' | 'profile' | 'revise' | 'kick' | 'start'>): void {
    if (request.kind === 'ready') {
      if (request.payload !== this.roster.payload || member.ready === request.ready) return;
      member.ready = request.ready;
    } else if (request.kind === 'profile') {
      member.name = request.name;
      member.data = request.data;
    } else if (member !== this.roster.owner || !this.config.lobby) return;
    else if (request.kind === 'revise') this.fetchPayload(member);
    else if (request.kind === 'start') this.startRequest = request;
    else {
      const kicked = this.roster.get(request.peer);
      if (kicked && kicked !== member) this.ports.expel(kicked, 'kicked', "the lobby's owner removed you");
    }
    this.roster.touch();
  }

  /** If the match can start, seats everyone for good and says how. */
  seatEveryone(): Seating | undefined {
    const { config, roster, startRequest } = this;
    if (!this.payload) return undefined;
    const players = roster.members.filter((member) => member.isPlayer).sort((a, b) => a.id - b.id);
    let count = seatCount(config);
    if (config.lobby) {
      if (
        !startRequest ||
        players.length === 0 ||
        players.some((member) => !member.link || (!member.ready && member !== roster.owner))
      )
        return undefined;
      if (!config.saved) {
        count = Math.max(players.length, startRequest.players ?? 0);
        for (const [seat, member] of players.entries()) member.id = seat;
      }
    } else {
      const awaited = players.filter(({ id }) => !config.vacant.includes(id));
      const enough = Math.min(config.players, count - config.vacant.length);
      if (awaited.length < enough || awaited.some((member) => !member.ready)) return undefined;
    }
    if (config.saved) {
      const { seed, vacant, playerData } = config.saved;
      return { seed, players: count, vacant, playerData };
    }
    return {
      seed: config.seed,
      players: count,
      vacant: config.lobby ? seatsUpTo(count).slice(players.length) : config.vacant,
      playerData: seatsUpTo(count).map((seat) => roster.get(seat)?.data ?? null),
    };
  }
}

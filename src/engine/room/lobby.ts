import { checkOf } from '../../sim/checksum.ts';
import type { Seating } from '../log.ts';
import { tryUnpack } from '../shape.ts';
import { Transfers } from '../transfers.ts';
import { ROOM, type Sent, type Terms, termsShape } from '../wire.ts';
import { type Charter, range, seatCount } from './charter.ts';
import type { Member } from './member.ts';
import type { Roster } from './roster.ts';

export interface LobbyPorts {
  now(): number;
  expel(member: Member, code: string, message: string): void;
  close(code: string, message: string): void;
}

const TERMS_WAIT_MS = 30_000;

/** Decides when a match starts and who sits where, and hands out the creator's terms, also to late joiners. */
export class Lobby {
  terms: Terms | undefined;
  readonly transfers: Transfers;
  private packedTerms: Uint8Array | undefined;
  /** They hold again if a change of options does not arrive. */
  private earlierTerms: Uint8Array | undefined;
  private cancelFetch: (() => void) | undefined;
  private wish: Sent<'start'> | undefined;

  constructor(
    private readonly charter: Charter,
    private readonly roster: Roster,
    private readonly maxBytes: number,
    private readonly ports: LobbyPorts,
  ) {
    this.transfers = new Transfers({
      now: ports.now,
      send: (to, bytes) => roster.get(to)?.send({ kind: 'side', peer: ROOM, bytes }),
      serve: () => () => (charter.thin ? undefined : this.packedTerms),
    });
  }

  hold(packed: Uint8Array | undefined): void {
    this.packedTerms = packed;
    this.terms = packed && tryUnpack(termsShape, packed);
    this.roster.terms = packed && (this.charter.thin ? 0 : checkOf(packed));
    this.roster.touch();
  }

  fetchTerms(owner: Member): void {
    this.cancelFetch?.();
    this.earlierTerms = this.packedTerms ?? this.earlierTerms;
    this.hold(undefined);
    this.wish = undefined;
    for (const member of this.roster.members) member.ready = false;
    this.cancelFetch = this.transfers.fetch({
      from: owner.id,
      topic: 'terms',
      turn: 0,
      maxBytes: this.maxBytes,
      waitMs: TERMS_WAIT_MS,
      done: (packed) => {
        this.hold(packed ?? this.earlierTerms);
        this.earlierTerms = undefined;
        if (this.terms && !this.terms.snapshot === !this.charter.saved) return;
        this.ports.close(
          'no-setup',
          `the creator's setup did not arrive, or is over the limit of ${this.maxBytes} bytes`,
        );
      },
    });
  }

  /** Requests that come too late, or from anyone but the owner, are races and not faults: they are ignored. */
  receive(member: Member, request: Sent<'ready' | 'profile' | 'revise' | 'kick' | 'start'>): void {
    if (request.kind === 'ready') {
      if (request.terms !== this.roster.terms || member.ready === request.ready) return;
      member.ready = request.ready;
    } else if (request.kind === 'profile') {
      member.name = request.name;
      member.data = request.data;
    } else if (member !== this.roster.owner || !this.charter.lobby) return;
    else if (request.kind === 'revise') this.fetchTerms(member);
    else if (request.kind === 'start') this.wish = request;
    else {
      const kicked = this.roster.get(request.peer);
      if (kicked && kicked !== member) this.ports.expel(kicked, 'kicked', "the lobby's owner removed you");
    }
    this.roster.touch();
  }

  /** If the match can start, seats everyone for good and says how. */
  seatEveryone(): Seating | undefined {
    const { charter, roster, wish } = this;
    if (!this.terms) return undefined;
    const players = roster.members.filter((member) => member.isPlayer).sort((a, b) => a.id - b.id);
    let count = seatCount(charter);
    if (charter.lobby) {
      if (
        !wish ||
        players.length === 0 ||
        players.some((member) => !member.link || (!member.ready && member !== roster.owner))
      )
        return undefined;
      if (!charter.saved) {
        count = Math.max(players.length, wish.players ?? 0);
        for (const [seat, member] of players.entries()) member.id = seat;
      }
    } else {
      const awaited = players.filter(({ id }) => !charter.vacant.includes(id));
      const enough = Math.min(charter.players, count - charter.vacant.length);
      if (awaited.length < enough || awaited.some((member) => !member.ready)) return undefined;
    }
    if (charter.saved) {
      const { seed, vacant, playerData } = charter.saved;
      return { seed, players: count, vacant, playerData };
    }
    return {
      seed: charter.seed,
      players: count,
      vacant: charter.lobby ? range(count - players.length, players.length) : charter.vacant,
      playerData: range(count).map((seat) => roster.get(seat)?.data ?? null),
    };
  }
}

import { malformed } from '../../../sim/bytes.ts';
import { MAX_MESH_PLAYERS } from '../../protocol/messages.ts';
import type { Acceptance, MeshMessage, PeerMessage, View } from '../messages.ts';
import { isQuorum, nextView } from './next-members.ts';

export type ConsensusMessage = PeerMessage<'prepare' | 'promise' | 'accept' | 'accepted' | 'outbid'>;

export interface ConsensusPorts {
  now(): number;
  /** To another member. It is lost if the link breaks, and then `repeat` is called on the next. */
  send(to: number, message: MeshMessage): void;
  /** Heard from within the timeout, and under no other charge. */
  isLive(seat: number): boolean;
  /** Those members that have left for good. */
  farewells(): readonly PeerMessage<'farewell'>[];
  /** Ample for a question and its answer. */
  roundMs(): number;
  testimony(): Omit<PeerMessage<'promise'>, 'kind' | 'ballot' | 'accepted'>;
  decided(view: View): void;
}

interface Proposal {
  readonly ballot: number;
  readonly startedAtMs: number;
  /** Fixed for the ballot, which outnumbers any that these took part in. */
  readonly farewells: readonly PeerMessage<'farewell'>[];
  readonly electorate: readonly number[];
  readonly promises: Map<number, PeerMessage<'promise'>>;
  readonly acceptors: Set<number>;
  view?: View;
}

const ownerOf = (ballot: number): number => ballot % MAX_MESH_PLAYERS;
/** So that no peer can use the numbers up. */
const MAX_BALLOT_LEAP = 2 ** 20;

/**
 * Decides the view that follows one view, by single-decree Paxos among its members. A member that has left
 * votes no more and has handed over what it accepted, so it is not counted: any two quorums then either
 * share a seat, or the later one knows what a leaver of the earlier one accepted.
 */
export class MembershipConsensus {
  promised = 0;
  accepted: Acceptance | undefined;
  /** Since when a decision has been wanted. */
  calledAtMs: number | undefined;
  private highest = 0;
  private highestAtMs = 0;
  private wasOutbid = false;
  private proposal: Proposal | undefined;

  constructor(
    private readonly view: View,
    private readonly self: number,
    private readonly timeoutMs: number,
    private readonly ports: ConsensusPorts,
  ) {}

  /** From its first promise until the decision, a member seals nothing. */
  get isFrozen(): boolean {
    return this.promised > 0;
  }

  get hasQuorum(): boolean {
    return isQuorum(this.electorate, this.ports.isLive);
  }

  private get electorate(): number[] {
    const left = this.ports.farewells();
    return this.view.members
      .map(({ seat }) => seat)
      .filter((seat) => !left.some((each) => each.seat === seat));
  }

  call(): void {
    if (this.calledAtMs !== undefined) return;
    this.calledAtMs = this.ports.now();
    this.highestAtMs = this.calledAtMs;
  }

  repeat(to: number): void {
    const { proposal } = this;
    if (!proposal) return;
    const { ballot, view } = proposal;
    this.ports.send(to, view ? { kind: 'accept', ballot, view } : { kind: 'prepare', ballot });
  }

  receive(from: number, message: ConsensusMessage): void {
    const { ballot } = message;
    if (ballot > this.highest + MAX_BALLOT_LEAP) throw malformed('a ballot is numbered too far ahead');
    this.call();
    this.notice(ballot);
    if (message.kind === 'prepare' || message.kind === 'accept') this.answer(from, message);
    else if (ballot === this.proposal?.ballot) {
      if (message.kind === 'promise') this.proposal.promises.set(from, message);
      else if (message.kind === 'accepted') this.proposal.acceptors.add(from);
    }
  }

  /** Call it after anything arrives, and now and then. */
  tick(): void {
    if (this.calledAtMs === undefined) return;
    const nowMs = this.ports.now();
    const farewells = this.ports.farewells();
    const lifeMs = this.timeoutMs + 2 * this.ports.roundMs();
    const earlier = this.proposal;
    if (earlier && (earlier.farewells.length !== farewells.length || nowMs > earlier.startedAtMs + lifeMs))
      this.proposal = undefined;
    if (!this.proposal && this.hasQuorum && nowMs >= this.turnAtMs(lifeMs)) this.propose(farewells, nowMs);
    const { proposal } = this;
    if (!proposal) return;
    if (!proposal.view) this.choose(proposal, nowMs);
    if (proposal.view && isQuorum(proposal.electorate, (seat) => proposal.acceptors.has(seat)))
      this.ports.decided(proposal.view);
  }

  /** The lowest live seat proposes at once. Each other waits its turn, and all let a live ballot run. */
  private turnAtMs(lifeMs: number): number {
    const { self, highest, electorate, ports } = this;
    const rank = electorate.filter((seat) => seat < self && ports.isLive(seat)).length;
    const owner = ownerOf(highest);
    const isUnderWay = highest > 0 && owner !== self && electorate.includes(owner) && ports.isLive(owner);
    // Two proposers that cannot hear each other would otherwise outbid each other for ever.
    const rounds = rank + (this.wasOutbid ? self + 1 : 0);
    return this.highestAtMs + (isUnderWay ? lifeMs : 0) + rounds * ports.roundMs();
  }

  private notice(ballot: number): void {
    if (ballot <= this.highest) return;
    this.highest = ballot;
    this.highestAtMs = this.ports.now();
    if (!this.proposal || this.proposal.ballot === ballot) return;
    this.proposal = undefined;
    this.wasOutbid = true;
  }

  private tell(to: number, message: ConsensusMessage): void {
    if (to === this.self) this.receive(to, message);
    else this.ports.send(to, message);
  }

  private answer(from: number, message: PeerMessage<'prepare' | 'accept'>): void {
    const { ballot } = message;
    if (ballot < this.promised) {
      this.tell(from, { kind: 'outbid', ballot: this.promised });
      return;
    }
    this.promised = ballot;
    if (message.kind === 'accept') {
      this.accepted = { ballot, view: message.view };
      this.tell(from, { kind: 'accepted', ballot });
    } else this.tell(from, { kind: 'promise', ballot, accepted: this.accepted, ...this.ports.testimony() });
  }

  private propose(known: readonly PeerMessage<'farewell'>[], startedAtMs: number): void {
    const farewells = known.map((each) =>
      each.number === this.view.number ? each : { ...each, promised: 0, accepted: undefined },
    );
    this.highest = Math.max(this.highest, ...farewells.map(({ promised }) => promised));
    const ballot = this.highest - ownerOf(this.highest) + MAX_MESH_PLAYERS + this.self;
    const { electorate } = this;
    this.wasOutbid = false;
    this.proposal = { ballot, startedAtMs, farewells, electorate, promises: new Map(), acceptors: new Set() };
    for (const seat of electorate) this.tell(seat, { kind: 'prepare', ballot });
  }

  private choose(proposal: Proposal, nowMs: number): void {
    const { ballot, electorate, promises, farewells } = proposal;
    // Whoever has not promised is left out, so a member is given as long as a turn would give it.
    const awaited = electorate.filter((seat) => !promises.has(seat) && this.ports.isLive(seat));
    const suspected = [...promises.values()].flatMap(({ suspicions }) => suspicions.map(({ seat }) => seat));
    const waitMs = awaited.every((seat) => suspected.includes(seat)) ? this.ports.roundMs() : this.timeoutMs;
    if (awaited.length > 0 && nowMs < proposal.startedAtMs + waitMs) return;
    if (!isQuorum(electorate, (seat) => promises.has(seat))) return;
    const [adopted] = [...promises.values(), ...farewells]
      .flatMap(({ accepted }) => accepted ?? [])
      .sort((a, b) => b.ballot - a.ballot);
    const view = adopted?.view ?? nextView(this.view, promises, farewells);
    if (!view) return;
    proposal.view = view;
    for (const seat of electorate) this.tell(seat, { kind: 'accept', ballot, view });
  }
}

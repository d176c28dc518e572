// Decides whether a run kept the protocol's promises. It reads no private field of the engine: it knows the
// messages on the relay's links, the clients' events, and which states the faults corrupted.
import assert from 'node:assert/strict';
import { summaryOf, TURN_MS } from '../game.ts';
import { checkCommands } from './commands.ts';
import { checkEnding } from './endings.ts';
import { LinkTap, type TappedRelay } from './link-tap.ts';
import { getOrAdd, MatchFacts } from './match-facts.ts';
import { checkRequests } from './requests.ts';
import { checkUncorruptedStates } from './votes.ts';

/** On a healed network: the least game time played in the last stretch, and the most that the vote lags. */
const MIN_PROGRESS_MS = 1000;
const MAX_VOTE_LAG_MS = 1600;
/** How much of its own freeze a relay may count as a player's silence. */
const UNNOTICED_FREEZE_MS = 1000;

export class Judge {
  /** The kinds of thing that happened, so that a test can tell that the faults reach them all. */
  readonly seen = new Set<string>();
  readonly taps: LinkTap[] = [];
  /** A founder who missed the start of a match that has since been abandoned founds another. */
  readonly matches: MatchFacts[] = [];
  /** Each a client's id and a code. */
  readonly refusals = new Set<string>();
  relaysHadFaults = false;
  private readonly desyncs = new Map<object, number>();
  private failure: Error | undefined;

  constructor(
    readonly clients,
    private readonly clock,
    readonly settings,
  ) {}

  get nowMs(): number {
    return this.clock.now();
  }

  /** Runs a check from within the engine, which would catch its exception. The first failure is kept. */
  guard(check: () => void) {
    try {
      if (!this.failure) check();
    } catch (error) {
      this.failure = error;
      error.message = `${error.message.split('\n')[0]} (at ${Math.round(this.nowMs)} ms)`;
    }
  }

  throwIfFailed() {
    if (this.failure) throw this.failure;
  }

  relayFreezes(durationMs) {
    this.seen.add('relay froze');
    const facts = this.matches.at(-1);
    const excusedMs = Math.max(0, durationMs - UNNOTICED_FREEZE_MS);
    for (const seat of facts?.seats ?? []) seat.excuse(excusedMs);
    if (facts) facts.attendedAtMs += excusedMs;
  }

  tap(link, hello, relay: TappedRelay) {
    const tap = new LinkTap(link, this.clients[Number(hello.name)], relay, this);
    this.taps.push(tap);
    const facts = this.matches.at(-1);
    if (facts && hello.players && !hello.resume && hello.claim !== 'return')
      facts.nameWantedAtMs = this.nowMs;
    return tap;
  }

  heardFromPlayer(facts: MatchFacts) {
    facts.heardFromPlayer(this.nowMs, !this.relaysHadFaults && !this.seen.has('relay froze'));
  }

  lastTapOf(client) {
    return this.taps.findLast((tap) => tap.client === client && tap.facts);
  }

  desyncsOf(client) {
    return this.desyncs.get(client) ?? 0;
  }

  /** The match that a link has just been sent the start of. */
  matchOf({ relay, start, openedAtMs }: LinkTap) {
    const key = relay.matchKey();
    const known = this.matches.find((facts) => facts.key === key);
    if (known) return known;
    const earlier = this.matches.at(-1);
    assert.ok(earlier?.mayBeOver(this.nowMs) ?? true, 'a second match started while the first was under way');
    if (earlier) this.seen.add('founded again');
    // A founder's timeout may have been running since it connected, which was before the start.
    const waiting = this.taps.filter((tap) => !tap.facts).map((tap) => tap.openedAtMs);
    const facts = new MatchFacts(key, start.players, Math.min(openedAtMs, ...waiting), this.settings);
    facts.attendedAtMs = this.nowMs;
    for (const player of start.founders) facts.seats[player].isHeld = true;
    this.matches.push(facts);
    return facts;
  }

  /** The client has been given its match. */
  started(client) {
    this.guard(() => this.lastTapOf(client).facts.clients.push(client));
  }

  /** Listens to the peer, since without snapshots a joiner runs the log before it is given its match. */
  watch(client) {
    const { peer, id } = client;
    const on = (name, check) =>
      peer.events.on(name, (event) => this.guard(() => check(event, this.lastTapOf(client).facts)));
    on('turn', ({ turn, commands, joined, left, hash }, facts) => {
      const text = JSON.stringify([commands, joined, left]);
      const first = getOrAdd(facts.inputs, turn, { commands, text });
      assert.equal(text, first.text, `client ${id} ran another turn ${turn} than the others`);
      const checksum = Number.parseInt(hash.slice(-8), 16);
      const summary = summaryOf(peer.playhead.world.state);
      getOrAdd(facts.results, turn, []).push({ client, checksum, summary, isCorrupted: client.isCorrupted });
    });
    on('reset', ({ cause }) => this.seen.add(cause));
    on('refused', () => assert.ok(peer.ending, `a command of client ${id} was refused in mid-match`));
    on('desync', ({ turn, odd }, facts) => {
      const isExplained = [...facts.results].some(
        ([each, results]) => each <= turn && results.some(({ isCorrupted }) => isCorrupted),
      );
      assert.ok(isExplained, `client ${id} reported a desync on turn ${turn}, with nothing corrupted`);
      if (odd.includes(this.lastTapOf(client).id)) this.desyncs.set(client, this.desyncsOf(client) + 1);
    });
  }

  ended(client) {
    if (client.machine.isAlive) this.guard(() => checkEnding(client, this));
  }

  /** Throws unless all was in order, and every living client has played on since it was at `turnsBefore`. */
  conclude(turnsBefore) {
    this.throwIfFailed();
    for (const facts of this.matches) checkUncorruptedStates(facts);
    for (const client of this.clients.filter((each) => each.isLiving && !this.isInLobby(each)))
      this.checkProgress(client, turnsBefore[client.id]);
    for (const facts of this.matches) checkCommands(facts);
    checkRequests(this);
  }

  /**
   * Founders rightly wait for someone to take the seat of one who was lost before the start. So does a founder
   * who missed a whole match, and has opened the room again.
   */
  private isInLobby(client) {
    const facts = this.lastTapOf(client)?.facts;
    return !facts || (!client.heard.start && facts.mayBeOver(this.nowMs));
  }

  private checkProgress(client, turnBefore) {
    const { id, match } = client;
    const status = JSON.stringify(match?.status ?? 'without a state');
    assert.ok((match?.turn - turnBefore) * TURN_MS >= MIN_PROGRESS_MS, `client ${id} is stuck: ${status}`);
    const { agreed, results, clients } = this.lastTapOf(client).facts;
    // A player whose link was bad keeps a long delay for a while, and the vote waits for it.
    const voters = clients.filter((each) => each.isLiving && each.match.player >= 0);
    const slowestTurn = Math.min(match.turn, ...voters.map((each) => each.match.turn));
    const turn = slowestTurn - Math.ceil(MAX_VOTE_LAG_MS / TURN_MS);
    if (turn <= 0) return;
    assert.ok(agreed.has(turn), `checksums are no longer compared by turn ${turn}`);
    const own = results.get(turn).findLast((result) => result.client === client);
    assert.equal(
      own.checksum,
      agreed.get(turn),
      `client ${id} plays on with a state that is not the agreed one`,
    );
    const other = results.get(turn).findLast((result) => result.client.isLiving);
    assert.equal(
      own.summary,
      other.summary,
      `clients ${id} and ${other.client.id} play on with different states`,
    );
    this.seen.add('played on');
    this.seen.add(`played on, hashing the ${this.settings.variant.hashing}`);
  }
}

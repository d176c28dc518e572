// A lobby whose links break while its owner changes the options, kicks and starts, and everyone talks.
import assert from 'node:assert/strict';
import { startPeer } from '../../../match/join.ts';
import { lobbyOf } from '../../../match/lobby.ts';
import { joinRequest } from '../../../match/request.ts';
import { createRandom } from '../../../sim/numbers/random.ts';
import { VirtualNetwork } from '../../../testkit/network/virtual-network.ts';
import { ledger } from '../../support/ledger.ts';
import { checkAllHeard, checkHeardOnceInOrder, Requests } from './judge/requests.ts';

const FAULTS_MS = 8000;
const HEAL_MS = 20_000;
/** Options of several pieces, so that a link can break in the middle of their upload. */
const LARGE_BYTES = 200_000;

class Visitor {
  readonly requests: Requests;
  readonly machine;
  readonly lobby;
  match;
  endedWith: string | undefined;

  constructor(
    network,
    readonly name: string,
    link,
  ) {
    this.machine = network.machine(link);
    this.requests = new Requests(name, network.clock);
    const request = joinRequest(ledger, { room: 'r', name }, { lobby: true });
    const outcome = {
      started: (match) => {
        this.match = match;
      },
      failed: ({ code }) => {
        this.endedWith = code;
      },
    };
    const peer = startPeer(ledger, request, { transport: network.transport(this.machine) }, outcome);
    this.lobby = lobbyOf(peer, peer.source.lobby, undefined);
    this.requests.listenTo(this.lobby);
    network.clock.run(1000);
  }

  get isOwner() {
    return !this.match && !this.endedWith && this.lobby.self === this.lobby.owner;
  }
}

function judge([owner, ...guests]: Visitor[], pest: Visitor) {
  const { requests } = owner;
  const living = [owner, ...guests].filter(({ endedWith }) => !endedWith);
  checkHeardOnceInOrder([owner, ...guests].map((each) => each.requests));
  checkAllHeard(living.map((each) => each.requests));
  const options = requests.unreported('setOptions');
  for (const { name, lobby, match } of living) {
    if (options)
      assert.equal(lobby.options?.number, options.value.number, `${name} lacks the latest options`);
    if (requests.unreported('start')) assert.ok(match, `the start vanished for ${name}`);
  }
  if (requests.unreported('kick')) assert.equal(pest.endedWith, 'kicked', 'the kick vanished');
  for (const guest of guests)
    assert.ok(guest === pest || guest.endedWith !== 'kicked', `${guest.name} was kicked`);
}

/** Returns the kinds of thing that happened, and throws with the seed if a promise was broken. */
export function runLobbyFaults(seed: number): string[] {
  const random = createRandom(`lobby ${seed}`);
  const network = new VirtualNetwork(seed);
  const { clock } = network;
  const story: string[] = [];
  const visitors = ['owner', 'pest', 'guest', 'steady'].map(
    (name) => new Visitor(network, name, { rttMs: random.pick([0, 30, 200]), jitterMs: 5 }),
  );
  const [owner, pest, guest] = visitors;
  const at = (afterMs, what, act) =>
    clock.after(afterMs, () => {
      story.push(`${Math.round(clock.now())} ms: ${what}`);
      act();
    });
  const asOwner = (afterMs, name, value) =>
    at(afterMs, name, () => owner.isOwner && owner.requests.call(owner.lobby, name, value()));

  // One member's link never breaks, so the room lasts and has all the chat.
  for (let count = random.int(1, 5); count > 0; count--) {
    const { name, machine } = random.pick([owner, owner, pest, guest]);
    const [fault, outageMs] = [random.pick(['cut', 'blackhole']), random.pick([0, 0, 1500, 7000])];
    at(random.int(0, FAULTS_MS), `${fault} for ${outageMs} ms, ${name}`, () => {
      machine.offlineUntilMs = clock.now() + outageMs;
      machine[fault]();
    });
  }
  for (let count = 0; count < 12; count++) {
    const { name, requests, lobby } = random.pick(visitors);
    const everyone = visitors.map((each) => each.requests);
    at(random.int(0, FAULTS_MS), `chat, ${name}`, () => requests.say(lobby, everyone));
  }
  for (let number = random.int(0, 3); number > 0; number--)
    asOwner(random.int(0, FAULTS_MS), 'setOptions', () => ({ number, map: new Uint8Array(LARGE_BYTES) }));
  asOwner(
    random.int(0, FAULTS_MS),
    'kick',
    () => owner.lobby.members.find(({ name }) => name === 'pest')?.id ?? 255,
  );
  asOwner(random.int(0, FAULTS_MS), 'start', () => ({ players: 4 }));

  try {
    clock.run(FAULTS_MS + HEAL_MS / 2);
    for (const { lobby } of visitors) lobby.setReady();
    clock.run(HEAL_MS / 2);
    judge(visitors, pest);
  } catch (cause) {
    throw new Error([`seed ${seed}, in the lobby: ${cause.message}`, ...story].join('\n  '), { cause });
  }
  const outcome = (call) => `${call} ${owner.requests.unreported(call) ? 'done' : 'failed'}`;
  return Object.keys(owner.requests.last).map(outcome);
}

// One multipath link whose channel is cut, healed and closed, with the traffic and the faults drawn from a seed.
import assert from 'node:assert/strict';
import { Reader, Writer } from '../../../sim/bytes.ts';
import { createRandom } from '../../../sim/numbers/random.ts';
import { VirtualNetwork } from '../../../testkit/network/virtual-network.ts';
import { VirtualChannels } from './virtual-channels.ts';

const FAULTS_MS = 20_000;
/** Longer than the longest wait for a new channel, and then for its rest. */
const RECOVERY_MS = 120_000;

/** One end's program. It numbers what it sends, and judges what it receives by what the other end sent. */
class Talker {
  link;
  other: Talker;
  closedWith: string | undefined;
  readonly sent = [];
  /** The longest that an ordinary message from the other end has taken. */
  slowestMs = 0;
  /** What the other end has sent, and this one has yet to receive. */
  readonly awaited = [];

  constructor(
    readonly machine,
    private readonly clock,
  ) {}

  send(size = 8, isBulk = false) {
    const bytes = new Uint8Array(size).fill(this.sent.length);
    bytes.set(new Writer().byte(1).uint32(this.sent.length).take());
    this.sent.push({ bytes, isBulk, atMs: this.clock.now() });
    this.other.awaited.push(this.sent.at(-1));
    this.link.send(bytes, isBulk);
  }

  readonly events = {
    message: (bytes) => {
      const message = this.other.sent[new Reader(bytes, 1).uint32()];
      assert.ok(message && Buffer.compare(bytes, message.bytes) === 0, 'a message came that was never sent');
      const place = this.awaited.indexOf(message);
      assert.ok(place >= 0, 'a message came twice');
      const overtaken = this.awaited.slice(0, place);
      assert.ok(
        overtaken.every(({ isBulk }) => isBulk && !message.isBulk),
        'a message came out of order',
      );
      this.awaited.splice(place, 1);
      if (!message.isBulk) this.slowestMs = Math.max(this.slowestMs, this.clock.now() - message.atMs);
    },
    close: (reason) => {
      assert.equal(this.closedWith, undefined, 'a link closed twice');
      this.closedWith = reason;
    },
  };
}

/** A client and a relay whose socket has just carried the first message. */
export function connected(seed, conditions) {
  const network = new VirtualNetwork(seed);
  const { clock } = network;
  const channels = new VirtualChannels(network);
  const client = new Talker(network.machine(conditions), clock);
  const relay = new Talker(network.relay.machine, clock);
  client.other = relay;
  relay.other = client;
  network.relay = { machine: relay.machine, accept: (link) => Object.assign(relay, { link }).events };
  client.link = channels.dial(client.machine)({ ...client.events, open: () => client.send() });
  assert.ok(clock.run(60_000, () => client.sent.length > 0 && relay.awaited.length === 0));
  const talkers = [client, relay];
  const isOnChannel = () => talkers.every(({ link }) => link.isOnChannel);
  return { clock, channels, datagrams: channels.datagrams, client, relay, talkers, isOnChannel };
}

const FAULTS = {
  cutBothWays: ({ datagrams, client, relay }) => datagrams.partition([client.machine], [relay.machine]),
  cutOneWay: ({ datagrams }, { machine, other }) => datagrams.cut(machine, other.machine),
  heal: ({ datagrams }) => datagrams.heal(),
  blip({ datagrams, clock }, { machine, other }, random) {
    datagrams.cut(machine, other.machine);
    clock.after(random.int(0, 600), () => datagrams.heal());
  },
  closeChannel({ channels }, { machine }) {
    for (const end of [...channels.ends]) if (end.machine === machine) end.events.close();
  },
  freeze: (_, { machine }, random) => machine.spend(random.int(0, 3000)),
  burst(_, talker, random) {
    for (let count = random.int(1, 400); count > 0; count--) talker.send(random.pick([5, 5, 5, 200]));
  },
};

function play(seed, random, story) {
  const conditions = {
    rttMs: random.pick([0, 30, 120, 400]),
    jitterMs: random.pick([0, 5, 50]),
    loss: random.pick([0, 0.01, 0.05]),
  };
  story.push(JSON.stringify(conditions));
  const stage = connected(seed, conditions);
  const { clock, channels, datagrams, client, talkers } = stage;
  Object.assign(datagrams, { duplication: random.pick([0, 0.1]), reordering: random.pick([0, 0.1]) });
  const endsAtMs = clock.now() + FAULTS_MS;
  const unusualShare = random.pick([0, 0.02, 0.2]);
  const talk = (talker) => {
    if (clock.now() > endsAtMs) return;
    if (random.float() < unusualShare)
      talker.send(random.pick([8, 1000, 1001, 3000]), random.int(0, 1) === 1);
    else talker.send(random.int(5, 40));
    talker.machine.after(random.pick([0, 50, 50, 50, 250]), () => talk(talker));
  };
  talkers.forEach(talk);
  for (let count = random.int(1, 12); count > 0; count--) {
    const [name, talker] = [random.pick(Object.keys(FAULTS)), random.pick(talkers)];
    clock.after(random.int(0, random.pick([1500, FAULTS_MS])), () => {
      story.push(`${Math.round(clock.now())} ms: ${name}, ${talker === client ? 'client' : 'relay'}`);
      FAULTS[name](stage, talker, random);
    });
  }
  clock.run(FAULTS_MS);

  client.machine.conditions = { rttMs: 40 };
  const hasAllCome = () => talkers.every(({ awaited }) => awaited.length === 0);
  assert.ok(clock.run(60_000, hasAllCome), 'a message was lost');
  datagrams.heal();
  clock.run(3000);
  assert.ok(clock.run(RECOVERY_MS, stage.isOnChannel), 'the link did not return to a healed channel');
  assert.deepEqual(
    talkers.map(({ closedWith }) => closedWith),
    [undefined, undefined],
    'the link closed',
  );

  const closer = random.pick(talkers);
  if (random.int(0, 1)) FAULTS.cutBothWays(stage);
  for (let count = random.int(1, 5); count > 0; count--) closer.send();
  closer.link.close();
  clock.run(5000);
  assert.ok(hasAllCome(), 'what was sent before closing was lost');
  assert.ok(closer.other.closedWith && !closer.closedWith, 'only the other end must hear of the closing');
  assert.equal(channels.ends.size, 0, 'a channel outlived its link');
  return channels;
}

/** Returns how often the ends fell back and how many channels were offered, or throws with the seed. */
export function runMultipathFaults(seed: number) {
  const story = [];
  try {
    const { moves, offers } = play(seed, createRandom(`multipath ${seed}`), story);
    // Closing moves each end off the channel too.
    return { offers, fallbacks: moves.filter(({ toChannel }) => !toChannel).length - 2 };
  } catch (cause) {
    throw new Error([`seed ${seed}: ${cause.message}`, ...story].join('\n  '), { cause });
  }
}

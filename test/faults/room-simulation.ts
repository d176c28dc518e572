// Whole matches on the shipped code, with faults drawn from one seed: first safety, then heal and demand progress.
import assert from 'node:assert/strict';
import { defineGame } from 'lockstep-rts';
import { observe } from '../../engine/playback/observed.ts';
import { startPeer } from '../../match/join.ts';
import { joinRequest } from '../../match/request.ts';
import { createRandom } from '../../sim/numbers/random.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';
import { ledger } from '../support/ledger.ts';

const TURN_MS = 200;
const FAULTS_MS = 16_000;
const HEAL_MS = 40_000;
const RUN_SPAN = 10_000;

const gameWith = (padding) =>
  defineGame({
    ...ledger,
    turnMs: TURN_MS,
    init: (context) => ({ ...ledger.init(context), padding: new Uint8Array(padding) }),
  });
/** The larger one's snapshot takes three pieces, so that a donor can die between them. */
const GAMES = [gameWith(0), gameWith(33_000)];

class Trial {
  runs = [];
  /** Turn by turn: what was sealed, and the check that was agreed. */
  log = new Map();
  agreed = new Map();
  seen = new Set();
  faulty = true;
  sending = true;

  constructor(seed) {
    this.random = createRandom(`faults ${seed}`);
    this.network = new VirtualNetwork(seed);
    this.clock = this.network.clock;
    const { random } = this;
    this.game = GAMES[random.int(0, 7) === 0 ? 1 : 0];
    const founders = random.int(1, 4);
    this.founders = founders;
    this.room = {
      room: 'r',
      seed,
      players: founders + 1,
      vacant: [founders],
      lateness: random.pick(['wait', 'skip']),
      timeoutMs: random.pick([3000, 8000]),
      budgetMs: random.pick([2000, 300_000]),
    };
  }

  link() {
    const { random } = this;
    return {
      rttMs: random.pick([0, 30, 120, 600]),
      jitterMs: random.pick([0, 5, 50]),
      loss: random.pick([0, 0, 0.03]),
    };
  }

  start(options, link = this.link()) {
    const machine = this.network.machine(link, {
      offsetMs: this.random.int(0, 1e9),
      rate: 1 + this.random.int(-50, 50) / 10_000,
    });
    const request = joinRequest(this.game, { ...this.room, ...options });
    const run = {
      id: this.runs.length,
      machine,
      secret: request.hello.secret,
      options,
      sent: 0,
      ran: -1,
      missed: false,
    };
    this.runs.push(run);
    const outcome = { started: (match) => this.watch(run, match), failed: () => {} };
    run.peer = startPeer(this.game, request, { transport: this.network.transport(machine) }, outcome);
    return run;
  }

  watch(run, match) {
    run.match = match;
    // A founder who missed the start of a match that has since been abandoned founds another.
    const hosted = this.network.registry.rooms.get('r');
    if (
      hosted &&
      hosted !== this.hosted &&
      run.options.seat < this.founders &&
      !run.options.secret &&
      this.hosted?.room.closed
    ) {
      Object.assign(this, { log: new Map(), agreed: new Map(), hosted });
      this.seen.add('founded again');
    }
    this.hosted ??= hosted;
    const { log, agreed } = this;
    const { events } = observe(match).playhead;
    const expect = (stalls, what) => {
      if (!stalls) this.failure ??= `run ${run.id}: ${what}`;
    };
    const same = (known, turn, value, what) => {
      expect((known.get(turn) ?? value) === value, `${what} of turn ${turn} differs between peers`);
      known.set(turn, value);
    };
    events.on('agreed', ({ turn, checksum }) => same(agreed, turn, checksum, 'the agreed hash'));
    match.on('turn', ({ turn, commands, joined, left }) => {
      same(log, turn, JSON.stringify({ commands, joined, left }), 'the log');
      for (const { reason } of left) this.seen.add(`departure: ${reason}`);
      expect(
        !left.some(({ reason }) => reason === 'misbehaved'),
        'an honest peer was cut off as misbehaving',
      );
    });
    match.on('reset', ({ cause }) => this.seen.add(cause));
    match.on('refused', () => expect(match.ending, 'a command was refused in mid-match'));
    match.on('desync', ({ turn }) =>
      expect(this.corruptedAt <= turn, `desync on turn ${turn}, with nothing corrupted`),
    );
    match.on('end', () => {});
    const play = () => {
      if (!this.sending || match.ending || match.player < 0) return;
      match.send({ type: 'add', n: run.id * RUN_SPAN + run.sent++ });
      run.machine.after(this.random.int(0, 700), play);
    };
    play();
  }

  get living() {
    return this.runs.filter(({ machine, peer }) => machine.isAlive && !peer.ending);
  }

  reload(run, silently) {
    run.machine.crash(silently);
    const { secret, options } = run;
    if (this.random.int(0, 4) === 0 || !run.peer.source.start) return;
    this.clock.after(this.random.int(0, 5000), () => this.faulty && this.start({ ...options, secret }));
    this.seen.add('reload');
  }

  strike() {
    const { random, clock } = this;
    if (this.living.length === 0) return;
    const run = random.pick(this.living);
    const { machine, match } = run;
    const seated = match && match.player >= 0 ? match : undefined;
    const faults = {
      delay: () => Object.assign(machine, { conditions: this.link() }),
      cut: () => machine.cut(),
      halfOpen: () => machine.blackhole(),
      outage: () => {
        machine.offlineUntilMs = clock.now() + random.int(0, 9000);
        machine[random.pick(['cut', 'blackhole'])]();
      },
      freeze: () => machine.spend(random.int(0, 4000)),
      crash: () => this.reload(run, random.int(0, 1) === 1),
      leave: () => random.int(0, 2) === 0 && match?.leave(),
      pause: () => seated?.pause(),
      resume: () => seated?.resume(),
      speed: () => seated?.setSpeed(random.pick([0.5, 1, 2])),
      lateJoin: () =>
        this.start({ players: undefined, ...random.pick([{ seat: this.founders }, { spectator: true }]) }),
      corrupt: () => {
        if (!match) return;
        match.state.sum ^= 1 << random.int(0, 30);
        this.corruptedAt = Math.min(this.corruptedAt ?? Number.POSITIVE_INFINITY, match.turn + 1);
        run.corrupted = true;
      },
      donorDies: () => {
        const { source } = run.peer;
        const send = source.sendSide.bind(source);
        source.sendSide = (to, bytes) => {
          send(to, bytes);
          if (!this.faulty || !machine.isAlive || bytes[1] !== 1) return;
          this.seen.add('donor died');
          this.reload(run, true);
        };
        this.start({ players: undefined, spectator: true });
      },
    };
    faults[random.pick(Object.keys(faults))]();
  }

  heal() {
    this.faulty = false;
    for (const { machine } of this.runs)
      Object.assign(machine, { conditions: { rttMs: 40 }, offlineUntilMs: 0 });
    const isWell = ({ match }) => match?.status.kind === 'playing' && match.status.waitingFor.length === 0;
    // Turns sealed ahead can hide a dead player for a while, so its timeout must have passed.
    const leastMs = this.runs.every(({ machine }) => machine.isAlive) ? 0 : this.room.timeoutMs + 1000;
    let wellSeconds = 0;
    for (let spentMs = 0; (wellSeconds < 4 || spentMs < leastMs) && spentMs < HEAL_MS; spentMs += 1000) {
      for (const { match } of this.living)
        if (match?.status.kind === 'paused' && match.player >= 0) match.resume();
      this.clock.run(1000);
      wellSeconds = this.living.every(isWell) ? wellSeconds + 1 : 0;
    }
  }

  /** A peer may end only for a reason that the faults explain. */
  checkEndings() {
    const hasSurvivor = this.living.some(({ match }) => match?.player >= 0);
    for (const run of this.runs) {
      const { ending } = run.peer;
      if (!ending || !run.machine.isAlive) continue;
      const why = ending.error?.code ?? ending.reason;
      this.seen.add(`end: ${why}`);
      const explained = {
        left: true,
        desync: this.corruptedAt !== undefined,
        abandoned: !hasSurvivor,
        ended: !hasSurvivor && this.corruptedAt !== undefined,
        'no-donor':
          !hasSurvivor ||
          this.corruptedAt !== undefined ||
          this.seen.has('departure: timeout') ||
          this.seen.has('reload'),
        'no-room': !this.hosted || this.hosted.room.closed || this.seen.has('founded again'),
        replaced: this.runs.some(({ id, secret }) => id !== run.id && secret === run.secret),
      };
      const whileJoining =
        ['unreachable', 'seat-taken', 'ended', 'wrong-secret', 'no-setup', 'no-room'].includes(why) &&
        !run.match;
      assert.ok(explained[why] || whileJoining, `run ${run.id} ended with ${why}: ${ending.error?.message}`);
    }
  }

  checkCommands() {
    const applied = this.runs.map(() => 0);
    for (const turn of [...this.log.keys()].sort((a, b) => a - b)) {
      for (const { n } of JSON.parse(this.log.get(turn)).commands) {
        const id = Math.floor(n / RUN_SPAN);
        assert.equal(
          n % RUN_SPAN,
          applied[id]++,
          `a command of run ${id} was lost, doubled or out of order on turn ${turn}`,
        );
      }
    }
    for (const { id, sent, match } of this.living) {
      if (match)
        assert.equal(applied[id], sent, `run ${id} sent ${sent} commands, and ${applied[id]} were applied`);
    }
  }

  checkProgress() {
    const { living } = this;
    // With a founder lost before the start, the others rightly wait for someone to take the seat.
    const started = living.filter(({ peer }) => peer.source.start);
    const before = started.map(({ match }) => match?.turn ?? Number.POSITIVE_INFINITY);
    this.sending = false;
    this.clock.run(4000);
    for (const [index, { id, match }] of started.entries()) {
      if (!match?.ending)
        assert.ok(match?.turn >= before[index] + 5, `run ${id} is stuck: ${JSON.stringify(match?.status)}`);
    }
    const turn = Math.min(...this.living.map(({ match }) => match?.turn ?? Number.POSITIVE_INFINITY));
    if (Number.isFinite(turn)) {
      assert.ok(this.agreed.has(turn - 8) || turn <= 8, `hashes are no longer compared by turn ${turn}`);
      this.seen.add('played on');
    }
  }

  play() {
    const { random, clock } = this;
    for (let seat = 0; seat < this.founders; seat++) this.start({ seat });
    // Half of the matches take their first fault while they are starting.
    const count = random.int(1, 10);
    for (let fault = 0; fault < count; fault++)
      clock.at(random.int(0, fault === 0 && random.int(0, 1) ? 1500 : FAULTS_MS), () => this.strike());
    clock.run(FAULTS_MS);
    this.heal();
    assert.equal(this.failure, undefined);
    this.checkProgress();
    assert.equal(this.failure, undefined);
    this.checkEndings();
    this.checkCommands();
    for (const { room } of this.network.registry.rooms.values()) assert.equal(room.failure, undefined);
  }
}

/** Returns the kinds of thing that happened, and throws with the seed if a promise was broken. */
export function runRoomFaults(seed) {
  const trial = new Trial(seed);
  try {
    trial.play();
  } catch (cause) {
    throw new Error(`seed ${seed} (npm run soak -- room --from ${seed} --count 1): ${cause.message}`, {
      cause,
    });
  }
  return trial.seen;
}

// What can happen to a client. Each fault takes the scenario and a living client.
import { corruptState } from './game.ts';
import { FAULTS_MS } from './scenario.ts';

const seated = ({ match }) => (match?.player >= 0 ? match : undefined);

function crash(scenario, client, silently) {
  const { random, clock } = scenario;
  client.machine.crash(silently);
  if (random.int(0, 4) === 0 || !client.heard.start) return;
  scenario.judge.seen.add('reload');
  const options = { ...client.options, secret: client.secret };
  clock.after(random.int(0, 5000), () => scenario.isFaulty && scenario.start(options));
}

function corrupt(scenario, client) {
  if (!client.match || !client.isLiving || !scenario.isFaulty) return;
  corruptState(client.match.state, scenario.settings.variant, scenario.random);
  client.isCorrupted = true;
}

function lateJoin(scenario) {
  const { random, vacant } = scenario;
  scenario.startLate(random.pick([{ seat: random.pick(vacant) }, { spectator: true }]));
}

/** No two calls ask for the same speed, so the judge can find each in the log. */
function changeSpeed(scenario, client) {
  const speed = scenario.random.pick([0.5, 1, 2]) + ++scenario.speedChanges / 100;
  if (seated(client)) client.requests.call(client.match, 'setSpeed', speed);
}

export const CLIENT_FAULTS = {
  newLinkQuality: (scenario, { machine }) => Object.assign(machine, { conditions: scenario.drawLink() }),
  cut: (_, { machine }) => machine.cut(),
  halfOpen: (_, { machine }) => machine.blackhole(),
  outage({ clock, random }, { machine }) {
    machine.offlineUntilMs = clock.now() + random.int(0, 9000);
    machine[random.pick(['cut', 'blackhole'])]();
  },
  freeze: ({ random }, { machine }) => machine.spend(random.int(0, 4000)),
  crash: (scenario, client) => crash(scenario, client, scenario.random.int(0, 1) === 1),
  secondTab: (scenario, client) =>
    seated(client) && scenario.start({ ...client.options, secret: client.secret }),
  leave: ({ random }, client) => random.int(0, 2) === 0 && client.match && client.leave(),
  pause: (_, client) => seated(client) && client.pause(),
  resume: (_, client) => seated(client)?.resume(),
  speed: changeSpeed,
  /** The link breaks before the request has left, or before its answer is back. */
  askAsLinkBreaks(scenario, client) {
    const { random, clock } = scenario;
    const [ask, fault] = [random.pick(['pause', 'speed']), random.pick(['cut', 'halfOpen', 'outage'])];
    clock.after(
      random.int(0, 300),
      () => scenario.isFaulty && client.isLiving && CLIENT_FAULTS[ask](scenario, client),
    );
    clock.after(150, () => scenario.isFaulty && CLIENT_FAULTS[fault](scenario, client));
  },
  everyoneReloads(scenario) {
    const { random, living, judge, settings } = scenario;
    judge.seen.add(settings.ageMs > 0 ? 'everyone reloaded in an old match' : 'everyone reloaded');
    for (const client of living) crash(scenario, client, random.chance(0.5));
  },
  /** For longer than the timeout, and sometimes than the room holds their seats. */
  everyoneSleeps({ random, living, judge, settings }) {
    const durationMs = settings.timeoutMs + random.int(0, 8000);
    judge.seen.add('everyone slept');
    for (const { machine } of living) {
      machine.spend(durationMs + random.int(0, 1000));
      machine[random.pick(['cut', 'blackhole'])]();
    }
  },
  /** The client misses the end of its match, and comes back afterwards. */
  endWithout(scenario, client) {
    const { random, clock, living, settings } = scenario;
    const finisher = living.find((other) => other !== client && seated(other));
    if (!finisher || !seated(client) || random.chance(0.5)) return;
    client.machine.crash(true);
    finisher.send({ type: 'finish' });
    const options = { ...client.options, secret: client.secret };
    clock.after(settings.timeoutMs + random.int(0, 4000), () => scenario.isFaulty && scenario.start(options));
  },
  lateJoin,
  corrupt,
  /** As a bug in the game would, it corrupts the state again after each repair. */
  corruptForGood(scenario, client) {
    corrupt(scenario, client);
    client.match?.on('reset', () => client.machine.after(0, () => corrupt(scenario, client)));
  },
  /** The next client to donate a state dies doing so. */
  donorDies(scenario) {
    const { living } = scenario;
    for (const donor of living) {
      donor.onPieceSent = () => {
        for (const client of living) client.onPieceSent = undefined;
        if (!scenario.isFaulty) return;
        scenario.judge.seen.add('donor died');
        scenario.note(`client ${donor.id} dies as a donor`);
        crash(scenario, donor, true);
      };
    }
    lateJoin(scenario);
  },
};

/** The one relay of the room simulation stops for a while, often for longer than the match's timeout. */
export function freezeRelay(scenario) {
  const { machine } = scenario.network.relay;
  const durationMs = scenario.random.int(0, 12_000);
  scenario.note(`the relay freezes for ${durationMs} ms`);
  scenario.judge.relayFreezes(durationMs);
  machine.spend(durationMs);
  // Node runs its timers before it reads its sockets, so what the clients sent meanwhile may not save them.
  if (scenario.random.int(0, 1) === 0) machine.blackhole();
}

/** Calls `strike` at `count` random times. Half of the matches take their first fault while they are starting. */
export function atRandomTimes({ random, clock }, count, strike) {
  for (let fault = 0; fault < count; fault++)
    clock.after(random.int(0, fault === 0 && random.int(0, 1) ? 1500 : FAULTS_MS), strike);
}

export function strikeClient(scenario) {
  const { random, living } = scenario;
  if (living.length === 0) return;
  const client = random.pick(living);
  const name = random.pick(Object.keys(CLIENT_FAULTS));
  scenario.note(`${name}, client ${client.id}`);
  CLIENT_FAULTS[name](scenario, client);
}

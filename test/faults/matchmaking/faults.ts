import { RELAY_FAULTS } from '../store/faults.ts';

const SEEKER_FAULTS = {
  cancel: (seeker) => seeker.cancel(),
  closePage: (seeker) => seeker.crash(false),
  losePower: (seeker) => seeker.crash(true),
  cut: ({ machine }) => machine.cut(),
  blackhole: ({ machine }) => machine.blackhole(),
  freeze: ({ machine }, { random }) => machine.spend(random.int(0, 7000)),
  outage({ machine }, { random, clock }) {
    machine.offlineUntilMs = clock.now() + random.int(0, 7000);
    machine.cut();
  },
};

/** Strikes a seeker once: at any time, or in the moments after its pairing, where most can go wrong. */
export function planFault(scenario, seeker) {
  const { random, clock } = scenario;
  const name = random.pick([...Object.keys(SEEKER_FAULTS), 'cancel']);
  const strikeWithin = (mostMs) =>
    clock.after(random.int(0, mostMs), () => {
      if (seeker.match) return;
      scenario.note(`${name}, seeker ${seeker.id}`);
      SEEKER_FAULTS[name](seeker, scenario);
    });
  if (random.int(0, 2) === 0) strikeWithin(4000);
  else seeker.onPairing = () => strikeWithin(random.pick([0, 200, 1500]));
}

export function strikeRelay(scenario) {
  const { random, hosting, judge } = scenario;
  const running = hosting.slots.filter((relay) => relay.isRunning && !relay.isClosing);
  if (running.length === 0) return;
  const relay = random.pick(running);
  const name = random.pick([...Object.keys(RELAY_FAULTS), 'kill', 'kill', 'shutDown']);
  scenario.note(`${name}, relay ${relay.id}`);
  judge.relaysHadFaults = true;
  RELAY_FAULTS[name](scenario, relay);
}

/** As in a failover. What the rooms do about their own lost writes is the store simulation's concern. */
export function loseListWrites(scenario) {
  const lose = scenario.hosting.redis.checkpoint('lockstep:{list}');
  scenario.clock.after(scenario.random.pick([300, 2000]), () => {
    scenario.note("Redis loses the room list's last writes");
    lose();
  });
}

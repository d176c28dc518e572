// The last act of a store simulation: the match ends, and relays fail at the worst moments for its report.
import { failOver, RELAY_FAULTS, strikeRelay } from './faults.ts';
import { STORED_ROOM_MS } from './relay-process.ts';

const FAULTS_MS = 6000;

function kill(scenario, relay, when) {
  const { clock, hosting, judge, isFaulty } = scenario;
  if (!isFaulty || !relay?.isRunning || clock.now() < hosting.sparedUntilMs) return;
  scenario.note(`kill ${when}, relay ${relay.id}`);
  judge.relaysHadFaults = true;
  relay.isUndisturbed = false;
  RELAY_FAULTS.kill(scenario, relay);
}

/** Yields each time to let pass. A long match outlasts the time after which relays look at the draft of its report. */
export function* endUnderFaults(scenario, isLong: boolean) {
  if (isLong) yield STORED_ROOM_MS;
  const { clock, random, hosting, living } = scenario;
  const killHolder = (when) => kill(scenario, hosting.storeJudge.holder, when);
  const vanish = () => {
    for (const { machine } of scenario.living) machine.crash(true);
  };
  const finisher = living.find(({ match }) => match?.player >= 0);
  const plan = finisher
    ? random.pick(['at the result', 'in the hook', 'at random', 'with everyone'])
    : 'with everyone';
  scenario.note(`the match is to end, with a fault ${plan}`);
  scenario.isFaulty = true;
  if (plan !== 'with everyone') finisher.send({ type: 'finish' });
  if (plan === 'with everyone') {
    killHolder(plan);
    vanish();
  } else if (plan === 'at the result')
    finisher.match.on('end', () => {
      killHolder(plan);
      if (random.chance(0.5)) clock.after(0, vanish);
    });
  else if (plan === 'in the hook')
    hosting.reportJudge.onCall = (relay) =>
      random.chance(0.7) && clock.after(0, () => kill(scenario, relay, plan));
  else {
    for (let count = random.int(0, 3); count > 0; count--)
      clock.after(random.int(0, 1500), () => strikeRelay(scenario));
    if (random.chance(0.5)) failOver(scenario);
  }
  yield FAULTS_MS;
  scenario.isFaulty = hosting.reportJudge.isHookFaulty = false;
  hosting.heal();
  yield 2 * FAULTS_MS;
  vanish();
  for (let waitedMs = 0; waitedMs < 3 * STORED_ROOM_MS && !hosting.reportJudge.isDone; waitedMs += 1000)
    yield 1000;
  scenario.judge.throwIfFailed();
  hosting.reportJudge.conclude();
}

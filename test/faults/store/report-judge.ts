// The program behind `onEnd`, which fails while faults last, and what it may demand of the reports that it gets.
import assert from 'node:assert/strict';
import { matchIdOf, OUTBOX_KEYS, roomKeysOf } from '../../../server/stores/redis-keys.ts';

const [ROOM_KEY, LOG_KEY] = roomKeysOf('r');
const endingOf = ({ reason, turn, agreed, result }) => ({ reason, turn, agreed, result });

export class ReportJudge {
  isHookFaulty = true;
  /** Called as a relay calls the hook. */
  onCall: ((relay) => void) | undefined;
  /** By a match's stream, the id that its report must have. */
  private readonly ids = new Map<object, string>();
  private readonly calls = [];
  private readonly delivered = new Set<string>();

  constructor(
    private readonly redis,
    private readonly scenario,
  ) {}

  /** Call it after each script. */
  noteMatch() {
    const [log, match] = [this.redis.get(LOG_KEY), this.redis.get(ROOM_KEY)?.get('match')];
    if (log && match) this.ids.set(log, matchIdOf('r', match));
  }

  /** A relay's `onEnd`. A report counts as delivered only if the relay lives to hear that it was. */
  hook(relay, report) {
    const { random, judge } = this.scenario;
    const fate = this.isHookFaulty ? random.pick(['works', 'works', 'throws', 'hangs']) : 'works';
    this.scenario.note(`relay ${relay.id} reports ${report.reason} for ${report.id}, and the hook ${fate}`);
    judge.guard(() => this.checkCall(report));
    this.calls.push({ relay, report });
    this.onCall?.(relay);
    if (fate === 'throws') throw new Error('the hook failed');
    return new Promise((resolve) => {
      if (fate === 'hangs') return;
      relay.machine.after(random.int(0, 300), () => resolve(this.delivered.add(report.id)));
    });
  }

  get isDone() {
    const isEmpty = OUTBOX_KEYS.every((key) => !this.redis.get(key));
    return isEmpty && this.scenario.judge.matches.every(({ key }) => this.delivered.has(this.ids.get(key)));
  }

  conclude() {
    for (const facts of this.scenario.judge.matches) {
      const id = this.ids.get(facts.key);
      assert.ok(this.delivered.has(id), `the match ${id} was never reported`);
      this.checkAgainst(facts, this.calls.find(({ report }) => report.id === id).report);
    }
    assert.ok(this.isDone, 'a report that was delivered is still in the store');
  }

  private checkCall(report) {
    const { seen } = this.scenario.judge;
    const earlier = this.calls.filter((call) => call.report.id === report.id);
    seen.add(`reported: ${report.reason}`);
    if (earlier.some(({ relay }) => !relay.isRunning)) seen.add('reported after a crash');
    if (earlier.length > 0)
      assert.deepEqual(endingOf(report), endingOf(earlier[0].report), 'two reports with one id differ');
    else if (report.replay)
      assert.ok(this.redis.get(report.replay), 'a report names a replay that is not there');
  }

  private checkAgainst({ clients, agreed, lastTurn }, report) {
    const finished = clients.map(({ match }) => match.ending).find((each) => each?.reason === 'finished');
    if (finished && agreed.has(finished.turn)) {
      const expected = endingOf({ ...finished, agreed: true });
      assert.deepEqual(
        endingOf(report),
        expected,
        `players saw a result, and the report says ${report.reason}`,
      );
    } else if (report.reason !== 'finished')
      assert.ok(!report.agreed && lastTurn <= (report.turn ?? lastTurn), 'a match went on after its report');
  }
}

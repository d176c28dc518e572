// Each pause, change of speed and line of chat takes effect once, or its sender is told that it failed.
import assert from 'node:assert/strict';

/** One program's calls, and what it heard of them and of the others' chat. */
export class Requests {
  readonly lines: { text: string; listeners: Requests[] }[] = [];
  readonly heard: string[] = [];
  readonly failures: { call: string; text?: string; atMs: number }[] = [];
  /** The latest call of each kind. An earlier one may rightly have been replaced by it. */
  readonly last: Record<string, { atMs: number; value }> = {};

  constructor(
    readonly name: string,
    private readonly clock,
  ) {}

  /** `room` is a match or a lobby. */
  listenTo(room) {
    room.on('chat', ({ text }) => this.heard.push(text));
    room.on('requestFailed', (failure) => this.failures.push({ ...failure, atMs: this.clock.now() }));
  }

  /** No two lines are alike. `listeners` are those who are in the room now. */
  say(room, listeners: Requests[]) {
    const text = `${this.name} says ${this.lines.length}`;
    this.lines.push({ text, listeners });
    room.chat(text);
  }

  call(room, name, value?) {
    this.last[name] = { atMs: this.clock.now(), value };
    room[name](value);
  }

  /** The latest such call, if there was one and no failure has been reported since. */
  unreported(name) {
    const last = this.last[name];
    return last && !this.failures.some(({ call, atMs }) => call === name && atMs >= last.atMs)
      ? last
      : undefined;
  }
}

export function checkHeardOnceInOrder(everyone: Requests[]) {
  for (const listener of everyone)
    for (const { lines } of everyone) {
      const said = lines.map(({ text }) => text);
      const heard = listener.heard.filter((text) => said.includes(text));
      const expected = said.filter((text) => heard.includes(text));
      assert.deepEqual(heard, expected, `${listener.name} heard a line twice or out of order`);
    }
}

/** For programs that are still in one room, which has run without a break. */
export function checkAllHeard(living: Requests[]) {
  for (const { lines, failures } of living)
    for (const { text, listeners } of lines.filter(
      ({ text }) => !failures.some((each) => each.text === text),
    ))
      for (const listener of listeners.filter((each) => living.includes(each)))
        assert.ok(
          listener.heard.includes(text),
          `${listener.name} never heard "${text}", and nobody was told`,
        );
}

/** What a relay has done and not yet stored dies with it, so where relays fail only doubles are looked for. */
export function checkRequests(judge) {
  checkHeardOnceInOrder(judge.clients.map(({ requests }) => requests));
  for (const facts of judge.matches) {
    for (const player of facts.seats.keys()) {
      const asked = facts.clients.filter(({ match }) => match.player === player);
      const pauses = asked.reduce((sum, client) => sum + client.pauses, 0);
      const logged = facts.controls.filter((entry) => entry.kind === 'pause' && entry.player === player);
      assert.ok(
        logged.length <= pauses,
        `player ${player} paused ${logged.length} times with ${pauses} calls`,
      );
    }
    if (judge.relaysHadFaults) continue;
    const living = facts.clients.filter(({ isLiving }) => isLiving);
    checkAllHeard(living.map(({ requests }) => requests));
    for (const { id, requests } of living) {
      const pause = requests.unreported('pause');
      assert.ok(!pause || facts.pausedUntilMs >= pause.atMs, `the pause of client ${id} vanished`);
      const speed = requests.unreported('setSpeed');
      const isLogged = facts.controls.some(({ percent }) => percent === Math.round(speed?.value * 100));
      assert.ok(!speed || isLogged, `the speed of client ${id} vanished`);
      if (requests.failures.length > 0) judge.seen.add('request failed');
    }
  }
}

import { defineGame, quickMatch } from 'lockstep-rts';
import { dialStream } from '../../../testkit/network/virtual-stream.ts';
import { roomTransport } from '../../../transport/transport.ts';

export const game = defineGame({
  name: 'meeting',
  version: '1',
  turnMs: 200,
  commands: {},
  init: () => ({}),
  step() {},
});

export const transportOf = (machine, { hosting }) =>
  roomTransport(
    dialStream(machine, () => hosting.server()),
    machine,
  );

/** A program that calls `quickMatch` once. Its `data` is its id, so a match's setup says who is in it. */
export class Seeker {
  match;
  error;
  /** It has cancelled, or its machine has crashed. */
  hasVanished = false;
  stage = 'connecting';
  hasReachedQueue = false;
  /** The seeds of the matches that it has loaded. A quick match's seed is its room's name. */
  readonly loaded = new Set<string>();
  /** Called once, at the next pairing. */
  onPairing: (() => void) | undefined;
  readonly startedAtMs: number;
  private readonly aborter = new AbortController();

  constructor(
    readonly id: number,
    readonly machine,
    readonly options,
    loadMs: number,
    scenario,
  ) {
    const { judge, clock } = scenario;
    this.startedAtMs = clock.now();
    quickMatch(game, {
      ...options,
      transport: transportOf(machine, scenario),
      data: id,
      signal: this.aborter.signal,
      prepare: ({ seed }) => {
        judge.loading(this);
        return new Promise((resolve) => machine.after(loadMs, () => resolve(this.loaded.add(seed))));
      },
      onProgress: ({ stage }) => {
        if (stage !== this.stage) scenario.note(`seeker ${id} is ${stage}`);
        if (stage === 'waiting' && this.stage === 'starting') judge.seen.add('waited again');
        this.stage = stage;
        this.hasReachedQueue ||= stage !== 'reconnecting';
        if (stage !== 'starting') return;
        this.onPairing?.();
        this.onPairing = undefined;
      },
    }).then(
      (match) => {
        this.match = match;
        scenario.note(`seeker ${id} has ${match.room}, with ${match.setup.playerData}`);
        judge.matched(this);
      },
      (error) => {
        this.error = error;
        scenario.note(`seeker ${id} fails: ${error.message}`);
        judge.failed(this);
      },
    );
  }

  get isSeeking() {
    return !this.match && !this.error && !this.hasVanished;
  }

  cancel() {
    this.machine.whenFree(() => {
      this.hasVanished ||= !this.match;
      this.aborter.abort();
    });
  }

  crash(silently) {
    this.hasVanished = true;
    this.machine.crash(silently);
  }
}

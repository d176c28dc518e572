import assert from 'node:assert/strict';
import type { Seeker } from './seeker.ts';

/** What must be equal for two seekers to be paired. */
export const poolOf = ({ options }) => `${options.players} in "${options.queue}"`;

/** Demands that each seeker that does not vanish gets exactly one match, and that each match is full. */
export class Judge {
  readonly seen = new Set<string>();
  relaysHadFaults = false;
  /** By seeker, the room of the match whose first turn has it. */
  private readonly rooms = new Map<Seeker, string>();
  private failure: Error | undefined;

  constructor(
    private readonly seekers: Seeker[],
    private readonly clock,
  ) {}

  /** The engine would catch what a check throws, so the first failure is kept for `throwIfFailed`. */
  guard(check: () => void) {
    try {
      if (!this.failure) check();
    } catch (error) {
      error.message = `${error.message.split('\n')[0]} (at ${Math.round(this.clock.now())} ms)`;
      this.failure = error;
    }
  }

  throwIfFailed() {
    if (this.failure) throw this.failure;
  }

  /** Those whom a seeker's match was set up with, by seat. */
  lineUpOf({ match }: Seeker): Seeker[] {
    return match.setup.playerData.filter((id) => id !== null).map((id) => this.seekers[id]);
  }

  loading({ id, error }: Seeker) {
    this.guard(() => assert.ok(!error, `seeker ${id} loads a match after it has given up`));
  }

  matched(seeker: Seeker) {
    const { match, id } = seeker;
    match.on('turn', ({ turn, left }) =>
      this.guard(() => assert.ok(turn > 1 || left.length === 0, `seeker ${id}'s first turn lacks a player`)),
    );
    match.on('end', ({ error }) =>
      this.guard(() => assert.ok(!error, `seeker ${id}'s match failed: ${error}`)),
    );
    this.guard(() => this.checkMatch(seeker));
  }

  failed({ id, error, hasVanished, hasReachedQueue, machine }: Seeker) {
    const wasCutOff = this.relaysHadFaults || machine.offlineUntilMs > 0;
    const isForced = hasVanished || (error.code === 'unreachable' && !hasReachedQueue && wasCutOff);
    this.guard(() => assert.ok(isForced, `seeker ${id} failed: ${error.code}: ${error.message}`));
  }

  conclude() {
    this.throwIfFailed();
    for (const { id, isSeeking, stage } of this.seekers)
      assert.ok(!isSeeking, `seeker ${id} is still ${stage}`);
    for (const [{ id, match, hasVanished }, room] of this.rooms) {
      assert.ok(hasVanished || match?.room === room, `seeker ${id} never got the match that it is in`);
      assert.ok(hasVanished || match.turn > 0, `seeker ${id}'s match never ran a turn`);
    }
  }

  private checkMatch(seeker: Seeker) {
    const { match, options } = seeker;
    const { room, setup } = match;
    const lineUp = this.lineUpOf(seeker);
    assert.equal(lineUp[match.player], seeker, `seeker ${seeker.id} has another's seat`);
    assert.equal(new Set(lineUp).size, lineUp.length, 'a seeker has two seats');
    assert.equal(lineUp.length + setup.vacant.length, options.players, 'a match has the wrong size');
    for (const each of lineUp) {
      assert.equal(poolOf(each), poolOf(seeker), `seeker ${each.id} is in another queue's match`);
      assert.ok(each.loaded.has(room), `a match began before seeker ${each.id} had loaded it`);
      assert.equal(this.rooms.get(each) ?? room, room, `seeker ${each.id} is in two matches`);
      this.rooms.set(each, room);
    }
    if (setup.vacant.length === 0) return;
    this.seen.add('vacant seats');
    for (const { id, options } of lineUp)
      assert.ok(lineUp.length >= options.minPlayers, `seeker ${id} did not agree to so few players`);
    const hasWaited = ({ startedAtMs, options }) => this.clock.now() - startedAtMs >= options.startAfterMs;
    assert.ok(lineUp.some(hasWaited), 'a match began with vacant seats before anyone had waited for that');
  }
}

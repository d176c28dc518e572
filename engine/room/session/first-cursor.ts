import { wholeHashTurns } from '../../../sim/libraries/traits.ts';
import type { SetupRecord } from '../../protocol/log.ts';
import type { Hello } from '../../protocol/messages.ts';
import type { Cursor, Member } from '../member.ts';
import type { Roster } from '../roster.ts';
import type { SnapshotCache } from '../snapshots/snapshot-cache.ts';
import type { LogTail } from './log-tail.ts';

/** A match this young is quicker to run from its start than to fetch. */
const SHORT_LOG_TURNS = 40;
/**
 * A joiner runs every turn that follows its snapshot, and a turn costs more in a larger state. So the room's
 * snapshot counts as recent while those turns times its size stay under this, but for 1 to 10 s.
 */
const RECENT_BYTE_TURNS = 4 * 1024 * 1024;
const MIN_RECENT_MS = 1000;
const MAX_RECENT_MS = 10_000;

export interface FirstCursorParts {
  readonly setup: SetupRecord;
  readonly origin: number;
  readonly thin: boolean;
  readonly refereed: boolean;
  readonly roster: Roster;
  readonly tail: LogTail;
  readonly cache: SnapshotCache;
}

/** Chooses where in the log a new connection starts. */
export class FirstCursor {
  constructor(private readonly parts: FirstCursorParts) {}

  /**
   * A peer goes on from where its link broke, runs the whole log, takes the room's snapshot, or else waits for a
   * newer one. `sealed` is the last turn when it came, and `lagTurns` how far it is kept behind.
   */
  choose(member: Member, resume: Hello['resume'], sealed: number, lagTurns: number): Cursor {
    const { origin, roster, tail, refereed, setup } = this.parts;
    if (resume) return tail.canFollow(resume) ? { ...resume } : this.forNewSnapshot(sealed);
    const hasDonor =
      setup.traits?.snapshots !== false &&
      (refereed || roster.listed.some((other) => other.ready && other.link && other !== member));
    if (!hasDonor) return this.withoutDonor(member) ?? this.forNewSnapshot(sealed);
    const isShort = this.lastSnapshotTurn(sealed) - lagTurns - origin <= SHORT_LOG_TURNS;
    return (
      (isShort ? this.forWholeLog() : undefined) ??
      (this.isCacheRecent(member, sealed - lagTurns) ? this.forCachedSnapshot(member) : undefined) ??
      this.forNewSnapshot(sealed)
    );
  }

  /** Where this member can start with no help from another peer, if anywhere. */
  withoutDonor(member: Member): Cursor | undefined {
    return this.forCachedSnapshot(member) ?? this.forWholeLog();
  }

  private forWholeLog(): Cursor | undefined {
    const { origin, tail } = this.parts;
    const cursor = { turn: origin, agreed: origin };
    return tail.canFollow(cursor) ? cursor : undefined;
  }

  /** A client of release 1 does not ask the room for a snapshot. */
  private forCachedSnapshot({ revision }: Member): Cursor | undefined {
    const { cache, tail, refereed } = this.parts;
    const turn = refereed || revision < 1 ? undefined : cache.newest?.turn;
    return turn !== undefined && tail.followsSnapshot(turn) ? tail.cursorForSnapshot(turn) : undefined;
  }

  /** A crowd makes do with an older snapshot, so that its arrival has a player upload as few as can be. */
  private isCacheRecent({ isInCrowd }: Member, presentTurn: number): boolean {
    const { newest } = this.parts.cache;
    const { turnMs } = this.parts.setup;
    if (!newest) return false;
    const recentMs = Math.max(
      isInCrowd ? MAX_RECENT_MS : MIN_RECENT_MS,
      (RECENT_BYTE_TURNS / newest.bytes.length) * turnMs,
    );
    return (presentTurn - newest.turn) * turnMs <= Math.min(recentMs, MAX_RECENT_MS);
  }

  /** With a digest, only a snapshot of a turn that was hashed whole can be verified. */
  private lastSnapshotTurn(sealed: number): number {
    const { traits, turnMs } = this.parts.setup;
    return traits?.digest && traits.snapshots && !this.parts.thin
      ? sealed - (sealed % wholeHashTurns(turnMs))
      : sealed;
  }

  /**
   * Starts the joiner at the last turn that was hashed whole, if the log still has it. Otherwise it would wait
   * for the next such turn, which never comes during a pause.
   */
  private forNewSnapshot(sealed: number): Cursor {
    const { tail, origin } = this.parts;
    const earlier = tail.cursorForSnapshot(this.lastSnapshotTurn(sealed));
    return earlier.turn > origin && !tail.hasDropped(earlier) ? earlier : tail.cursorForSnapshot(sealed);
  }
}

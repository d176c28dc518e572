import { decodeTurn, encodeTurn } from '../log.ts';
import { TurnList } from '../turn-list.ts';
import { MAX_FRAME_TURNS } from '../wire.ts';
import type { Member } from './member.ts';

/** The recent log, kept for those who reconnect. Anyone further behind takes a snapshot. */
export const TAIL_MS = 120_000;
const MAX_TAIL_BYTES = 8 * 1024 * 1024;
const FRAME_BYTES = 32 * 1024;
const TRIM_TURNS = 32;

/** What a thin client may know of a turn: the fate of its own commands, and the end. */
function ownPart(turn: Uint8Array, player: number): Uint8Array {
  return encodeTurn(
    decodeTurn(turn).filter(
      (entry) =>
        entry.kind === 'end' ||
        (entry.player === player && (entry.kind === 'command' || entry.kind === 'refused')),
    ),
  );
}

/** The tail of a room's log and its agreed checks, and the sending of them. */
export class Journal {
  readonly turns: TurnList<Uint8Array>;
  readonly checks: TurnList<number>;
  /** Peers hear only of what is committed. */
  committedTurn: number;
  committedCheck: number;
  private tailBytes = 0;

  constructor(
    origin: number,
    readonly tailTurns: number,
    private readonly thin: boolean,
  ) {
    this.turns = new TurnList(origin);
    this.checks = new TurnList(origin);
    this.committedTurn = origin;
    this.committedCheck = origin;
  }

  add(turn: Uint8Array): void {
    this.turns.push(turn);
    this.tailBytes += turn.length;
  }

  trim(): void {
    const { turns, checks, tailTurns } = this;
    if (checks.length > tailTurns + TRIM_TURNS) checks.dropThrough(this.committedCheck - tailTurns);
    if (turns.length <= tailTurns + TRIM_TURNS && this.tailBytes <= MAX_TAIL_BYTES) return;
    let through = turns.after;
    while (
      through < this.committedTurn &&
      (turns.last - through > tailTurns || this.tailBytes > MAX_TAIL_BYTES)
    ) {
      this.tailBytes -= turns.at(++through)?.length ?? 0;
    }
    turns.dropThrough(through);
  }

  canFollow({ turn, agreed }: { turn: number; agreed: number }): boolean {
    if (turn < this.turns.after || turn > this.committedTurn) return false;
    return this.thin || (agreed >= this.checks.after && agreed <= this.committedCheck);
  }

  /** Sends a member the turns that it lacks, `lag` behind. Checks ride along, unless they are `urgent`. */
  publish(member: Member, lag: number, urgent: boolean, nowMs: number): void {
    const { cursor } = member;
    if (!cursor) return;
    const lastTurn = this.committedTurn - lag;
    const lastCheck = this.thin ? 0 : Math.min(this.committedCheck, lastTurn);
    while (cursor.turn < lastTurn || (urgent && cursor.agreed < lastCheck)) {
      const turns: Uint8Array[] = [];
      for (let size = 0; cursor.turn < lastTurn && turns.length < MAX_FRAME_TURNS && size < FRAME_BYTES; ) {
        const turn = this.turns.at(++cursor.turn) as Uint8Array;
        turns.push(this.thin ? ownPart(turn, member.id) : turn);
        size += turn.length;
      }
      const checks = this.checks.between(
        cursor.agreed,
        Math.min(lastCheck, cursor.turn, cursor.agreed + MAX_FRAME_TURNS),
      );
      cursor.agreed += checks.length;
      member.sendTurns(turns, checks, nowMs);
      if (turns.length + checks.length === 0) return;
    }
  }
}

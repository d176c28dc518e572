import { TurnList } from '../../lockstep/turn-list.ts';
import { decodeTurn, encodeTurn } from '../../protocol/log.ts';
import { MAX_FRAME_TURNS } from '../../protocol/messages.ts';
import type { Member } from '../member.ts';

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
export class LogTail {
  readonly turns: TurnList<Uint8Array>;
  readonly checksums: TurnList<number>;
  /** Peers hear only of what is committed. */
  committedTurn: number;
  committedChecksum: number;
  private tailBytes = 0;

  constructor(
    origin: number,
    readonly tailTurns: number,
    private readonly thin: boolean,
  ) {
    this.turns = new TurnList(origin);
    this.checksums = new TurnList(origin);
    this.committedTurn = origin;
    this.committedChecksum = origin;
  }

  add(turn: Uint8Array): void {
    this.turns.push(turn);
    this.tailBytes += turn.length;
  }

  trim(): void {
    const { turns, checksums, tailTurns } = this;
    if (checksums.length > tailTurns + TRIM_TURNS) checksums.dropThrough(this.committedChecksum - tailTurns);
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
    return this.thin || (agreed >= this.checksums.after && agreed <= this.committedChecksum);
  }

  /** Sends a member the turns that it lacks, `lag` behind. Checks ride along, unless they are `urgent`. */
  publish(member: Member, lag: number, urgent: boolean, nowMs: number): void {
    const { cursor } = member;
    if (!cursor) return;
    const lastTurn = this.committedTurn - lag;
    const lastChecksum = this.thin ? 0 : Math.min(this.committedChecksum, lastTurn);
    while (cursor.turn < lastTurn || (urgent && cursor.agreed < lastChecksum)) {
      const turns: Uint8Array[] = [];
      for (let size = 0; cursor.turn < lastTurn && turns.length < MAX_FRAME_TURNS && size < FRAME_BYTES; ) {
        const turn = this.turns.at(++cursor.turn) as Uint8Array;
        turns.push(this.thin ? ownPart(turn, member.id) : turn);
        size += turn.length;
      }
      const checksums = this.checksums.between(
        cursor.agreed,
        Math.min(lastChecksum, cursor.turn, cursor.agreed + MAX_FRAME_TURNS),
      );
      cursor.agreed += checksums.length;
      member.sendTurns(turns, checksums, nowMs);
      if (turns.length + checksums.length === 0) return;
    }
  }
}

import { MAX_NAME_LENGTH } from '../../sim/game.ts';
import { EVERYONE, REFEREE } from './messages.ts';
import { flag, pack, record, text, tryUnpack, uint, type ValueOf } from './shape.ts';
import type { SideChannel } from './side-channel.ts';

const noteShape = record({ turn: uint(), restored: flag, engine: text(MAX_NAME_LENGTH) });
type Note = ValueOf<typeof noteShape>;

/**
 * After a verdict, the peers tell each other what a report needs and the roster lacks: who has restored a
 * snapshot, and the referee's engine. A note that is lost costs a report only that detail.
 */
export class DisputeNotes {
  /** Each peer's latest. */
  private readonly notes = new Map<number, Note>();
  private readonly send: (to: number, bytes: Uint8Array) => void;

  constructor(side: SideChannel) {
    this.send = side.open('dispute', (from, bytes) => {
      const note = tryUnpack(noteShape, bytes);
      if (note) this.notes.set(from, note);
    });
  }

  get refereeEngine(): string | undefined {
    return this.notes.get(REFEREE)?.engine;
  }

  tell(note: Note): void {
    this.send(EVERYONE, pack(noteShape, note));
  }

  /** The other peers that had restored a snapshot when this turn was disputed. */
  restoredBy(turn: number): number[] {
    return [...this.notes].filter(([, note]) => note.restored && note.turn === turn).map(([peer]) => peer);
  }
}

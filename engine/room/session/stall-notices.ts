import type { ServerMessage } from '../../protocol/messages.ts';
import type { Roster } from '../roster.ts';

const NONE = '[]';

/** Tells the peers who is holding the match up, whenever that changes. */
export class StallNotices {
  /** The last notice, as JSON. Absent when some peer has not had it. */
  private announced: string | undefined = NONE;

  constructor(private readonly roster: Roster) {}

  /** The peers may believe that the match is stalled, so they must hear when it is not. */
  get isActive(): boolean {
    return this.announced !== NONE;
  }

  /** A peer has connected, and has missed any notice in force. */
  repeat(): void {
    if (this.isActive) this.announced = undefined;
  }

  announce(stalls: ServerMessage<'waiting'>['stalls']): void {
    const text = JSON.stringify(stalls);
    if (text !== this.announced) this.roster.notify({ kind: 'waiting', stalls });
    this.announced = text;
  }
}

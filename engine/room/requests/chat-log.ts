import { chatLine } from '../../protocol/chat.ts';
import { pack } from '../../protocol/shape.ts';
import { sideMessageOn } from '../../protocol/side-channel.ts';
import type { Member } from '../member.ts';

/** A listener who was away for more lines than this gets only the latest. */
const MAX_KEPT_LINES = 128;

interface Line {
  readonly speaker: Member;
  /** The speaker's own place, which is not sent the line. */
  readonly listener: ChatListener;
  readonly name: string;
  readonly text: string;
  readonly to: readonly number[] | undefined;
  isFor(member: Member): boolean;
}

/** One program's place in a room's chat. */
export interface ChatListener {
  /** How many lines the room had when the program came. It is sent none of those. */
  readonly linesBefore: number;
  /**
   * Added to a line's place in the room's chat, this gives its number for the program. The numbers so go on
   * from those that the program heard from an earlier run of the room.
   */
  readonly offset: number;
}

/** How release 1 is sent a line. */
export const chatSideMessage = (text: string): Uint8Array => sideMessageOn('chat', pack(chatLine, text));

/** A room's latest lines of chat, kept for those whose link is broken. */
export class ChatLog {
  private count = 0;
  private readonly lines: Line[] = [];

  /** `heard` is the last number that the program has heard. With `fromStart` it is owed the earlier lines too. */
  newListener(heard: number, fromStart: boolean): ChatListener {
    const linesBefore = fromStart ? 0 : this.count;
    return { linesBefore, offset: heard - linesBefore };
  }

  add(line: Line): void {
    this.count++;
    if (this.lines.push(line) > MAX_KEPT_LINES) this.lines.shift();
  }

  /** Sends the others' lines after number `heard`; by default, only the last line. */
  send(member: Member, listener: ChatListener, heard = this.count - 1 + listener.offset): void {
    const dropped = this.count - this.lines.length;
    const after = Math.max(heard - listener.offset, listener.linesBefore, dropped);
    for (let index = after; index < this.count; index++) {
      const { speaker, listener: own, name, text, to, isFor } = this.lines[index - dropped];
      if (own !== listener && isFor(member))
        member.send({ kind: 'chat', number: index + 1 + listener.offset, from: speaker.id, name, text, to });
    }
  }
}

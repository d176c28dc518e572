import { inflateSync } from 'fflate';
import { Writer } from '../../../sim/bytes.ts';
import { unpack } from '../../protocol/shape.ts';
import { applyDelta } from '../../protocol/view-delta.ts';
import {
  BASE_MODULUS,
  MAX_VIEW_BYTES,
  type ViewEnd,
  type ViewMessage,
  viewMessage,
} from '../../protocol/view-messages.ts';

export interface EncodedView {
  readonly turn: number;
  readonly bytes: Uint8Array;
}

/** Rebuilds views from a referee's messages, any of which may have been lost. */
export class ViewStream {
  newest: EncodedView | undefined;
  end: ViewEnd | undefined;
  everyTurns = 1;
  /** Something was lost, and only a full view will help. */
  hasGap = false;
  private readonly pieces = new Writer();
  private nextPiece = 0;
  private checksum = 0;

  /** Returns the view that this message completes, if it is of a later turn than the last. */
  receive(packed: Uint8Array): EncodedView | undefined {
    const before = this.newest?.turn ?? -1;
    try {
      this.take(unpack(viewMessage, packed));
    } catch {
      this.hasGap = true;
    }
    return this.newest && this.newest.turn > before ? this.newest : undefined;
  }

  private take(message: ViewMessage): void {
    const { newest } = this;
    if (message.kind === 'piece') this.join(message);
    else if (message.kind === 'end') {
      this.end = { ...message, result: new Uint8Array(message.result) };
      this.hasGap ||= newest?.turn !== message.turn;
    } else if (message.kind === 'full') {
      this.newest = { turn: message.turn, bytes: new Uint8Array(message.view) };
      this.everyTurns = message.everyTurns;
      this.hasGap = false;
    } else if (newest && newest.turn % BASE_MODULUS === message.base) {
      const bytes =
        message.kind === 'same' ? newest.bytes : applyDelta(newest.bytes, message.delta, MAX_VIEW_BYTES);
      this.newest = { turn: newest.turn + message.turnsOn, bytes };
    } else this.hasGap = true;
  }

  private join({ checksum, index, count, size, bytes }: Extract<ViewMessage, { kind: 'piece' }>): void {
    if (index === 0) {
      this.pieces.length = 0;
      this.checksum = checksum;
    } else if (index !== this.nextPiece || checksum !== this.checksum) {
      this.hasGap = true;
      return;
    }
    this.pieces.raw(bytes);
    this.nextPiece = index + 1;
    if (this.nextPiece < count) return;
    this.nextPiece = 0;
    const whole = unpack(viewMessage, inflateSync(this.pieces.take(), { out: new Uint8Array(size) }));
    if (whole.kind !== 'piece') this.take(whole);
  }
}

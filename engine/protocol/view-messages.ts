// What a referee sends on the view channel. Any message that a thin client sends there asks for a full view.
import { bytes, oneOf, uint, uint32, union, type ValueOf } from './shape.ts';

/** A view, or a result, once encoded. */
export const MAX_VIEW_BYTES = 4 * 1024 * 1024;
/** A message with its header. A delta that would be larger than its view is not sent. */
export const MAX_MESSAGE_BYTES = MAX_VIEW_BYTES + 64;
/** Together these stay under the backlog at which a room drops side messages. */
export const PIECE_BYTES = 56 * 1024;
export const MAX_PIECES = 8;
/** An update names the view that it builds on by `turn % BASE_MODULUS`, which always fits two bytes. */
export const BASE_MODULUS = 2 ** 14;

const update = { base: uint(BASE_MODULUS - 1), turnsOn: uint() };

export const viewMessage = union({
  full: { turn: uint(), everyTurns: uint(), view: bytes(MAX_VIEW_BYTES) },
  same: update,
  changed: { ...update, delta: bytes(MAX_VIEW_BYTES) },
  /** Follows the view of the same turn. */
  end: {
    turn: uint(),
    reason: oneOf(['finished', 'turns', 'abandoned', 'desync']),
    result: bytes(MAX_VIEW_BYTES),
  },
  /**
   * Joined and inflated, the pieces are one of the messages above, of `size` bytes and with that `checksum`.
   */
  piece: {
    checksum: uint32,
    index: uint(MAX_PIECES),
    count: uint(MAX_PIECES),
    size: uint(MAX_MESSAGE_BYTES),
    bytes: bytes(PIECE_BYTES),
  },
});

export type ViewMessage = ValueOf<typeof viewMessage>;
export type ViewEnd = Extract<ViewMessage, { kind: 'end' }>;

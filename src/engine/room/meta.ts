import { MAX_NAME_LENGTH, MAX_PLAYERS } from '../../sim/game.ts';
import { json, MAX_PLAYER_DATA_BYTES, seat } from '../log.ts';
import { flag, list, optional, record, text, uint, uint32, type ValueOf } from '../shape.ts';
import { MAX_SECRET_LENGTH } from '../wire.ts';
import { charterShape } from './charter.ts';

/** What a room needs, beside its log, to go on in another process. Stores keep it, so it is format. */
export const metaShape = record({
  format: uint(1, 1),
  charter: charterShape,
  pausedBy: optional(seat),
  seats: list(
    record({
      id: seat,
      digest: text(MAX_SECRET_LENGTH),
      instance: uint32,
      name: text(MAX_NAME_LENGTH),
      data: json(MAX_PLAYER_DATA_BYTES),
      budgetMs: uint(),
      barred: flag,
    }),
    MAX_PLAYERS,
  ),
});

export type Meta = ValueOf<typeof metaShape>;

import type { SetupRecord } from '../../protocol/log.ts';
import type { Hello } from '../../protocol/messages.ts';
import type { RoomReferee } from '../ports.ts';
import type { Interrupter } from './cpu-budget.ts';

/** What `referee(game)` returns, for a relay or a hosting player to run. Its members are not public. */
export interface Referee {
  /** @internal */
  readonly game: string;
  /** @internal */
  readonly version: string;
  /** @internal */
  forRoom(
    hello: Pick<Hello, 'room' | 'game' | 'version' | 'turnMs' | 'commands' | 'traits'> & {
      readonly thin?: boolean;
    },
    interrupter?: Interrupter,
  ): RoomReferee;
  /** @internal Restoring a room awaits nothing, so its relay awaits this first. */
  prepare?(setup: SetupRecord): Promise<unknown>;
}

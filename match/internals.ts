// What a worker needs from behind the public objects, to copy them to its page.
import type { World } from '../sim/world.ts';

export const ENCODED_OPTIONS = Symbol('encoded options');
export const PREDICTED_WORLD = Symbol('predicted world');

export interface LobbyInternals {
  /** The options as their owner encoded them, before the game validated them. */
  [ENCODED_OPTIONS](): Uint8Array | undefined;
}

export interface PredictionInternals {
  /** The world that the prediction shows now, which may be the confirmed one. */
  [PREDICTED_WORLD](): World;
}

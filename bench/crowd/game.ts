import { defineGame, field } from 'lockstep-rts';

export const TURN_MS = 50;
export const room = 'r';
/** Nearly the most that a member may have. */
export const data = 'x'.repeat(1000);

export const game = defineGame({
  name: 'crowd',
  version: '1',
  turnMs: TURN_MS,
  commands: { add: { n: field.int(0, 1023) } },
  init: () => ({ sum: 0, departures: 0 }),
  step(state, { commands, left }) {
    state.departures += left.length;
    for (const { n } of commands) state.sum += n;
  },
});

export interface Reading {
  /** Its newest turn, and when it got there. */
  readonly turn: number;
  readonly atMs: number;
  readonly stallMs: number;
  readonly bytesDown: number;
  /** For a player: both ways, in all messages but bundles and turns. */
  readonly otherBytes: number;
  /** How many times the room has let it in. */
  readonly welcomes: number;
  /** It has ended, or has seen a player leave. */
  readonly sawDrop: boolean;
}

export interface Client {
  read(): Reading;
  /** Breaks its socket. */
  cut(): void;
}

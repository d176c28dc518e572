// What the three physics games share: players drop crates on a floor and kick them, and the oldest is removed.
import { field } from 'lockstep-rts';

export const MAX_CRATES = 24;

export const commands = {
  drop: { x: field.int(-40, 40), spin: field.int(-3, 3) },
  kick: { crate: field.int(0, MAX_CRATES - 1) },
};

export const newCounts = () => ({ dropped: 0, removed: 0, kicked: 0, collisions: 0, asleep: 0 });

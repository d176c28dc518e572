// A store keeps two things for a room: the bytes of its replay file, and beside them its meta.
import { createHash } from 'node:crypto';

/** Another relay, which runs a room. */
export interface Owner {
  readonly url: string;
  /** Shown to that relay, it proves that a connection comes from a relay on the same store. */
  readonly key: string;
}

/** The right to run one room. A caller waits for each call before it makes the next. */
export interface Claim {
  /** Absent where nothing is kept. It puts `bytes` at `offset` and ends the log there, so it can be repeated. */
  write?(offset: number, bytes: Uint8Array, meta: Uint8Array | undefined): Promise<void>;
  /** Leaves the room for whoever claims it next. */
  release(): Promise<void>;
  /** Frees the name for a new room, and returns where the replay is, if there is one. */
  finish(): Promise<string | undefined>;
}

export interface Kept {
  readonly log: Uint8Array;
  readonly meta: Uint8Array;
}

export type Claimed = { readonly claim: Claim; readonly kept?: Kept } | { readonly owner: Owner };

export interface Store {
  readonly isUp: boolean;
  /** `onLost` is called if another relay takes the room. No write succeeds from then on. */
  claim(room: string, onLost: () => void): Promise<Claimed>;
  close(): Promise<void>;
}

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Keeps nothing but what the rooms hold themselves, so no turn waits for it. */
export function memoryStore(): Store {
  const claim: Claim = { release: async () => {}, finish: async () => undefined };
  return { isUp: true, claim: async () => ({ claim }), close: async () => {} };
}

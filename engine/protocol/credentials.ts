/** As long as OpenID Connect lets a `sub` be. */
export const MAX_USER_LENGTH = 255;

/** What a join token vouches for. A relay adds it to a hello, and no client can send it. */
export interface Credentials {
  readonly user?: string;
  /** A seat that is another user's is refused, even to the holder of its secret. */
  readonly isUserChecked: boolean;
  /** The user gets their seat back without its secret. */
  readonly mayTakeSeatBack: boolean;
  /** These outrank what the member says of itself. */
  readonly profile: { readonly name?: string; readonly data?: unknown };
  /** The token fixes some of the room's setup. Except for `options`, that is in the hello's own fields. */
  readonly isArranged: boolean;
  /** It fixes the number of players, so not even a lobby may start with fewer. */
  readonly fixesPlayers: boolean;
  /** The backend's own word for the match, which goes into the match's report. */
  readonly label?: string;
  /** The game's options, as a value. */
  readonly options?: Uint8Array;
}

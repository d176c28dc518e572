/** One end of a connection that carries whole messages. */
export interface Link {
  /**
   * Messages arrive once and in order. Others may overtake those sent as `bulk`, though never the reverse,
   * so that a datagram link can pace them behind the turns. The bytes are not changed afterwards.
   */
  send(bytes: Uint8Array, bulk?: boolean): void;
  /** Delivers what was sent, if it can, and then closes. No event follows on this end. */
  close(): void;
  /** Keeps the link open, without its keeping the program running. Returns false if it cannot do that. */
  unref?(): boolean;
  /** Bytes sent that have not left yet. */
  readonly backlog?: number;
  /** Payload on the wire, where that is more than the messages: a datagram link repeats them. */
  readonly traffic?: { readonly up: number; readonly down: number };
}

/** `no-listener`: the other end is known not to be there, and is not just silent. */
export type CloseCause = 'no-listener';

export interface LinkEvents {
  message(bytes: Uint8Array): void;
  /** `reason` is for people, and `cause` for code. */
  close(reason: string, cause?: CloseCause): void;
}

/** Starts to connect. No event comes before it returns, and nothing may be sent before `open`. */
export type Dial = (events: LinkEvents & { open(): void }) => Link;

/** A link between two mesh peers: reliable messages, and beside them one that only matters at its newest. */
export interface PeerLink extends Link {
  /** Replaces the last such message. The newest is repeated until it is acknowledged; older ones may never arrive. */
  sendLatest(bytes: Uint8Array): void;
}

export interface PeerLinkEvents extends LinkEvents {
  open(): void;
  /** Never older than the one before, and never ahead of a message, other than a bulk one, that was sent before it. */
  latest(bytes: Uint8Array): void;
}

/** How a mesh peer reaches the others. */
export interface PeerConnector {
  /**
   * Both peers call this, in either order, and the two ends are paired; a later call for the same peer
   * replaces the earlier link. As with `Dial`, no event comes before it returns.
   */
  connect(peer: number, events: PeerLinkEvents): PeerLink;
  close(): void;
}

/** Messages between peers through the signalling service: to set up a direct link, and to do without one. */
export interface Signalling {
  readonly self: number;
  /** Lost while either peer is without the relay. */
  send(to: number, bytes: Uint8Array): void;
  /** There is one handler. */
  listen(handler: (from: number, bytes: Uint8Array) => void): void;
}

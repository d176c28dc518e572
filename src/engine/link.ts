/** One end of a connection that carries whole messages. */
export interface Link {
  /**
   * Messages arrive once and in order. Those sent as `bulk` keep their order only among themselves, so
   * that a datagram link can pace them behind the turns. The bytes are not changed afterwards.
   */
  send(bytes: Uint8Array, bulk?: boolean): void;
  /** Delivers what was sent, if it can, and then closes. No event follows on this end. */
  close(): void;
  /** Bytes sent that have not left yet. */
  readonly backlog?: number;
  /** Payload on the wire, where that is more than the messages: a datagram link repeats them. */
  readonly traffic?: { readonly up: number; readonly down: number };
}

export interface LinkEvents {
  message(bytes: Uint8Array): void;
  /** `reason` is for people. */
  close(reason: string): void;
}

/** Starts to connect. No event comes before it returns, and nothing may be sent before `open`. */
export type Dial = (events: LinkEvents & { open(): void }) => Link;

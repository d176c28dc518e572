import type { Clock } from '../../../engine/time/clock.ts';
import type { LockstepError } from '../../../sim/errors.ts';
import type { ToService } from '../messages.ts';
import type { Registration } from './registration.ts';

export type DirectoryMessage = Extract<ToService, { kind: 'resign' | 'lobby' | 'restore' }>;

/** Knows who is who in one signalling group. There is one kind for each topology. */
export interface Directory {
  /** It holds nothing that a peer could come back to. */
  readonly isEmpty: boolean;
  /** Whether the address is a host's or holds a seat. */
  knows(address: string): boolean;
  maySignal(from: Registration, to: Registration): boolean;
  /** These two throw a `LockstepError` to refuse the peer. */
  add(peer: Registration): void;
  receive(peer: Registration, message: DirectoryMessage): void;
  /** `hasLeft`: the peer said so, and will not register again. */
  remove(peer: Registration, hasLeft: boolean): void;
  /** Does what is due, and tells the peers what has changed. Called after each change, and every second. */
  update(): void;
  close(): void;
}

/** What a directory may ask of its group. */
export interface DirectoryPorts {
  readonly clock: Clock;
  /** The group is so new that the service may have restarted, with peers still to register again. */
  isRecovering(): boolean;
  /** Ends a registration. With an error the peer is refused; without one it registers again. */
  drop(peer: Registration, error?: LockstepError): void;
}

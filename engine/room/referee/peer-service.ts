import type { World } from '../../../sim/world.ts';
import type { Turn } from '../../protocol/log.ts';
import type { Verdict } from '../../protocol/messages.ts';

/** What a referee gives its room's peers: snapshots in a lockstep room, views in a thin one. */
export interface PeerService {
  /** Called within the CPU budget after each turn has run and been hashed. Sending waits for `tick`. */
  ran(world: World, entries: Turn): void;
  /** A peer has a new connection. */
  connected(peer: number): void;
  verdict?(verdict: Verdict): void;
  agreed?(turn: number): void;
  /** Sends what is due, and returns when to call again. */
  tick(): number;
}

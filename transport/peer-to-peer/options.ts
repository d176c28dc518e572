import { systemClock } from '#platform';
import type { Referee } from '../../engine/room/referee/referee.ts';
import { LockstepError } from '../../sim/errors.ts';
import { ANY, REFEREE_RULE, type Rules } from '../../sim/misuse/options.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { noDrops, type Secrets } from '../datagram/packet.ts';

/** What `udp` and `webRtc` share. */
export interface PeerToPeerOptions {
  /** `host` (default): the first player's program orders the turns. `mesh`: every player's does, for up to 8. */
  readonly topology?: 'host' | 'mesh';
  /** Run beside the room if this program becomes the host. A mesh cannot have one. */
  readonly referee?: Referee;
}

export const PEER_TO_PEER_RULES: Rules<PeerToPeerOptions> = { topology: ANY, referee: REFEREE_RULE };

/** Throws if the options make no sense. */
export function isMesh({ topology = 'host', referee }: PeerToPeerOptions): boolean {
  if (topology !== 'host' && topology !== 'mesh')
    throw new LockstepError('bad-argument', `topology must be host or mesh, not ${JSON.stringify(topology)}`);
  if (topology === 'mesh' && referee)
    throw new LockstepError('needs-room', 'a mesh cannot have a referee: that needs a host or a relay');
  return topology === 'mesh';
}

export const randomBytes = (length: number): Uint8Array => crypto.getRandomValues(new Uint8Array(length));

export function systemContext(secrets: Secrets): DatagramContext {
  return { clock: systemClock, secrets, dropped: noDrops(), defer: (job) => queueMicrotask(job) };
}

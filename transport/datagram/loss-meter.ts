import { MASK_PACKETS } from './packet.ts';

/** The newest few packets of a mask are not judged, since they may only have been overtaken. */
const REORDER_PACKETS = 3;
/** A loss weighs a third as much after this many packets: about half a minute of play. */
const MEMORY_PACKETS = 1000;
/** A new link is taken to have carried this many packets, so that one early loss does not look like many. */
const PRIOR_PACKETS = 50;

function countBits(bits: number): number {
  let count = 0;
  for (let rest = bits; rest !== 0; rest &= rest - 1) count++;
  return count;
}

/**
 * Estimates how often one direction of a link loses a packet, from its acknowledgement masks. A run of losses
 * counts as one, since an outage says little about the chances of the packets around it.
 */
export class LossMeter {
  private newest = 0;
  /** The losses that have been counted, laid out like a mask. */
  private counted = 0;
  private packets = PRIOR_PACKETS;
  private losses = 0;

  get share(): number {
    return this.losses / this.packets;
  }

  /**
   * Bit n of `mask` says that packet `newest - 1 - n` arrived; 0 stands for no mask. Returns whether it shows a
   * new loss, or that a packet which was taken for lost has arrived after all.
   */
  observe(newest: number, mask: number): boolean {
    const steps = newest - this.newest;
    if (steps < 0) return false;
    const kept = (1 - 1 / MEMORY_PACKETS) ** steps;
    this.packets = this.packets * kept + MEMORY_PACKETS * (1 - kept);
    this.newest = newest;
    const counted = steps < MASK_PACKETS ? this.counted << steps : 0;
    // Packet 1 is not judged either, since it may come before the other end has finished the handshake.
    const judged = (2 ** Math.min(MASK_PACKETS, newest - 2) - 1) & (-1 << REORDER_PACKETS);
    const firstsOfRuns = ~mask & (mask >>> 1) & judged;
    const [lost, found] = [firstsOfRuns & ~counted, counted & mask];
    this.losses = Math.max(0, this.losses * kept + countBits(lost) - countBits(found));
    this.counted = (counted | lost) & ~found;
    return (lost | found) !== 0;
  }
}

import { deflateSync, inflateSync } from 'fflate';
import type { SideChannel } from '../protocol/side-channel.ts';
import { type PayloadSource, type Topic, type TransferPorts, Transfers } from '../protocol/transfers.ts';
import type { SnapshotHistory } from './snapshot-history.ts';

export const deflatePiece = (piece: Uint8Array): Uint8Array => deflateSync(piece, { level: 1 });

/** Transfers between peers. Snapshots are mostly small numbers in wide columns, so they deflate well. */
export function snapshotTransfers(
  side: SideChannel,
  ports: Pick<TransferPorts, 'now' | 'backlog' | 'serve' | 'served' | 'maxUploads'>,
  pack = deflatePiece,
): Transfers {
  const transfers: Transfers = new Transfers({
    ...ports,
    send: side.open('transfer', (from, bytes) => transfers.receive(from, bytes)),
    compression: {
      pack,
      unpack: (packed, size) => inflateSync(packed, { out: new Uint8Array(size) }),
    },
  });
  return transfers;
}

/**
 * A donor's answer: its newest snapshot or digest, once that is of `minTurn` or later. It is held back for
 * `lagTurns`, so that a spectator who is kept behind cannot learn the present by asking.
 */
export function donate(
  history: SnapshotHistory,
  topic: Topic,
  minTurn: number,
  lagTurns: number,
  isGood: () => boolean,
): PayloadSource {
  let pinned: { turn: number; bytes: Uint8Array } | undefined;
  return () => {
    if (!isGood()) return undefined;
    if (history.newestTurn < minTurn) return 'later';
    pinned ??= {
      turn: history.newestTurn,
      bytes: topic === 'digest' ? history.newestHashed() : history.newest(),
    };
    return history.checksums.last >= pinned.turn + lagTurns ? pinned.bytes : 'later';
  };
}

// A mesh's meeting room holds nothing that the peers do not, so each keeps a deed to it. When the program that
// ran the room has gone, a returning player takes its address, and the others, who still call there, hand one over.

import type { JoinRequest, MatchStart } from '../../engine/lockstep/turn-source.ts';
import type { Dial, Link, LinkEvents } from '../../engine/protocol/link.ts';
import { setupRecord } from '../../engine/protocol/log.ts';
import { MAX_SIDE_BYTES, MAX_SNAPSHOT_BYTES, toPeer, toRoom } from '../../engine/protocol/messages.ts';
import { bytes, optional, pack, record, tryUnpack, unpack } from '../../engine/protocol/shape.ts';
import { HostedRoom } from '../../engine/room/hosted-room.ts';
import { DEFAULT_ROOM_LIMITS, type RoomPorts } from '../../engine/room/ports.ts';
import type { RoomRegistry } from '../../engine/room/registry.ts';
import { Room } from '../../engine/room/room.ts';
import { metaShape } from '../../engine/room/room-meta.ts';
import type { Clock } from '../../engine/time/clock.ts';
import { Writer } from '../../sim/bytes.ts';

/** First bytes that no message of a room has. To a peer: the room's seats, or a call for the deed. Back: its parts. */
const SEATS = 0xff;
const CALL = 0xfe;
const PART = 0xfd;
const LAST_PART = 0xfc;
const ROSTER_OR_START: readonly string[] = ['roster', 'start'];
const MAX_BACKUP_BYTES = DEFAULT_ROOM_LIMITS.setupBytes + 1024 * 1024;
const MAX_CALLERS = 16;

const backupShape = record({
  meta: bytes(MAX_BACKUP_BYTES),
  setup: setupRecord,
  snapshot: optional(bytes(MAX_SNAPSHOT_BYTES)),
});
const tagged = (tag: number, body: Uint8Array): Uint8Array => new Writer().byte(tag).raw(body).take();

/** A peer's side: keeps what the room says of its seats, and gives the deed to a room's heir. */
export function keepBackup(dial: Dial, matchStart: () => MatchStart | undefined): Dial {
  let meta: Uint8Array | undefined;
  return (events) => {
    let hasGiven = false;
    const give = (held: MatchStart | undefined): void => {
      if (!meta || !held || hasGiven) return;
      hasGiven = true;
      const backup = pack(backupShape, { meta, setup: held.setup, snapshot: held.snapshot });
      for (let from = 0; from < backup.length; from += MAX_SIDE_BYTES) {
        const end = from + MAX_SIDE_BYTES;
        link.send(tagged(end < backup.length ? PART : LAST_PART, backup.subarray(from, end)));
      }
    };
    const link = dial({
      ...events,
      message(frame) {
        if (frame[0] === SEATS) meta = frame.subarray(1);
        else if (frame[0] === CALL) give(matchStart());
        else events.message(frame);
      },
    });
    return link;
  };
}

/** The room's side: tells every peer its seats and, for a returning player, rebuilds the room from a deed. */
export class RoomMigration {
  /** Links whose hello waits for the room to be rebuilt. Absent once there is nothing to wait for. */
  private callers: Map<Link, () => void> | undefined;

  constructor(
    private readonly registry: RoomRegistry,
    private readonly clock: Clock,
    private readonly hello: JoinRequest['hello'],
    private readonly ports: Required<Pick<RoomPorts, 'secretHash'>>,
  ) {
    if (hello.claim === 'return') this.callers = new Map();
  }

  accept(link: Link): LinkEvents {
    const room = this.registry.accept(this.telling(link));
    const backup = new Writer();
    return {
      message: (frame) => {
        const { callers } = this;
        if (frame[0] === PART || frame[0] === LAST_PART) {
          if (!callers || backup.length > MAX_BACKUP_BYTES) return;
          backup.raw(frame.subarray(1));
          if (frame[0] === LAST_PART) this.inherit(backup.take());
        } else if (callers && (callers.has(link) || callers.size >= MAX_CALLERS)) return;
        else if (callers) {
          callers.set(link, () => room.message(afresh(frame)));
          link.send(Uint8Array.of(CALL));
        } else room.message(afresh(frame));
      },
      close: (reason) => {
        this.callers?.delete(link);
        room.close(reason);
      },
    };
  }

  /** Seats change only when the roster does. */
  private telling(link: Link): Link {
    return {
      send: (frame, bulk) => {
        link.send(frame, bulk);
        const isNews = !bulk && ROSTER_OR_START.includes(tryUnpack(toPeer, frame)?.kind ?? '');
        const meta = isNews && this.registry.rooms.get(this.hello.room)?.room.meta;
        if (meta) link.send(tagged(SEATS, meta));
      },
      close: () => link.close(),
      get backlog() {
        return link.backlog;
      },
    };
  }

  /** Only a deed in which this player holds a seat will do. */
  private inherit(packed: Uint8Array): void {
    const { registry, clock, hello, ports, callers } = this;
    let room: Room;
    try {
      const { meta, ...matchStart } = unpack(backupShape, packed);
      const own = ports.secretHash(hello.secret);
      if (!unpack(metaShape, meta).seats.some(({ secretHash }) => secretHash === own)) return;
      room = Room.restore({ matchStart, meta, turns: [], checksums: [] }, ports, clock.now());
    } catch {
      // Another caller may have a sound one.
      return;
    }
    registry.rooms.set(hello.room, new HostedRoom(room, clock, () => registry.rooms.delete(hello.room)));
    this.callers = undefined;
    for (const admit of callers?.values() ?? []) admit();
  }
}

/** A rebuilt room has none of the old one's log, which a mesh does not read anyway. */
function afresh(frame: Uint8Array): Uint8Array {
  const hello = frame[0] === 0 ? tryUnpack(toRoom, frame) : undefined;
  return hello?.kind === 'hello' && hello.resume ? pack(toRoom, { ...hello, resume: undefined }) : frame;
}

import { finish, type Steps } from '../../sim/world.ts';
import type { MatchStart } from '../lockstep/turn-source.ts';
import { setupFrom } from '../protocol/log.ts';
import { REFEREE, setupPayloadShape } from '../protocol/messages.ts';
import { pack } from '../protocol/shape.ts';
import type { Lobby } from './lobby.ts';
import type { StoredRoom } from './ports.ts';
import type { RoomListing } from './room-listing.ts';
import type { Meta } from './room-meta.ts';
import { agreedSnapshot } from './session/restore-log.ts';
import { Session, type SessionParts } from './session/session.ts';

/** A room does no I/O and so awaits nothing. It asks this often whether its referee is prepared. */
const REFEREE_POLL_MS = 20;

export interface StarterParts extends Omit<SessionParts, 'matchStart' | 'isRestored' | 'listing'> {
  readonly lobby: Lobby;
  readonly listing: RoomListing;
  /** Called before anyone connects to the session, or it is restored. */
  opened(session: Session): void;
  /** The match runs elsewhere, so the room is finished with. */
  handedOver(): void;
}

/** Opens a room's referee and its session: from the lobby, or from what a store kept. */
export class MatchStarter {
  /** When to call `startIfReady` again, although nothing has happened in the room. */
  deadlineMs = Number.POSITIVE_INFINITY;

  constructor(private readonly parts: StarterParts) {}

  startIfReady(): void {
    const { config, lobby, roster, ports, now } = this.parts;
    this.deadlineMs = Number.POSITIVE_INFINITY;
    const seating = lobby.seatEveryone();
    const { payload } = lobby;
    if (!seating || !payload) return;
    const setup = setupFrom(config, seating, payload.options);
    if (ports.referee?.prepare(setup) === false) {
      this.deadlineMs = now() + REFEREE_POLL_MS;
      return;
    }
    for (const member of [...roster.members]) if (!member.link) roster.remove(member);
    roster.touch();
    lobby.started();
    if (ports.handOver) {
      ports.handOver({ config, seating, payload, members: roster.members });
      this.parts.handedOver();
      return;
    }
    const matchStart = { setup, settings: config.settings, snapshot: payload.snapshot };
    finish(this.openReferee(matchStart));
    const session = this.openSession(matchStart, false);
    for (const member of roster.members) session.connect(member, undefined, false);
  }

  /** Any time may pass between the steps, so it takes a clock of its own. */
  *restore(stored: StoredRoom, meta: Meta, now: () => number): Steps {
    const matchStart = { ...stored.matchStart, settings: meta.config.settings };
    const { setup, snapshot: save } = matchStart;
    const snapshot = agreedSnapshot(stored, meta.config.saved?.turn ?? 0);
    yield* this.openReferee({ ...matchStart, snapshot: snapshot?.bytes ?? save });
    yield* this.openSession(matchStart, true).restore(stored, snapshot, meta, now);
    this.parts.lobby.hold(pack(setupPayloadShape, { options: setup.options, snapshot: save }));
  }

  private *openReferee(matchStart: MatchStart): Steps {
    const { config, roster, ports, now, send } = this.parts;
    if (!ports.referee) return;
    yield* ports.referee.open(matchStart, {
      thin: config.thin,
      now,
      members: () => roster.entries,
      send: (to, bytes) => send(REFEREE, to, bytes),
    });
  }

  private openSession(matchStart: MatchStart, isRestored: boolean): Session {
    const { parts } = this;
    const session = new Session({ ...parts, matchStart, isRestored, listing: parts.listing.data });
    parts.opened(session);
    return session;
  }
}

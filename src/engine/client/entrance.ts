import { checkOf } from '../../sim/checksum.ts';
import { LockstepError } from '../../sim/errors.ts';
import { MAX_OPTIONS_BYTES } from '../log.ts';
import { pack, unpack } from '../shape.ts';
import type { JoinRequest, LobbyControls } from '../source.ts';
import { Transfers } from '../transfers.ts';
import {
  MAX_SNAPSHOT_BYTES,
  ROOM,
  type Sent,
  type Terms,
  type Told,
  type ToRoom,
  termsShape,
} from '../wire.ts';

const TERMS_WAIT_MS = 30_000;

/** A peer's way in: it gets the creator's terms, or gives its own, and says when it is ready. */
export class Entrance implements LobbyControls {
  readonly transfers: Transfers;
  terms: Terms | undefined;
  progress = 0;
  roster: Told<'roster'> = { kind: 'roster', self: 0, owner: 0, members: [] };
  /** After the start, a roster's `ready` means something else, and there is nothing left to ask. */
  started = false;
  /** The latest, which a new connection's hello repeats. */
  profile: Sent<'profile'> | undefined;
  private offer: Uint8Array;
  private heldCheck: number | undefined;
  private wantsReady: boolean;
  private fetching: { check: number; cancel(): void } | undefined;

  constructor(
    private readonly request: JoinRequest,
    private readonly ports: { now(): number; send(message: ToRoom): void; changed(): void },
  ) {
    this.offer = pack(termsShape, request.terms);
    this.wantsReady = !request.hello.lobby;
    this.transfers = new Transfers({
      now: ports.now,
      send: (_, bytes) => ports.send({ kind: 'side', peer: ROOM, bytes }),
      serve: () => () => this.offer,
    });
  }

  get owner(): number {
    return this.roster.owner;
  }

  setReady(ready: boolean): void {
    this.wantsReady = ready;
    if (this.terms && this.heldCheck !== undefined)
      this.ports.send({ kind: 'ready', terms: this.heldCheck, ready });
  }

  setTerms(terms: Terms): void {
    this.offer = pack(termsShape, terms);
    this.ports.send({ kind: 'revise' });
  }

  ask(request: Sent<'profile' | 'kick' | 'start'>): void {
    if (request.kind === 'profile') this.profile = request;
    this.ports.send(request);
  }

  /** Throws if the terms will not do. */
  update(roster: Told<'roster'>): void {
    this.roster = roster;
    const check = roster.terms;
    if (check === undefined) return;
    if (check !== this.heldCheck && check !== this.fetching?.check) {
      // What this player said yes to is gone.
      if (this.heldCheck !== undefined && this.request.hello.lobby) this.wantsReady = false;
      this.fetching?.cancel();
      this.terms = undefined;
      this.heldCheck = undefined;
      if (this.request.hello.thin || check === checkOf(this.offer)) this.hold(this.offer, check);
      else this.fetch(check);
    } else if (
      this.wantsReady &&
      !this.started &&
      !roster.members.find(({ id }) => id === roster.self)?.ready
    ) {
      this.setReady(true);
    }
  }

  private fetch(check: number): void {
    this.progress = 0;
    const cancel = this.transfers.fetch({
      from: ROOM,
      topic: 'terms',
      turn: 0,
      maxBytes: MAX_OPTIONS_BYTES + MAX_SNAPSHOT_BYTES,
      waitMs: TERMS_WAIT_MS,
      progress: (fraction) => {
        this.progress = fraction;
        this.ports.changed();
      },
      done: (packed) => {
        this.fetching = undefined;
        if (!packed) {
          if (this.roster.terms === check) this.fetch(check);
        } else if (checkOf(packed) === check) this.hold(packed, check);
        else if (!this.request.hello.lobby)
          throw new LockstepError('no-setup', "the room's setup arrived damaged");
        this.ports.changed();
      },
    });
    this.fetching = { check, cancel };
  }

  private hold(packed: Uint8Array, check: number): void {
    const terms = unpack(termsShape, packed);
    if (!this.request.hello.thin) this.request.accept(terms);
    this.fetching = undefined;
    // If the lobby empties while this peer's link is down, it founds the room again with these.
    this.offer = packed;
    this.terms = terms;
    this.heldCheck = check;
    this.progress = 1;
    if (this.wantsReady) this.setReady(true);
  }
}

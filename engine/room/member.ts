import { Writer } from '../../sim/bytes.ts';
import type { LockstepError } from '../../sim/errors.ts';
import type { Credentials } from '../protocol/credentials.ts';
import { packTurns } from '../protocol/hot-messages.ts';
import type { Link } from '../protocol/link.ts';
import type { PackedEnding } from '../protocol/match-ending.ts';
import {
  FIRST_IN_CROWD,
  FIRST_SPECTATOR,
  type Hello,
  MAX_MESSAGE_LENGTH,
  type RosterEntry,
  type ServerMessage,
  type ToPeer,
  toPeer,
} from '../protocol/messages.ts';
import { pack } from '../protocol/shape.ts';
import { RefusalWithEnding } from './ending/past-match.ts';

/** A buffer that grew past this for a catch-up is not worth keeping. */
export const KEPT_BUFFER_BYTES = 1024;

/** The last turn, and the turn of the last agreed checksum, that a peer has been sent. */
export interface Cursor {
  turn: number;
  agreed: number;
}

/** The messages of which only the latest of each kind matters. */
export type Notice = ServerMessage<'pace' | 'waiting' | 'budgets'>;

export function refuse(link: Link, code: string, message: string, ending?: PackedEnding): void {
  link.send(pack(toPeer, { kind: 'refusal', code, message: message.slice(0, MAX_MESSAGE_LENGTH), ending }));
  link.close();
}

export function refuseWith(link: Link, error: LockstepError): void {
  refuse(
    link,
    error.code,
    error.message,
    error instanceof RefusalWithEnding ? error.packedEnding : undefined,
  );
}

/** A person in a room, and their connection if they have one. */
export class Member {
  readonly joinedAtMs: number;
  /** The `sub` of the first join token that it showed with one. */
  user: string | undefined;
  /** What its latest join token fixes. */
  fixedProfile: Credentials['profile'] | undefined;
  name = '';
  data: unknown = null;
  engine = '';
  incarnation = 0;
  /** That of its latest hello; 0 for release 1. It must be sent nothing that a later revision added. */
  revision = 0;
  ready = false;
  /** With `resetReady`: a `ready` counts only if it names this round. */
  round: number | undefined;
  /** This member has played in the match, so its seat is never given to anyone else. */
  hasPlayed = false;
  /** It asked for its seat, or its join token did. */
  hasChosenSeat = false;
  /** Its match is over, and it keeps its link only to chat. */
  hasFinished = false;
  delayMs = 0;
  link: Link | undefined;
  /** How far this connection has been sent the log; absent until it has been sent `start`. */
  cursor: Cursor | undefined;
  stampedAtMs = 0;
  private heldNotices: Map<Notice['kind'], Uint8Array> | undefined;
  private writer = new Writer();
  private peerClockMs = 0;
  private slowestTransitMs: number | undefined;
  private reportedTransitMs = 0;

  constructor(
    public id: number,
    public secretHash: string,
    public heardAtMs: number,
  ) {
    this.joinedAtMs = heardAtMs;
  }

  get isPlayer(): boolean {
    return this.id < FIRST_SPECTATOR;
  }

  /** The crowd is sent its turns, notices and roster in answer to its heartbeats, and so in batches. */
  get isInCrowd(): boolean {
    return this.id >= FIRST_IN_CROWD;
  }

  get entry(): RosterEntry {
    const { id, user, name, data, engine, link, ready } = this;
    return { id, user, name, data, engine, ready, connected: link !== undefined };
  }

  /** It is connected, and not only for chat. */
  get isActive(): boolean {
    return this.link !== undefined && !this.hasFinished;
  }

  connect(link: Link, hello: Hello, nowMs: number): void {
    this.link = link;
    this.hasFinished = false;
    this.cursor = undefined;
    this.heldNotices = undefined;
    this.incarnation = hello.incarnation;
    this.engine = hello.engine;
    this.user ??= hello.credentials?.user;
    this.fixedProfile = hello.credentials?.profile;
    this.revision = hello.revision ?? 0;
    this.heardAtMs = nowMs;
    this.stampedAtMs = Math.floor(nowMs);
    this.peerClockMs = hello.clockMs;
    this.slowestTransitMs = undefined;
    this.reportedTransitMs = this.stampedAtMs - hello.clockMs;
    this.send({ kind: 'welcome', clockMs: this.stampedAtMs, transitMs: this.reportedTransitMs });
  }

  noteBundle(elapsedMs: number, nowMs: number): void {
    this.peerClockMs += elapsedMs;
    const transitMs = Math.floor(nowMs) - this.peerClockMs;
    this.slowestTransitMs = Math.max(this.slowestTransitMs ?? transitMs, transitMs);
  }

  send(message: ToPeer): void {
    this.link?.send(pack(toPeer, message), message.kind === 'side');
  }

  notify(kind: Notice['kind'], packed: Uint8Array): void {
    if (this.isInCrowd) {
      this.heldNotices ??= new Map();
      this.heldNotices.set(kind, packed);
    } else this.link?.send(packed);
  }

  sendHeldNotices(): void {
    if (!this.heldNotices) return;
    for (const packed of this.heldNotices.values()) this.link?.send(packed);
    this.heldNotices = undefined;
  }

  /** `body` is what `packTurnsBody` returns. */
  sendTurns(body: Uint8Array, nowMs: number): void {
    this.sendHeldNotices();
    const elapsedMs = Math.floor(nowMs) - this.stampedAtMs;
    this.stampedAtMs += elapsedMs;
    let transitChangeMs: number | undefined;
    if (this.slowestTransitMs !== undefined) {
      transitChangeMs = this.slowestTransitMs - this.reportedTransitMs;
      this.reportedTransitMs = this.slowestTransitMs;
      this.slowestTransitMs = undefined;
    }
    const frame = packTurns(this.writer, elapsedMs, transitChangeMs, body);
    if (frame.length > KEPT_BUFFER_BYTES) this.writer = new Writer();
    this.link?.send(frame);
  }
}

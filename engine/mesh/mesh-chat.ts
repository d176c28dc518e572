import type { SourceHost } from '../lockstep/turn-source.ts';
import { chatLine, NOBODY_THERE, speakerRates } from '../protocol/chat.ts';
import { type Audience, MAX_PENDING_REQUESTS, type RoomRequest, recipientIds } from '../protocol/messages.ts';
import { optional, pack, tryUnpack, uint, uint32, union } from '../protocol/shape.ts';
import type { SideChannel } from '../protocol/side-channel.ts';

const RETRY_MS = 1000;
/** As long as a room's client goes on trying to reach its relay. */
const PATIENCE_MS = 60_000;

/** `incarnation` is the speaker's in both, since a restarted program numbers its lines from 1 again. */
const chatMessage = union({
  /** `after` is the last earlier line that the listener has yet to confirm, or 0. It must hear that one first. */
  line: { incarnation: uint32, number: uint(), after: uint(), text: chatLine, to: optional(recipientIds) },
  heard: { incarnation: uint32, number: uint() },
});

interface Line {
  readonly number: number;
  readonly request: RoomRequest<'chat'>;
  readonly saidAtMs: number;
  /** The seats that have yet to confirm it. */
  readonly awaited: Set<number>;
  sentAtMs: number;
}

export interface MeshChatPorts extends Pick<SourceHost, 'chat' | 'requestFailed' | 'wake'> {
  now(): number;
  /** Those of the other seats in `to` that are in the match or connected, as far as this peer knows. */
  listeners(to: Audience | undefined): readonly number[];
  self(): number;
}

/** Chat with no room to keep it: a speaker repeats each line until every listener has confirmed it. */
export class MeshChat {
  private lines: Line[] = [];
  private lastNumber = 0;
  private hasLeft = false;
  private readonly heard = new Map<number, { readonly incarnation: number; readonly number: number }>();
  private readonly admits = speakerRates('chat');
  private readonly send: (to: number, bytes: Uint8Array) => void;

  constructor(
    side: SideChannel,
    private readonly incarnation: number,
    private readonly ports: MeshChatPorts,
  ) {
    this.send = side.open('meshChat', (from, bytes) => this.receive(from, bytes));
  }

  say(request: RoomRequest<'chat'>): void {
    const { ports } = this;
    const awaited = new Set(ports.listeners(request.to));
    if (this.hasLeft) ports.requestFailed(request, 'this peer is no longer in the match');
    else if (this.lines.length >= MAX_PENDING_REQUESTS)
      ports.requestFailed(request, `${MAX_PENDING_REQUESTS} earlier lines are still waiting to be heard`);
    else if (awaited.size === 0 && request.to?.ids.some((id) => id !== ports.self()))
      ports.requestFailed(request, NOBODY_THERE);
    else {
      const line = { number: ++this.lastNumber, request, saidAtMs: ports.now(), awaited, sentAtMs: 0 };
      this.lines.push(line);
      this.transmit(line);
      ports.wake();
    }
  }

  /** Returns when to call again. */
  tick(): number {
    if (this.lines.length === 0) return Number.POSITIVE_INFINITY;
    const nowMs = this.ports.now();
    this.lines = this.lines.filter(({ awaited }) => awaited.size > 0);
    this.giveUp(({ saidAtMs }) => nowMs - saidAtMs > PATIENCE_MS);
    for (const line of this.lines) if (nowMs >= line.sentAtMs + RETRY_MS) this.transmit(line);
    return Math.min(...this.lines.map(({ sentAtMs }) => sentAtMs + RETRY_MS));
  }

  /** A line that was said just now is on its way, and needs no report. */
  leave(): void {
    this.hasLeft = true;
    this.giveUp(({ saidAtMs, awaited }) => awaited.size > 0 && this.ports.now() - saidAtMs > RETRY_MS);
    this.lines = [];
  }

  private giveUp(isLost: (line: Line) => boolean): void {
    const lost = this.lines.filter(isLost);
    this.lines = this.lines.filter((line) => !lost.includes(line));
    for (const { request } of lost) this.ports.requestFailed(request, 'not every player could be reached');
  }

  private transmit(line: Line): void {
    const { incarnation } = this;
    const { number, request, awaited } = line;
    const said = { text: request.text, to: request.to?.ids };
    line.sentAtMs = this.ports.now();
    for (const seat of awaited) {
      const after =
        this.lines.findLast((each) => each.number < number && each.awaited.has(seat))?.number ?? 0;
      this.send(seat, pack(chatMessage, { kind: 'line', incarnation, number, after, ...said }));
    }
  }

  private receive(from: number, bytes: Uint8Array): void {
    const message = tryUnpack(chatMessage, bytes);
    if (!message) return;
    const { incarnation, number } = message;
    if (message.kind === 'heard') {
      if (incarnation !== this.incarnation) return;
      for (const line of this.lines) if (line.number <= number) line.awaited.delete(from);
      return;
    }
    const last = this.heard.get(from);
    const heardThrough = last?.incarnation === incarnation ? last.number : 0;
    if (number > heardThrough) {
      // A line that comes out of order or too fast is not confirmed, so it comes again.
      if (message.after > heardThrough || !this.admits(from, this.ports.now())) return;
      this.heard.set(from, { incarnation, number });
      this.ports.chat({ from, text: message.text, to: message.to });
    }
    this.send(from, pack(chatMessage, { kind: 'heard', incarnation, number }));
  }
}

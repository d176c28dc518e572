// How a link to a room starts: knock, cookie, enter. The room's end keeps nothing until the third.
import { strToU8 } from 'fflate';
import type { Dial, Link, LinkEvents } from '../../engine/protocol/link.ts';
import { MAX_FRAME_BYTES } from '../../engine/protocol/messages.ts';
import { Alarm } from '../../engine/time/clock.ts';
import { sameBytes, Writer } from '../../sim/bytes.ts';
import { type DatagramContext, DatagramLink } from './datagram-link.ts';
import {
  isHandshake,
  NONCE_BYTES,
  readHandshake,
  retryMs,
  signedNonce,
  writeHandshake,
} from './handshake.ts';

/** A cookie is good in the period that it was made in, and the next. */
const COOKIE_PERIOD_MS = 10_000;
const MAX_LINKS = 1024;
/** Within one period. */
const MAX_ENTRIES = 4 * MAX_LINKS;
/** A link that has brought no message by now is closed. */
const FIRST_MESSAGE_MS = 10_000;

/** Takes links from many addresses. Until an address has shown that it receives, it gets no more than it sent. */
export class DatagramListener {
  private readonly links = new Map<string, DatagramLink>();
  private readonly key: Uint8Array;
  /** Cookies that have been used, by their period. */
  private readonly spent = new Map<number, Set<string>>();
  private onEmpty: (() => void) | undefined;

  constructor(
    private readonly context: DatagramContext,
    private readonly send: (address: string, packet: Uint8Array) => void,
    private readonly accept: (link: Link) => LinkEvents,
  ) {
    this.key = context.secrets.random(2 * NONCE_BYTES);
  }

  receive(address: string, packet: Uint8Array): void {
    const { dropped, clock } = this.context;
    if (!isHandshake(packet)) {
      const link = this.links.get(address);
      if (link) link.receive(packet);
      else dropped.stray++;
      return;
    }
    const message = readHandshake(packet);
    const period = Math.floor(clock.now() / COOKIE_PERIOD_MS);
    if (!message) dropped.malformed++;
    else if (this.onEmpty) dropped.stray++;
    else if (message.kind === 'knock')
      this.send(address, writeHandshake('cookie', this.cookie(address, message.own, period), message.own));
    else if (message.kind === 'enter') this.enter(address, message.own, message.other, period);
    else dropped.stray++;
  }

  /** Calls back once every link has delivered what it can. */
  close(onEmpty: () => void): void {
    this.onEmpty = onEmpty;
    if (this.links.size === 0) onEmpty();
    for (const link of [...this.links.values()]) link.close();
  }

  private cookie(address: string, nonce: Uint8Array, period: number): Uint8Array {
    const subject = new Writer().int(period).raw(nonce).raw(strToU8(address)).take();
    return signedNonce(this.context.secrets, this.key, subject);
  }

  private enter(address: string, nonce: Uint8Array, cookie: Uint8Array, present: number): void {
    const { dropped } = this.context;
    const period = [present, present - 1].find((made) =>
      sameBytes(cookie, this.cookie(address, nonce, made)),
    );
    if (period === undefined) {
      dropped.forged++;
      return;
    }
    for (const old of this.spent.keys()) if (old < present - 1) this.spent.delete(old);
    const spent = this.spent.get(period) ?? new Set();
    if (spent.has(cookie.join())) dropped.replayed++;
    else if (this.links.size >= MAX_LINKS || spent.size >= MAX_ENTRIES) dropped.stray++;
    else {
      this.spent.set(period, spent.add(cookie.join()));
      this.open(address).start(cookie, nonce);
    }
  }

  private open(address: string): DatagramLink {
    this.links.get(address)?.end('the other end started again');
    const cancel = this.context.clock.after(FIRST_MESSAGE_MS, () => link.end('it sent no message'));
    const link = new DatagramLink(this.context, {
      maxMessageBytes: MAX_FRAME_BYTES,
      send: (packet) => this.send(address, packet),
      done: () => {
        cancel();
        this.links.delete(address);
        if (this.links.size === 0) this.onEmpty?.();
      },
    });
    this.links.set(address, link);
    const events = this.accept(link);
    link.events = {
      close: (reason) => events.close(reason),
      message: (bytes) => {
        cancel();
        events.message(bytes);
      },
    };
    return link;
  }
}

/** A way to one gate, for one link. It calls nothing before it returns. */
export type OpenPipe = (events: { packet(bytes: Uint8Array): void; close: LinkEvents['close'] }) => {
  send(packet: Uint8Array): void;
  close(): void;
};

/** Links to the gate that the pipes lead to. */
export function dialListener(context: DatagramContext, openPipe: OpenPipe): Dial {
  return (events) => {
    const { clock, secrets, dropped } = context;
    const nonce = secrets.random(NONCE_BYTES);
    let cookie: Uint8Array | undefined;
    let tries = 0;
    const knock = (): void => {
      pipe.send(writeHandshake(cookie ? 'enter' : 'knock', nonce, cookie));
      alarm.set(clock.now() + retryMs(tries++));
    };
    const alarm = new Alarm(clock, knock);
    const pipe = openPipe({
      close: (reason, cause) => link.end(reason, cause),
      packet(bytes) {
        const message = readHandshake(bytes);
        if (!isHandshake(bytes)) link.receive(bytes, () => alarm.clear());
        else if (cookie || message?.kind !== 'cookie' || !sameBytes(message.other, nonce)) dropped.stray++;
        else {
          cookie = message.own;
          knock();
          link.start(nonce, cookie);
          // The gate takes the link's packets as soon as it has taken the cookie, so none need wait.
          if (link.events) events.open();
        }
      },
    });
    const link = new DatagramLink(context, {
      send: (packet) => pipe.send(packet),
      done() {
        alarm.clear();
        pipe.close();
      },
    });
    link.events = events;
    alarm.set(clock.now());
    return link;
  };
}

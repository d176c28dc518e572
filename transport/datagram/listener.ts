// The handshake that opens a link to a room: connect, cookie, confirm. As with SYN cookies, the listener
// keeps no state until the client has sent the cookie back.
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
/** How many links may be opened within one cookie period. */
const MAX_OPENINGS = 4 * MAX_LINKS;
/** A link that has brought no message by now is closed. */
const FIRST_MESSAGE_MS = 10_000;

/**
 * Accepts links from many addresses. Until an address has proved that it receives, it gets no more bytes than
 * it sent.
 */
export class DatagramListener {
  private readonly links = new Map<string, DatagramLink>();
  private readonly key: Uint8Array;
  /** Cookies that have been used, by their period. */
  private readonly usedCookies = new Map<number, Set<string>>();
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
    else if (message.kind === 'connect')
      this.send(address, writeHandshake('cookie', this.cookie(address, message.own, period), message.own));
    else if (message.kind === 'confirm') this.confirm(address, message.own, message.other, period);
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

  private confirm(address: string, nonce: Uint8Array, cookie: Uint8Array, currentPeriod: number): void {
    const { dropped } = this.context;
    const period = [currentPeriod, currentPeriod - 1].find((made) =>
      sameBytes(cookie, this.cookie(address, nonce, made)),
    );
    if (period === undefined) {
      dropped.forged++;
      return;
    }
    for (const old of this.usedCookies.keys()) if (old < currentPeriod - 1) this.usedCookies.delete(old);
    const usedCookies = this.usedCookies.get(period) ?? new Set();
    if (usedCookies.has(cookie.join())) dropped.replayed++;
    else if (this.links.size >= MAX_LINKS || usedCookies.size >= MAX_OPENINGS) dropped.stray++;
    else {
      this.usedCookies.set(period, usedCookies.add(cookie.join()));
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

/** Opens a packet path to a listener, for one link. No event fires before it returns. */
export type OpenPipe = (events: { packet(bytes: Uint8Array): void; close: LinkEvents['close'] }) => {
  send(packet: Uint8Array): void;
  close(): void;
};

/** Opens links to the listener that the pipes lead to. */
export function dialListener(context: DatagramContext, openPipe: OpenPipe): Dial {
  return (events) => {
    const { clock, secrets, dropped } = context;
    const nonce = secrets.random(NONCE_BYTES);
    let cookie: Uint8Array | undefined;
    let tries = 0;
    const sendHandshake = (): void => {
      pipe.send(writeHandshake(cookie ? 'confirm' : 'connect', nonce, cookie));
      alarm.set(clock.now() + retryMs(tries++));
    };
    const alarm = new Alarm(clock, sendHandshake);
    const pipe = openPipe({
      close: (reason, cause) => link.end(reason, cause),
      packet(bytes) {
        const message = readHandshake(bytes);
        if (!isHandshake(bytes)) link.receive(bytes, () => alarm.clear());
        else if (cookie || message?.kind !== 'cookie' || !sameBytes(message.other, nonce)) dropped.stray++;
        else {
          cookie = message.own;
          sendHandshake();
          link.start(nonce, cookie);
          // The listener accepts data as soon as it has the confirmation, so the link opens without waiting
          // for a reply.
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

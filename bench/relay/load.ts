import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import type { Dial } from '../../engine/protocol/link.ts';
import { type Host, PLAYERS } from './host.ts';
import { Seat, TURN_MS } from './seat.ts';

/** A turn is due this long after it should have been closed. It is fixed, so no overload can hide in it. */
export const DELAY_MS = 100;
const JOINING_AT_ONCE = 10;

export function dialHost(url: string): Dial {
  return (events) => {
    const socket = new WebSocket(url, { perMessageDeflate: false });
    socket.on('open', events.open).on('message', events.message);
    socket.on('error', ({ message }) => events.close(message));
    return { send: (bytes) => socket.send(Buffer.from(bytes)), close: () => socket.terminate() };
  };
}

/** Four-player matches at 20 turns a second, spread evenly over the turn. */
export class Load {
  private readonly matches: { seats: Seat[]; startMs: number }[] = [];
  private readonly timer = setInterval(() => this.play(), 1);
  private messages = 0;
  private stalledMs = 0;

  constructor(private readonly host: Host) {}

  async growTo(count: number): Promise<void> {
    let next = this.matches.length;
    const join = async (): Promise<void> => {
      while (next < count) await this.add(next++);
    };
    await Promise.all(Array.from({ length: JOINING_AT_ONCE }, join));
  }

  /** CPU is the server's, user and system, for each message that it receives and the one that it sends. */
  async measure(durationMs: number): Promise<{ cpuMicros: number; stallPercent: number }> {
    const cpuBefore = await this.host.cpuMicros();
    const { messages, stalledMs } = this;
    const startMs = performance.now();
    await sleep(durationMs);
    const cpu = (await this.host.cpuMicros()) - cpuBefore;
    const nowMs = performance.now();
    const seats = this.matches.flatMap((match) => match.seats);
    // A turn that never comes is a stall too.
    for (const { seats, startMs } of this.matches)
      for (const seat of seats)
        this.stalledMs += Math.max(0, nowMs - startMs - seat.received * TURN_MS - DELAY_MS);
    const stallPercent = (100 * (this.stalledMs - stalledMs)) / seats.length / (nowMs - startMs);
    return { cpuMicros: cpu / (this.messages - messages), stallPercent: Math.min(100, stallPercent) };
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    for (const { seats } of this.matches) for (const seat of seats) seat.link.close();
    await this.host.stop();
  }

  private async add(index: number): Promise<void> {
    const { url, isBare } = this.host;
    const room = `room-${index}`;
    const seats = Array.from(
      { length: PLAYERS },
      (_, seat) => new Seat(dialHost(`${url}/${room}`), room, seat, PLAYERS, isBare),
    );
    await Promise.all(seats.map(({ started }) => started));
    const startMs = Math.ceil(performance.now() / TURN_MS) * TURN_MS + ((index * 31) % TURN_MS);
    for (const seat of seats) {
      let lastAtMs = 0;
      seat.onTurn = (turn) => {
        const nowMs = performance.now();
        this.stalledMs += Math.max(0, nowMs - Math.max(lastAtMs, startMs + (turn - 1) * TURN_MS + DELAY_MS));
        lastAtMs = nowMs;
      };
    }
    this.matches.push({ seats, startMs });
  }

  private play(): void {
    const nowMs = performance.now();
    for (const { seats, startMs } of this.matches) {
      if (startMs + seats[0].closed * TURN_MS > nowMs) continue;
      for (const seat of seats) seat.play();
      this.messages += PLAYERS;
    }
  }
}

import type { LinkFigures, TurnSource } from '../engine/lockstep/turn-source.ts';
import { MAX_SPEED_PERCENT, MIN_SPEED_PERCENT } from '../engine/protocol/log.ts';
import { type ClientMessage, FIRST_SPECTATOR } from '../engine/protocol/messages.ts';
import type { CommandCodec } from '../sim/commands/codec.ts';
import type { Command } from '../sim/commands/field.ts';
import { LockstepError } from '../sim/errors.ts';
import type { MatchStats, Member } from './match.ts';

export function membersOf(source: TurnSource): Member[] {
  return source.members.map(({ id, name, data, connected, ready }) => ({
    id,
    name,
    data,
    connected,
    ready,
    spectator: id >= FIRST_SPECTATOR,
  }));
}

/** What a seat's holder can do and see, whether or not the peer runs the rules. */
export interface ControlParts {
  readonly source: TurnSource;
  readonly codec: CommandCodec;
  readonly secret: string;
  /** Where the stalls and the step time are counted. */
  readonly meter: { readonly stallMs: number; readonly stepMs: number };
  now(): number;
  wake(): void;
  hasEnded(): boolean;
  refused(command: Uint8Array, reason: string): void;
}

/** The part of a match that speaks for a seat. Lockstep peers and thin clients share it. */
export class Controls {
  private readonly before: LinkFigures;
  private readonly startedAtMs: number;
  private isRefusing = false;
  private endedAtMs: number | undefined;

  constructor(private readonly parts: ControlParts) {
    this.before = parts.source.figures;
    this.startedAtMs = parts.now();
  }

  get player(): number {
    const { self } = this.parts.source;
    return self < FIRST_SPECTATOR ? self : -1;
  }

  get secret(): string {
    return this.parts.secret;
  }

  get members(): Member[] {
    return membersOf(this.parts.source);
  }

  get speed(): number {
    return this.parts.source.speedPercent / 100;
  }

  get pending(): Command[] {
    return this.parts.source.pending.flatMap(
      ({ bytes }) => this.parts.codec.decode(bytes, this.player) ?? [],
    );
  }

  get stats(): MatchStats {
    const { source, meter, now } = this.parts;
    const { rttMs, delayMs, bytesUp: up, bytesDown: down } = source.figures;
    const { stallMs, stepMs } = meter;
    const seconds = Math.max(1, (this.endedAtMs ?? now()) - this.startedAtMs) / 1000;
    const [bytesUp, bytesDown] = [up - this.before.bytesUp, down - this.before.bytesDown];
    return {
      ...{ rttMs, delayMs, stallMs, stepMs, bytesUp, bytesDown },
      stallPercent: stallMs / seconds / 10,
      bytesUpPerSecond: bytesUp / seconds,
      bytesDownPerSecond: bytesDown / seconds,
    };
  }

  send(order: unknown): void {
    this.assertSeated();
    const command = this.parts.codec.encode(order);
    if (!this.parts.hasEnded()) this.parts.source.send(command);
    else if (!this.isRefusing) {
      // A listener that sends each refused command again would otherwise never return.
      this.isRefusing = true;
      this.parts.refused(command, 'the match has ended');
      this.isRefusing = false;
    }
  }

  pause(): void {
    this.request({ kind: 'pause' });
  }

  resume(): void {
    this.request({ kind: 'resume' });
  }

  setSpeed(speed: number): void {
    const percent = Math.round(speed * 100);
    if (!(percent >= MIN_SPEED_PERCENT && percent <= MAX_SPEED_PERCENT)) {
      throw new LockstepError(
        'bad-argument',
        `speed must be from ${MIN_SPEED_PERCENT / 100} to ${MAX_SPEED_PERCENT / 100}, not ${speed}`,
      );
    }
    this.request({ kind: 'speed', percent });
  }

  protected stopMeters(): void {
    this.endedAtMs = this.parts.now();
  }

  private request(request: ClientMessage<'pause' | 'resume' | 'speed'>): void {
    this.assertSeated();
    if (this.parts.hasEnded()) return;
    this.parts.source.request(request);
    this.parts.wake();
  }

  private assertSeated(): void {
    if (this.player < 0) throw new LockstepError('spectator', 'a spectator can only watch and chat');
  }
}

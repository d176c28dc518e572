import { LockstepError } from '../../sim/errors.ts';
import type { Turn } from '../protocol/log.ts';
import { MAX_BUNDLE_COMMANDS, MAX_PENDING_BYTES, MAX_PENDING_COMMANDS } from '../protocol/messages.ts';
import type { PendingCommand } from './turn-source.ts';

const BUNDLE_BYTES = 32 * 1024;

interface Item {
  readonly bytes: Uint8Array;
  /** The turn that the command was sent for and, once it is sealed, the turn that holds it. */
  turn: number;
  refusal?: string;
}

/** A player's commands from `send` until they run: the sealed ones, then the sent ones, then the rest. */
export class Outbox {
  private readonly items: Item[] = [];
  private sealed = 0;
  private sent = 0;
  private bytes = 0;
  /**
   * How many of this seat's commands this peer knows the log to hold. `rewind` compares it with the room's
   * count.
   */
  private nextNumber = 0;

  constructor(private readonly onRefused: (command: Uint8Array, reason: string) => void) {}

  get hasUnsent(): boolean {
    return this.sent < this.items.length;
  }

  /**
   * Each command with the turn that it is expected to run in. `openTurn` is the first turn not yet sealed,
   * and `unclosedTurn` the first that this player can still send commands for.
   */
  pending(openTurn: number, unclosedTurn: number): PendingCommand[] {
    return this.items.map(({ bytes, turn }, index) => ({
      bytes,
      turn: index < this.sealed ? turn : Math.max(openTurn, index < this.sent ? turn : unclosedTurn),
    }));
  }

  add(bytes: Uint8Array): void {
    if (this.items.length >= MAX_PENDING_COMMANDS || this.bytes + bytes.length > MAX_PENDING_BYTES) {
      const limit = `${MAX_PENDING_COMMANDS} commands or ${MAX_PENDING_BYTES} bytes`;
      throw new LockstepError('too-many-commands', `at most ${limit} may wait for their turn`);
    }
    this.items.push({ bytes, turn: 0 });
    this.bytes += bytes.length;
  }

  /** Takes as many unsent commands as fit one bundle. */
  stamp(turn: number): Uint8Array[] {
    const commands: Uint8Array[] = [];
    for (let size = 0; this.hasUnsent && commands.length < MAX_BUNDLE_COMMANDS && size < BUNDLE_BYTES; ) {
      const item = this.items[this.sent++];
      item.turn = turn;
      commands.push(item.bytes);
      size += item.bytes.length;
    }
    return commands;
  }

  /** Matches a sealed turn's entries for this seat with the commands sent, which they follow in order. */
  settle(turn: number, entries: Turn, player: number): void {
    for (const entry of entries) {
      if ((entry.kind !== 'command' && entry.kind !== 'refused') || entry.player !== player) continue;
      if (this.sealed === this.sent) return;
      const item = this.items[this.sealed++];
      item.turn = turn;
      if (entry.kind === 'refused') item.refusal = entry.reason;
      this.nextNumber++;
    }
  }

  /** The commands of this turn and earlier ones have had their effect. */
  release(turn: number): void {
    while (this.sealed > 0 && this.items[0].turn <= turn) {
      const { bytes, refusal } = this.items.shift() as Item;
      this.sealed--;
      this.sent--;
      this.bytes -= bytes.length;
      if (refusal !== undefined) this.onRefused(bytes, refusal);
    }
  }

  /**
   * After a reconnect. The log holds `loggedCommands` of this seat's commands and the room has dropped any
   * others, so those count as unsent again.
   */
  rewind(loggedCommands: number): void {
    this.sent = Math.min(this.sent, this.sealed + Math.max(0, loggedCommands - this.nextNumber));
  }

  /**
   * After `rewind`, for a peer that skips to `turn` by snapshot. Its commands that reached the log lie in the
   * skipped turns, so they count as sealed.
   */
  skipTo(turn: number, loggedCommands: number): void {
    while (this.sealed < this.sent) this.items[this.sealed++].turn = turn;
    this.nextNumber = loggedCommands;
  }
}

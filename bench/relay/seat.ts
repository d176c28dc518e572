// A player that speaks the protocol but runs no game, so that one process can be thousands of them.
import { defineGame } from 'lockstep-rts';
import { LobbyClient } from '../../engine/client/lobby-client.ts';
import type { Dial, Link } from '../../engine/protocol/link.ts';
import { PROTOCOL_VERSION, type ToRoom, toPeer, toRoom } from '../../engine/protocol/messages.ts';
import { pack, unpack } from '../../engine/protocol/shape.ts';
import { joinRequest } from '../../match/request.ts';

export const TURN_MS = 50;
/** Every seventh turn is about three commands a second. */
const COMMAND_TURNS = 7;
const COMMAND = new Uint8Array(12).fill(7);
const game = defineGame({ name: 'load', version: '1', commands: { go: {} }, init: () => ({}), step() {} });
const request = joinRequest(game, { room: '' });

export class Seat {
  /** Resolves when turns may be closed. */
  readonly started: Promise<void>;
  link!: Link;
  closed = 0;
  received = 0;
  onTurn: (turn: number) => void = () => {};
  private checked = 0;

  /** With `isBare` there is no room to join, and any message counts as a turn. */
  constructor(
    dial: Dial,
    room: string,
    private readonly seat: number,
    players: number,
    isBare = false,
  ) {
    const send = (message: ToRoom): void => this.send(message);
    const lobbyClient = new LobbyClient(request, {
      now: () => 0,
      send,
      requests: { add() {} },
      changed() {},
    });
    const hello = { ...request.hello, room, players, seat, secret: `seat ${seat}` };
    this.started = new Promise((start, fail) => {
      this.link = dial({
        open: () =>
          isBare ? start() : send({ ...hello, kind: 'hello', protocol: PROTOCOL_VERSION, clockMs: 0 }),
        close: (reason) => fail(new Error(reason)),
        message: (bytes) => {
          // Decoded either way, so that the load costs the same to make.
          const message = isBare ? unpack(toRoom, bytes) : unpack(toPeer, bytes);
          if (isBare) this.onTurn(++this.received);
          else if (message.kind === 'turns') for (const _ of message.turns) this.onTurn(++this.received);
          else if (message.kind === 'side') lobbyClient.transfers.receive(message.peer, message.bytes);
          else if (message.kind === 'rosterChanges') lobbyClient.receive(message);
          else if (message.kind === 'pace' && message.running) start();
          else if (message.kind === 'refusal') throw new Error(message.message);
          else if (message.kind === 'start') {
            lobbyClient.started = true;
            // Enough for bundles to come before their turn is due, as a real client's do.
            send({ kind: 'delay', ms: 3 * TURN_MS });
            send({ kind: 'enter', turn: 0 });
          }
        },
      });
    });
  }

  /** Closes one turn, with the checks of the turns that have come. */
  play(): void {
    const checksums: number[] = [];
    while (this.checked < this.received) checksums.push(++this.checked);
    const commands = (++this.closed + 2 * this.seat) % COMMAND_TURNS === 0 ? [COMMAND] : [];
    this.send({ kind: 'bundle', elapsedMs: TURN_MS, busy: false, commands, closes: 1, checksums });
  }

  send(message: ToRoom): void {
    this.link.send(pack(toRoom, message));
  }
}

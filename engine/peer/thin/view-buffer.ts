import type { CommandCodec } from '../../../sim/commands/codec.ts';
import { LockstepError } from '../../../sim/errors.ts';
import type { Game } from '../../../sim/game.ts';
import { Decoder } from '../../../sim/state/decode.ts';
import type { PendingCommand } from '../../lockstep/turn-source.ts';
import type { Turn } from '../../protocol/log.ts';
import type { EncodedView } from './view-stream.ts';

export function decodeView(game: Game, bytes: Uint8Array): unknown {
  return new Decoder(bytes, { use: 'view', classes: game.classes ?? {}, setup: [] }).all();
}

/** What a thin client draws: the last two views, and the last with the player's own commands applied. */
export class ViewBuffer {
  view: unknown;
  previous: unknown;
  /** This player's commands whose turns have passed, but which no view holds yet. */
  private unseen: PendingCommand[] = [];
  private guess: { readonly commands: readonly Uint8Array[]; readonly view: unknown } | undefined;

  constructor(
    private readonly game: Game,
    private readonly codec: CommandCodec,
    public shown: EncodedView,
  ) {
    this.view = decodeView(game, shown.bytes);
    this.previous = this.view;
  }

  show(next: EncodedView): void {
    this.previous = this.view;
    if (next.bytes !== this.shown.bytes) this.view = decodeView(this.game, next.bytes);
    this.shown = next;
    this.unseen = this.unseen.filter(({ turn }) => turn > next.turn);
    this.guess = undefined;
  }

  passed(turn: number, entries: Turn): void {
    if (turn <= this.shown.turn) return;
    for (const entry of entries) if (entry.kind === 'command') this.unseen.push({ turn, bytes: entry.bytes });
  }

  predicted(player: number, pending: readonly PendingCommand[]): unknown {
    const { game, codec, shown, guess } = this;
    if (!game.predictView) return this.view;
    if (typeof game.predictView !== 'function')
      throw new LockstepError('bad-game', `the predictView of ${game.name} must be a function`);
    const commands = [...this.unseen, ...pending]
      .filter(({ turn }) => turn > shown.turn)
      .map(({ bytes }) => bytes);
    if (
      guess?.commands.length === commands.length &&
      commands.every((each, at) => each === guess.commands[at])
    )
      return guess.view;
    const view = decodeView(game, shown.bytes);
    game.predictView(
      view,
      commands.flatMap((bytes) => codec.decode(bytes, player) ?? []),
    );
    this.guess = { commands, view };
    return view;
  }
}

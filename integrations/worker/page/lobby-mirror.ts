import { validOptions } from '../../../match/request.ts';
import type { Game } from '../../../sim/game.ts';
import type { MEMBERS, NamesOf } from '../protocol/members.ts';
import type { LobbyFrame } from '../protocol/messages.ts';
import type { WorkerLobby, WorkerMatch } from '../types.ts';
import { Lazy } from './lazy.ts';
import { type Invoke, Mirror } from './mirror.ts';

export class LobbyMirror extends Mirror<LobbyFrame> {
  readonly facade: object;
  private readonly options: Lazy<Uint8Array | null>;

  constructor(game: Game, invoke: Invoke, match: Promise<WorkerMatch>) {
    super('lobby', invoke);
    const options = new Lazy<Uint8Array | null>((bytes) => (bytes ? validOptions(game, bytes) : undefined));
    this.options = options;
    this.facade = this.facadeOf({
      match,
      get options() {
        return options.value;
      },
      on: this.on,
    } satisfies Pick<WorkerLobby, NamesOf<typeof MEMBERS.lobby, 'custom'>>);
  }

  protected apply({ options }: LobbyFrame): void {
    this.options.set(options);
  }
}

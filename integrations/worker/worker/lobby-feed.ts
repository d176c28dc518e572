import { ENCODED_OPTIONS, type LobbyInternals } from '../../../match/internals.ts';
import type { Lobby } from '../../../match/lobby.ts';
import type { LobbyFrame } from '../protocol/messages.ts';
import { Feed, type PostFrame } from './feed.ts';

export class LobbyFeed extends Feed<LobbyFrame> {
  private sentOptions: Uint8Array | null = null;

  constructor(
    private readonly lobby: Lobby & LobbyInternals,
    post: PostFrame,
  ) {
    super('lobby', lobby, post);
  }

  protected capture(): LobbyFrame {
    const options = this.lobby[ENCODED_OPTIONS]() ?? null;
    if (options === this.sentOptions) return {};
    this.sentOptions = options;
    return { options: options && this.moved(options.slice()) };
  }
}

import type { Ending } from '../engine/lockstep/ending.ts';
import type { MatchStatus } from '../engine/peer/status.ts';
import { ThinClient } from '../engine/peer/thin/thin-client.ts';
import type { ViewBuffer } from '../engine/peer/thin/view-buffer.ts';
import { Driver } from '../engine/time/driver.ts';
import { LockstepError } from '../sim/errors.ts';
import type { Game, ViewOf } from '../sim/game.ts';
import { Controls } from './controls.ts';
import type { Match, MatchEvents } from './match.ts';
import { type JoinOptions, joinRequest } from './request.ts';

/** What a thin client tells. There are no hashes and no effects, since either could give away what is hidden. */
export interface ViewMatchEvents<G extends Game = Game>
  extends Pick<MatchEvents<G>, 'chat' | 'refused' | 'status' | 'members' | 'end'> {
  /** A turn has passed, with or without a view. */
  turn: { readonly turn: number };
  /** `view` is now that of this turn. */
  view: { readonly turn: number };
}

/** A live match, as a thin client sees it. */
export interface ViewMatch<G extends Game = Game>
  extends Omit<Match<G>, 'state' | 'setup' | 'hash' | 'alpha' | 'save' | 'on'> {
  /** The referee's latest word on what this player may see. */
  readonly view: ViewOf<G>;
  /** The view before it; at first, the same. */
  readonly previous: ViewOf<G>;
  /** A copy of `view` with the game's `predictView` applied; without one, `view` itself. */
  readonly predicted: ViewOf<G>;
  /** How far to draw from `previous` to `view`, from 0 to 1. */
  readonly alpha: number;
  /** Subscribes to an event, and returns a function that unsubscribes. */
  on<Name extends keyof ViewMatchEvents>(
    name: Name,
    listener: (event: ViewMatchEvents<G>[Name]) => void,
  ): () => void;
}

class LiveView extends Controls implements ViewMatch {
  private endIsHeard = false;

  constructor(
    private readonly client: ThinClient,
    private readonly views: ViewBuffer,
    wake: () => void,
  ) {
    const { source, codec, now, request } = client;
    super({
      ...{ source, codec, now, wake, secret: request.hello.secret, meter: client },
      hasEnded: () => client.ending !== undefined,
      refused: (command, reason) => client.refused(command, reason),
    });
    client.events.on('end', ({ error }) => {
      this.stopMeters();
      if (error && !this.endIsHeard) console.error(error);
    });
  }

  get view(): unknown {
    return this.views.view;
  }

  get previous(): unknown {
    return this.views.previous;
  }

  get predicted(): unknown {
    return this.ending ? this.view : this.views.predicted(this.player, this.client.source.pending);
  }

  get alpha(): number {
    return this.client.alpha;
  }

  get turn(): number {
    return this.client.turn;
  }

  get status(): MatchStatus {
    return this.client.status;
  }

  get ending(): Ending | undefined {
    return this.client.ending;
  }

  chat(text: string): void {
    this.client.say(text);
  }

  leave(): void {
    this.client.stop('left');
  }

  on<Name extends keyof ViewMatchEvents>(
    name: Name,
    listener: (event: ViewMatchEvents[Name]) => void,
  ): () => void {
    const hear = listener as (event: unknown) => void;
    this.endIsHeard ||= name === 'end';
    return name === 'members'
      ? this.client.events.on('roster', () => hear(this.members))
      : this.client.events.on(name as Exclude<Name, 'members'>, hear);
  }
}

/**
 * Joins a refereed room as a thin client, creating it if need be, and resolves with the first view. The
 * client runs no rules and is sent only what the game's `view` lets its player see.
 */
export function joinView<G extends Game>(
  game: G,
  options: Omit<JoinOptions, 'seed' | 'spectator' | 'spectatorDelayMs' | 'onDesync' | 'guardState'>,
): Promise<ViewMatch<G>> {
  return new Promise((resolve, reject) => {
    const { transport, signal } = options;
    signal?.throwIfAborted();
    if (!transport?.open)
      throw new LockstepError('bad-argument', 'pass a transport to a relay that has a referee');
    if ((options as JoinOptions).seed !== undefined)
      throw new LockstepError(
        'bad-argument',
        "a thin room's seed is secret: pass it to referee, not to joinView",
      );
    const { clock, open } = transport;
    const request = joinRequest(game, options, { thin: true });
    const driver = new Driver(clock, () => client.tick());
    const client: ThinClient = new ThinClient(game, request, open, () => clock.now(), driver.wake);
    const abort = (): void => void (client.views ?? client.stop('left'));
    signal?.addEventListener('abort', abort);
    client.events.on('ready', (views) => {
      // A timer, so that whoever awaits the match has subscribed before its first turn.
      clock.after(0, () => client.release());
      resolve(new LiveView(client, views, () => driver.soon()) as ViewMatch as ViewMatch<G>);
    });
    client.events.on('end', ({ error }) => {
      driver.stop();
      signal?.removeEventListener('abort', abort);
      reject(error ?? signal?.reason);
    });
    driver.wake();
  });
}

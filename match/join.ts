import { systemClock } from '#platform';
import { LocalSource } from '../engine/client/local-source.ts';
import type { JoinRequest } from '../engine/lockstep/turn-source.ts';
import { Peer } from '../engine/peer/full/peer.ts';
import type { MatchSettings } from '../engine/protocol/settings.ts';
import { Driver } from '../engine/time/driver.ts';
import { LockstepError, wholeNumber } from '../sim/errors.ts';
import type { Game } from '../sim/game.ts';
import type { Transport } from '../transport/transport.ts';
import { LiveMatch } from './live-match.ts';
import type { Match } from './match.ts';
import { type JoinOptions, joinRequest, type StartOptions } from './request.ts';

/** Exactly one of these is called, perhaps before `startPeer` returns. */
export interface Outcome {
  started(match: Match): void;
  failed(error: unknown): void;
}

/** Drives a peer on a transport's clock, from connecting to the end of its match. */
export function startPeer(
  game: Game,
  request: JoinRequest,
  { transport, signal, guardState }: Pick<JoinOptions, 'transport' | 'signal' | 'guardState'>,
  outcome: Outcome,
): Peer {
  signal?.throwIfAborted();
  if (!transport?.open)
    throw new LockstepError('bad-argument', 'pass a transport, such as webSocket(url) or localRelay()');
  const { clock } = transport;
  const driver = new Driver(clock, () => peer.tick());
  const peer: Peer = new Peer(game, request, transport.open, () => clock.now(), driver.wake, guardState);
  const abort = (): void => peer.stop('left');
  signal?.addEventListener('abort', abort);
  peer.events.on('ready', (playhead) => {
    signal?.removeEventListener('abort', abort);
    // A timer, so that whoever awaits the match has subscribed before its first turn.
    clock.after(0, () => peer.release());
    outcome.started(new LiveMatch(peer, playhead, () => driver.soon()));
  });
  peer.events.on('end', ({ error }) => {
    driver.stop();
    signal?.removeEventListener('abort', abort);
    if (!peer.playhead)
      outcome.failed(error ?? signal?.reason ?? new LockstepError('left', 'left before the match started'));
  });
  driver.wake();
  return peer;
}

/**
 * Joins a room, creating it if need be, and resolves when this peer has the match's state: at the start,
 * or after fetching a snapshot of a match under way. A refusal rejects with a `LockstepError`.
 */
export function joinMatch<G extends Game>(game: G, options: JoinOptions): Promise<Match<G>> {
  return new Promise((resolve, failed) => {
    startPeer(game, joinRequest(game, options), options, {
      started: (match) => resolve(match as Match<G>),
      failed,
    });
  });
}

/** Starts a match with no network: commands run on the next turn, and every other seat is vacant. */
export function startLocal<G extends Game>(
  game: G,
  options: StartOptions & Partial<Pick<MatchSettings, 'turns'>> = {},
): Match<G> {
  const request = joinRequest(game, { ...options, room: '' });
  const { seat = 0, saved, players = seat + 1 } = request.hello;
  wholeNumber('seat', seat, 0, (saved?.players ?? players) - 1);
  const transport: Transport = {
    clock: systemClock,
    open: (join, host) => new LocalSource(join, host, systemClock.now),
  };
  let match: Match | undefined;
  const started = (ready: Match): void => {
    match = ready;
  };
  const peer = startPeer(
    game,
    request,
    { transport, guardState: options.guardState },
    { started, failed() {} },
  );
  if (!match) throw peer.ending?.error;
  return match as Match<G>;
}

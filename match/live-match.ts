import type { Ending } from '../engine/lockstep/ending.ts';
import type { Peer } from '../engine/peer/full/peer.ts';
import type { MatchStatus } from '../engine/peer/status.ts';
import { OBSERVED, type Observed } from '../engine/playback/observed.ts';
import type { Playhead } from '../engine/playback/playhead.ts';
import { writeSave } from '../replay/recording/save.ts';
import type { Setup } from '../sim/game.ts';
import { Controls } from './controls.ts';
import type { Match, MatchEvents } from './match.ts';

/** The public face of a peer. It only wires: it never asks what kind of source orders the turns. */
export class LiveMatch extends Controls implements Match {
  readonly [OBSERVED]: Observed;
  private readonly heard = new Set<keyof MatchEvents>();

  constructor(
    private readonly peer: Peer,
    private readonly playhead: Playhead,
    wake: () => void,
  ) {
    super({
      source: peer.source,
      codec: playhead.codec,
      secret: peer.request.hello.secret,
      meter: playhead,
      now: peer.now,
      wake,
      hasEnded: () => peer.ending !== undefined,
      refused: (command, reason) => peer.refused(command, reason),
    });
    const names = (): string[] =>
      playhead.world.setup.players.map(
        (seat) => peer.source.members.find(({ id }) => id === seat)?.name ?? '',
      );
    this[OBSERVED] = { playhead, source: peer.source, names };
    peer.events.on('end', ({ error }) => {
      this.stopMeters();
      // Otherwise a fault in the rules would look like a match that simply froze.
      if (error && error.code !== 'desync' && !this.heard.has('end')) console.error(error);
    });
    peer.events.on(
      'desync',
      ({ message }) => this.heard.has('desync') || console.error(`desync on ${message}`),
    );
  }

  get state(): unknown {
    return this.playhead.world.state;
  }

  get setup(): Setup {
    return this.playhead.world.setup;
  }

  get turn(): number {
    return this.playhead.world.turn;
  }

  get hash(): string {
    return this.playhead.world.hash;
  }

  get alpha(): number {
    return this.playhead.alpha;
  }

  get status(): MatchStatus {
    return this.peer.status;
  }

  get ending(): Ending | undefined {
    return this.peer.ending;
  }

  chat(text: string): void {
    this.peer.say(text);
  }

  save(): Uint8Array<ArrayBuffer> {
    return writeSave(this.playhead.record, this[OBSERVED].names(), this.peer.history.newest);
  }

  leave(): void {
    this.peer.stop('left');
  }

  on<Name extends keyof MatchEvents>(name: Name, listener: (event: MatchEvents[Name]) => void): () => void {
    const { events } = this.peer;
    const hear = listener as (event: unknown) => void;
    this.heard.add(name);
    if (name === 'members') return events.on('roster', () => hear(this.members));
    return events.on(name as Exclude<Name, 'members'>, hear);
  }
}

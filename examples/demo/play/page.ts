import type { Playback } from 'lockstep-rts';
import type { Options } from '../../skirmish/index.ts';
import { Scene, type Skirmish } from '../view/scene.ts';
import type { Stage } from '../view/stage.ts';

/** For every match on the relay, so that one player's lost packet does not freeze the others. */
export const LATENESS = 'adaptive';

/** The page's address, its one renderer, and the scene that is on it. */
export class Page {
  readonly query = new URLSearchParams(location.search);
  private current = new AbortController();

  constructor(private readonly stage: Stage) {}

  get name(): string {
    // Numbered, so that friends who give no name can still be told apart.
    if (!localStorage.getItem('name')) this.name = `Commander ${10 + Math.floor(Math.random() * 90)}`;
    return localStorage.getItem('name') as string;
  }

  set name(name: string) {
    localStorage.setItem('name', name.trim());
  }

  /** What a new match is made from: the server's `--map`, and `units` and `seed` in the address. */
  async settings(defaults: Options = {}): Promise<{ name: string; seed?: string; options: Options }> {
    const { query, name } = this;
    const map = await (await fetch('given/map')).text();
    const units = query.get('units');
    const options = { ...defaults, ...(map && { map }), ...(units !== null && { units: Number(units) }) };
    return { name, seed: query.get('seed') ?? undefined, options };
  }

  /** Replaces the scene. With a `viewer`, it shows only what that player sees. */
  draw(playback: Playback<Skirmish>, viewer?: number): Scene {
    this.current.abort();
    this.current = new AbortController();
    return new Scene(this.stage, playback, viewer, this.current.signal);
  }
}

/** Whoever knows a room's name can join it, so it is not guessable. */
export const newRoomName = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(2)), (word) => word.toString(36)).join('');

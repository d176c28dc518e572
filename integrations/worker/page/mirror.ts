import { Emitter } from '../../../engine/playback/emitter.ts';
import { subscriptionCheck } from '../../../sim/misuse/events.ts';
import { EVENTS, type Kind, namesOf } from '../protocol/members.ts';
import type { Frame } from '../protocol/messages.ts';

/** Calls a method in the worker. */
export type Invoke = (method: string, parameters: readonly unknown[]) => Promise<unknown>;

/** Stands on the page for a lobby or a match, and shows the last frame of it. */
export abstract class Mirror<Custom = unknown> {
  protected readonly events = new Emitter<Record<string, unknown>>();
  protected copies: Frame['copies'] = {};
  private readonly checkSubscription: (name: string, listener: unknown) => void;

  constructor(
    readonly kind: Kind,
    protected readonly invoke: Invoke,
  ) {
    this.checkSubscription = subscriptionCheck(kind === 'lobby' ? 'lobby' : 'match', EVENTS[kind]);
  }

  /** What the program holds. */
  abstract readonly facade: object;
  protected abstract apply(custom: Custom): void;

  /** All members are brought up to date before the first listener is called. */
  take({ copies, custom, events }: Frame<Custom>): void {
    this.copies = copies;
    this.apply(custom);
    for (const [name, event] of events) this.emit(name, event);
  }

  /** Called when no more frames will come. */
  close(_error: Error): void {}

  protected emit(name: string, event: unknown): void {
    this.events.emit(name, event);
  }

  protected readonly on = (name: string, listener: (event: never) => void): (() => void) => {
    this.checkSubscription(name, listener);
    return this.events.on(name, listener as (event: unknown) => void);
  };

  /** Joins the getters and methods of `customs` with the members that are listed as 'copy' or 'call'. */
  protected facadeOf(...customs: object[]): object {
    const facade: Record<string, unknown> = {};
    for (const name of namesOf(this.kind, 'copy'))
      Object.defineProperty(facade, name, { get: () => this.copies[name], enumerable: true });
    for (const name of namesOf(this.kind, 'call'))
      facade[name] = (...parameters: unknown[]) =>
        // As a handler, such as in `onclick = match.pause`, a method is passed an event, which cannot be copied.
        this.invoke(name, parameters[0] instanceof Event ? [] : parameters);
    for (const custom of customs) Object.defineProperties(facade, Object.getOwnPropertyDescriptors(custom));
    return facade;
  }
}

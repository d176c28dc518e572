type Listener = (value: never) => void;

export class Emitter<Events> {
  // Lists are replaced, never changed, so a listener may subscribe or leave while being called.
  private readonly listeners = new Map<keyof Events, readonly Listener[]>();

  on<Name extends keyof Events>(name: Name, listener: (value: Events[Name]) => void): () => void {
    this.listeners.set(name, [...(this.listeners.get(name) ?? []), listener]);
    let subscribed = true;
    return () => {
      const all = this.listeners.get(name) ?? [];
      if (subscribed) this.listeners.set(name, all.toSpliced(all.indexOf(listener), 1));
      subscribed = false;
    };
  }

  isHeard(name: keyof Events): boolean {
    return Boolean(this.listeners.get(name)?.length);
  }

  emit<Name extends keyof Events>(name: Name, value: Events[Name]): void {
    const listeners = this.listeners.get(name);
    if (!listeners) return;
    for (const listener of listeners) {
      try {
        listener(value as never);
      } catch (error) {
        // A renderer's bug surfaces as the host's own uncaught error, and leaves the turn whole.
        Promise.reject(error);
      }
    }
  }
}

/** Keys that are meant for the game: not for a text field or a slider, and not the browser's shortcuts. */
export function onKey(signal: AbortSignal, listener: (event: KeyboardEvent) => void): void {
  addEventListener(
    'keydown',
    (event) => {
      const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
      const isShortcut = event.altKey || event.metaKey || (event.ctrlKey && !event.code.startsWith('Digit'));
      if (!isTyping && !isShortcut) listener(event);
    },
    { signal },
  );
}

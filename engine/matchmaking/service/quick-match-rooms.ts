// A quick match's room is known by its name, so that a relay which restores one treats it in the same way.

/** `random` is 128 bits. On a relay without tokens, the name is all that keeps strangers out. */
export function quickMatchRoom(random: Uint32Array): string {
  return `quick-match:${Array.from(random, (word) => word.toString(16).padStart(8, '0')).join('')}`;
}

export const isQuickMatchRoom = (room: string): boolean => /^quick-match:[0-9a-f]{32}$/.test(room);

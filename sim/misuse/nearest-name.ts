/** The fewest letters to add, drop or replace to turn one word into the other. */
function editDistance(one: string, other: string): number {
  let row = Array.from({ length: other.length + 1 }, (_, at) => at);
  for (const letter of one) {
    const next = [row[0] + 1];
    for (let at = 0; at < other.length; at++)
      next.push(Math.min(next[at] + 1, row[at + 1] + 1, row[at] + (letter === other[at] ? 0 : 1)));
    row = next;
  }
  return row[other.length];
}

/** From 0 for the same word to 1. One word within the other, as `secret` in `tokenSecret`, counts as near. */
function difference(one: string, other: string): number {
  const share = editDistance(one, other) / Math.max(one.length, other.length);
  const isWithin = one.length > 2 && (one.includes(other) || other.includes(one));
  return isWithin ? share / 2 : share;
}

const MAX_SHOWN_LENGTH = 60;

/** Quotes a name that is not among the known ones, with the nearest of them or, if none is near, with all. */
export function withNearestName(name: string, known: readonly string[]): string {
  const shown = name.slice(0, MAX_SHOWN_LENGTH);
  const differences = known.map((each) => difference(shown.toLowerCase(), each.toLowerCase()));
  const least = Math.min(...differences);
  const hint =
    least <= 0.5 ? `did you mean "${known[differences.indexOf(least)]}"?` : `it has ${known.join(', ')}`;
  return `${JSON.stringify(shown)} (${hint})`;
}

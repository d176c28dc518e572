import type { Row } from './measure.ts';

const [WIDTH, LABELS, ROW, TOP] = [900, 470, 34, 30];
const TICKS = [0.001, 0.01, 0.1, 1, 10];

const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const xOf = (ratio: number): number =>
  Math.round(LABELS + ((Math.log10(Math.max(ratio, TICKS[0])) + 3) / 4.4) * (WIDTH - LABELS - 20));

/** The rows marked `charted`, as bars of our figure over the peer's or the floor's, on a log scale. */
export function chartOf(rows: readonly Row[]): string {
  const charted = rows.filter((row) => row.charted && row.theirs);
  const height = TOP + charted.length * ROW + 10;
  const grid = TICKS.map(
    (tick) =>
      `<path d="M${xOf(tick)} ${TOP - 6}V${height - 6}" stroke="${tick === 1 ? '#333' : '#ddd'}"/>` +
      `<text x="${xOf(tick)}" y="18" text-anchor="middle">${tick}×</text>`,
  );
  const bars = charted.map(({ what, against = '', ours, theirs = 1 }, index) => {
    const [y, ratio] = [TOP + index * ROW, ours / theirs];
    const [left, right] = [xOf(ratio), xOf(1)].sort((a, b) => a - b);
    return (
      `<text x="8" y="${y + 12}">${escaped(what)}</text>` +
      `<text x="8" y="${y + 26}" fill="#666" font-size="11">against ${escaped(against)}</text>` +
      `<rect x="${left}" y="${y + 6}" width="${right - left}" height="18" fill="${ratio <= 1 ? '#2a7f62' : '#c77d2a'}"/>` +
      `<text x="${right + 5}" y="${y + 19}">${Number(ratio.toPrecision(2))}×</text>`
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="12">`,
    '<title>Our cost over that of a peer or a floor; less is better</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    '<text x="8" y="18" font-weight="bold">Our cost over that of a peer or a floor; less is better</text>',
    ...grid,
    ...bars,
    '</svg>\n',
  ].join('\n');
}

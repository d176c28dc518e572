import Table from 'cli-table3';
import type { PathCost } from '../../sim/profile/path-costs.ts';
import type { Profile } from '../../sim/profile/profile.ts';
import { totalOf } from '../../sim/profile/remedies.ts';
import type { TurnPart } from '../../sim/turn-timer.ts';

const figure = (value: number): string => value.toLocaleString('en', { maximumFractionDigits: 0 });
const millis = (ms: number): string => ms.toFixed(ms < 10 ? 3 : 1);
const share = (part: number, whole: number): string => `${figure(whole > 0 ? (100 * part) / whole : 0)}%`;

function table(head: string[], rows: string[][]): string {
  const colAligns = head.map((_, column) => (column === 0 ? ('left' as const) : ('right' as const)));
  const drawn = new Table({ head, colAligns, style: { head: [], border: [], compact: true } });
  drawn.push(...rows);
  return drawn.toString();
}

function partsTable({ meanMs, medianMs, state, digest }: Profile): string {
  const parts = (Object.keys(meanMs) as TurnPart[]).filter(
    (part) => (part !== 'snapshot' || state) && (part !== 'digest' || digest),
  );
  const rowOf = (part: TurnPart): string[] => [
    part,
    millis(medianMs[part]),
    millis(meanMs[part]),
    share(meanMs[part], totalOf(meanMs)),
  ];
  return table(['part', 'median ms', 'mean ms', 'share'], parts.map(rowOf));
}

function pathsTable(whole: PathCost): string {
  const rowsOf = ({ path, ms, bytes, objects, children }: PathCost): string[][] => [
    [path, millis(ms), share(ms, whole.ms), figure(bytes), share(bytes, whole.bytes), figure(objects)],
    ...children.flatMap(rowsOf),
  ];
  return table(['path', 'ms to encode', 'share', 'bytes', 'share', 'objects'], rowsOf(whole));
}

export function describeProfile(name: string, profile: Profile): string {
  const { turns, turnMs, meanMs, slowest, state, digest, remedies } = profile;
  const totalMs = totalOf(meanMs);
  const summary =
    turns === 0
      ? `${name}: there was no turn to run.`
      : `${name}: over ${figure(turns)} ${turns === 1 ? 'turn' : 'turns'}, the mean turn costs ${millis(totalMs)} ms, ` +
        `${share(totalMs, turnMs)} of its ${turnMs} ms. The slowest, turn ${slowest.turn}, cost ${millis(slowest.ms)} ms.`;
  return [
    summary,
    partsTable(profile),
    ...[state, digest].flatMap((whole) => (whole ? pathsTable(whole) : [])),
    remedies.length > 0 ? 'Remedies:' : 'No remedy is needed at this size.',
    ...remedies.map(({ text }) => `- ${text}`),
  ].join('\n');
}

import Table from 'cli-table3';
import { describeDifference } from '../../engine/peer/full/desync-report.ts';
import type { ReplayInfo } from '../../replay/inspection/info.ts';
import type { Difference } from '../../sim/state/diff.ts';

export interface ReplayFlags {
  readonly json?: boolean;
  readonly game?: string;
  readonly out?: string;
  readonly force?: boolean;
  readonly turn?: number;
}

/** Names come from the file, and must not reach the terminal as escape codes. */
const plain = (text: string): string => text.replace(/\p{Cc}/gu, '\ufffd');

export function print({ json }: ReplayFlags, data: object, text: string): void {
  console.log(json ? JSON.stringify(data) : text);
}

/** The message holds the first difference already. */
export function withDifferences(message: string, differences: readonly Difference[]): string {
  return [message, ...differences.slice(1).map((each) => `  ${describeDifference(each)}`)]
    .map(plain)
    .join('\n');
}

export function describeInfo(info: ReplayInfo): string {
  const seconds = Math.round(info.durationMs / 1000);
  const length = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
  const result = info.result === null ? '' : `, result ${JSON.stringify(info.result)}`;
  const lines = [
    `${info.game} version ${info.version}, seed ${JSON.stringify(info.seed)}`,
    `turns ${info.firstTurn} to ${info.lastTurn} (${length}), ${info.commands} commands, ${info.keyframes} keyframes`,
    ...info.resets.map(({ turn, cause }) => `reset at turn ${turn}: ${cause}`),
    info.damage ??
      (info.status === 'cut'
        ? `the replay was cut after turn ${info.lastTurn}`
        : `ending: ${info.ending}${result}`),
  ];
  const table = new Table({
    head: ['player', 'name', 'commands', 'a minute'],
    colAligns: ['right', 'left', 'right', 'right'],
    style: { head: [], border: [], compact: true },
  });
  for (const { player, name, commands, commandsPerMinute } of info.players) {
    table.push([player, plain(name), commands, commandsPerMinute.toFixed(1)]);
  }
  return [...lines.map(plain), table.toString()].join('\n');
}

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { chartOf } from './chart.ts';
import type { Bench, Row } from './measure.ts';

const program = new Command('npm run bench --')
  .argument('[names...]', 'run only these, such as "snapshot" for bench/snapshot.bench.ts')
  .option('--chart <file>', 'also draw the main ratios, as SVG')
  .parse();

function figure(value: number | undefined, unit: string): string {
  if (value === undefined) return '';
  return `${value.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`.trim();
}

/** Starts with a capital, unless with a name such as `fx.mul`. */
const sentence = (text: string): string => text.replace(/^[a-z](?!\w*\.)/, (letter) => letter.toUpperCase());

function line({ what, unit, ours, against = '', theirs, target = '', met }: Row): string {
  const ratio = theirs ? `${figure(ours / theirs, '')}×` : '';
  const verdict = met === undefined ? target : `${target}: ${met ? 'met' : '**missed**'}`;
  return `| ${[what, figure(ours, unit), against, figure(theirs, unit), ratio, verdict].join(' | ')} |`;
}

// A process for each, so that one bench's heap and compiled code do not colour the next.
async function runApart(name: string): Promise<Row[]> {
  const child = fork(import.meta.filename, [name], { stdio: ['ignore', 2, 2, 'ipc'] });
  let rows: Row[] = [];
  child.on('message', (message) => {
    rows = (message as Row[]).map((row) => ({ ...row, what: sentence(row.what) }));
  });
  const [code] = await once(child, 'close');
  if (code !== 0) process.exitCode = 1;
  return rows;
}

if (process.send) {
  const bench: Bench = (await import(`./${program.args[0]}.bench.ts`)).default;
  process.send(await bench(), () => process.exit());
} else {
  const all = readdirSync(import.meta.dirname).flatMap((file) => file.match(/^(.+)\.bench\.ts$/)?.[1] ?? []);
  const rows: Row[] = [];
  console.log('| What | Ours | Against | Theirs | Ratio | Target |\n|---|--:|---|--:|--:|---|');
  for (const name of program.args.length > 0 ? program.args : all) {
    const measured = await runApart(name);
    for (const row of measured) console.log(line(row));
    rows.push(...measured);
  }
  const { chart } = program.opts();
  if (chart) writeFileSync(chart, chartOf(rows));
}

import { writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { apiReport } from './report.ts';

const { root, out, anonymous } = new Command('npm run api-report --')
  .option('--root <folder>', 'the checkout to describe', '.')
  .option('--out <file>', 'where to write', 'api-report.txt')
  .option('--anonymous', 'number the types that are not exported, to compare two checkouts across a renaming')
  .parse()
  .opts();
writeFileSync(out, apiReport(root, anonymous));

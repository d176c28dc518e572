import { bundleHello } from '../test/support/bundle.ts';
import type { Row } from './measure.ts';

export default async function bench(): Promise<Row[]> {
  const ours = (await bundleHello()).gzippedBytes / 1000;
  return [
    {
      what: "Hello's browser bundle, gzipped, with its in-page relay",
      unit: 'kB',
      ours,
      target: 'at most 30 kB',
      met: ours <= 30,
    },
  ];
}

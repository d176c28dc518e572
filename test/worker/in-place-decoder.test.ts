import fc from 'fast-check';
import { Table } from 'lockstep-rts';
import { expect, test } from 'vitest';
import { InPlaceDecoder } from '../../integrations/worker/protocol/in-place-decoder.ts';
import { encodeValue } from '../../sim/state/encode.ts';
import { COLUMN_ARRAYS } from '../../sim/state/table.ts';

const rowsOf = (table) => Array.from(table.ids.subarray(0, table.size), (id) => [id, table.get(id)]);

const tables = fc
  .tuple(fc.array(fc.constantFrom(...Object.keys(COLUMN_ARRAYS)), { maxLength: 6 }), fc.nat(20), fc.nat(3))
  .map(([types, rows, removed]) => {
    // The shortest names leave the least room to align the columns in.
    const names = types.map((_, at) => 'c'.repeat(at));
    const table = new Table(Object.fromEntries(names.map((name, at) => [name, types[at]])));
    for (let row = 0; row < rows; row++)
      table.add(Object.fromEntries(names.map((name, at) => [name, row * 6 + at])));
    for (let count = 0; count < removed; count++) table.remove(table.ids[0]);
    return table;
  });

test('tables of any columns, at any offset, are read in place and can still grow', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.string({ maxLength: 8 }), tables), { maxLength: 3 }), (pairs) => {
      const bytes = encodeValue(pairs.flat());
      const decoded = new InPlaceDecoder(bytes).all();
      for (const [at, [text, table]] of pairs.entries()) {
        const copy = decoded[2 * at + 1];
        expect([decoded[2 * at], rowsOf(copy)]).toEqual([text, rowsOf(table)]);
        expect(copy.ids.buffer).toBe(bytes.buffer);
        for (let count = 0; count < 5; count++) expect(copy.add()).toBe(table.add());
        expect(rowsOf(copy)).toEqual(rowsOf(table));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

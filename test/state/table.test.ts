import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { decodeValue } from '../../sim/state/decode.ts';
import { encodeValue } from '../../sim/state/encode.ts';
import { MAX_ROWS, Table } from '../../sim/state/table.ts';

test('behaves like a map from ids to rows, and a restored copy goes on alike', () => {
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: -60, max: 100 }), { size: 'large' }),
      fc.nat(50),
      (moves, restoreAt) => {
        const table = new Table({ hp: 'int16' });
        let twin = new Table({ hp: 'int16' });
        const model = new Map();
        const given = [];
        moves.forEach((move, index) => {
          if (index === restoreAt) twin = decodeValue(encodeValue(twin));
          if (move >= 0) {
            const id = table.add({ hp: move });
            expect([twin.add({ hp: move }), given.includes(id), id > 0]).toEqual([id, false, true]);
            given.push(id);
            model.set(id, { hp: move });
          } else {
            const id = given[-move % given.length];
            const removed = model.delete(id);
            expect([table.remove(id), twin.remove(id)]).toEqual([removed, removed]);
          }
        });
        expect(table.size).toBe(model.size);
        for (const id of given) expect([table.get(id), twin.get(id)]).toEqual([model.get(id), model.get(id)]);
        expect([twin.ids, twin.columns]).toEqual([table.ids, table.columns]);
      },
    ),
    { seed: 1 },
  );
});

test('never gives an id twice, however often a slot is reused', () => {
  const table = new Table({});
  const given = new Set();
  for (let count = 0; count < 5000; count++) {
    const id = table.add();
    given.add(id | 0);
    table.remove(id);
  }
  expect([given.size, Math.min(...given)]).toEqual([5000, 1]);
  expect(decodeValue(encodeValue(table)).add()).toBe(table.add());
});

test('holds over a million rows, then says that it is full', () => {
  const table = new Table({ x: 'uint8' });
  while (table.size < MAX_ROWS) table.add();
  expect(table.rowOf(1_000_000)).toBe(999_999);
  expect(() => table.add()).toThrow('room for 1048575 rows');
});

test('refuses values and columns that do not fit, and ids that are none', () => {
  const table = new Table({ hp: 'uint8' });
  const id = table.add({ hp: 5 });
  expect(() => table.add({ hp: 1.5 })).toThrow('column hp is uint8 and cannot hold 1.5');
  expect(() => table.set(id, { hp: 256 })).toThrow('cannot hold 256');
  expect(() => table.add({ mana: 1 })).toThrow('no column mana');
  expect(() => new Table({ x: 'int' })).toThrow('column x must be one of');
  expect([table.size, table.get(id)]).toEqual([1, { hp: 5 }]);
  expect([0, -1, 1.5, 2, 2 ** 32 + 1].map((each) => table.rowOf(each))).toEqual([-1, -1, -1, -1, -1]);
});

test('reserve keeps the arrays in place, and spare rows are not encoded', () => {
  const table = new Table({ x: 'int32' });
  table.reserve(1000);
  const { x } = table.columns;
  for (let count = 0; count < 10; count++) table.add();
  expect(encodeValue(table).length).toBeLessThan(100);
  while (table.size < 1000) table.add();
  expect(table.columns.x).toBe(x);
});

test('a table from another copy of the package is a table', async () => {
  vi.resetModules();
  const { Table: Foreign } = await import('../../sim/state/table.ts');
  expect(Foreign).not.toBe(Table);
  expect(encodeValue(new Foreign({ x: 'fixed' }))).toEqual(encodeValue(new Table({ x: 'fixed' })));
});

import { GridMap, parseMap } from 'lockstep-rts/spatial';
import { expect, test } from 'vitest';
import { createRandom } from '../../sim/numbers/random.ts';
import { mapText, randomCell, randomMap } from './maps.ts';

const CLEAN = mapText(['.GS@', 'OTW.']);
const picture = (map) =>
  Array.from({ length: map.height }, (_, y) =>
    Array.from({ length: map.width }, (_, x) => +map.isOpen(x, y)).join(''),
  );

test.each([
  ['a clean file', CLEAN],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['a byte order mark', `\ufeff${CLEAN}`],
  ['blank lines', `\n${CLEAN}\n \n\n`],
  ['trailing spaces', CLEAN.replaceAll('\n', ' \t\n')],
  ['no last newline', CLEAN.trimEnd()],
])('a map with %s reads the same', (_, text) => {
  expect(picture(parseMap(text))).toEqual(['1110', '0001']);
});

test.each([
  [mapText(['...', '..']), 'line 6 of the map: the row has 2 cells, but the width is 3'],
  [`\r\n${mapText(['...', '....'])}`, 'line 7 of the map: the row has 4 cells, but the width is 3'],
  [mapText(['..x']), 'line 5 of the map: cell 3 is "x", not one of .GS@OTW'],
  [CLEAN.replace('width 4', 'width 2049'), 'line 3 of the map: width must be from 1 to 2048, not 2049'],
  [CLEAN.replace('height 2', 'height 0'), 'line 2 of the map: height must be from 1 to 2048, not 0'],
  [CLEAN.replace('height 2', 'height 3'), 'line 7 of the map: the file ends after 2 of 3 rows'],
  [`${CLEAN}....`, 'line 7 of the map: there are more rows than the height of 2'],
  ['version 1', 'line 1 of the map: expected "type octile", not "version 1"'],
  ['', 'line 1 of the map: expected "type octile", not the end of the file'],
])('a bad map is refused by line: %#', (text, message) => {
  expect(() => parseMap(text)).toThrow(expect.objectContaining({ code: 'bad-map', message }));
});

test('boxes are blocked and freed, and must lie on the map', () => {
  const map = new GridMap(4, 3);
  map.block(1, 0, 3, 2);
  map.free(2, 1);
  expect(() => map.block(3, 2, 2, 1)).toThrow("the box's width must be a whole number from 0 to 1, not 2");
  expect(picture(map)).toEqual(['1000', '1010', '1111']);
  expect([map.isOpen(-1, 2), map.isOpen(4, 0), map.isOpen(0, 3)]).toEqual([false, false, false]);
});

test('a line of sight is blocked by exactly the cells that the line touches', () => {
  const random = createRandom('sight');
  const answers = [0, 0];
  for (let round = 0; round < 100; round++) {
    const map = randomMap(random);
    for (let query = 0; query < 50; query++) {
      const [ax, ay] = randomCell(map, random);
      const [bx, by] = [ax + random.int(-9, 9), ay + random.int(-9, 9)];
      let clear = true;
      for (let y = Math.min(ay, by); y <= Math.max(ay, by); y++) {
        for (let x = Math.min(ax, bx); x <= Math.max(ax, bx); x++) {
          const offLine = Math.abs((x - ax) * (by - ay) - (y - ay) * (bx - ax));
          if (2 * offLine <= Math.abs(bx - ax) + Math.abs(by - ay) && !map.isOpen(x, y)) clear = false;
        }
      }
      expect([map.hasLineOfSight(ax, ay, bx, by), map.hasLineOfSight(bx, by, ax, ay)]).toEqual([
        clear,
        clear,
      ]);
      answers[+clear]++;
    }
  }
  expect(Math.min(...answers)).toBeGreaterThan(500);
});

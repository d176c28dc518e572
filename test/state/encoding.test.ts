import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hashOf } from '../../sim/hash.ts';
import { StateAudit } from '../../sim/state/audit.ts';
import { Decoder, decodeValue } from '../../sim/state/decode.ts';
import { diffValues } from '../../sim/state/diff.ts';
import { Encoder, encodeValue } from '../../sim/state/encode.ts';
import { Table } from '../../sim/state/table.ts';
import { build, recipe, Unit } from './values.ts';

const scope = { classes: { Unit }, setup: [] };
const hex = (bytes) => Buffer.from(bytes).toString('hex');
const encode = (state, encoder = new Encoder(scope)) => encoder.encode(state, { state }).slice();
const decode = (bytes) => new Decoder(bytes, scope).all();
const seeded = { seed: 1, numRuns: 500 };

describe('encoding', () => {
  test('any supported state restores to the same bytes and values', () => {
    fc.assert(
      fc.property(recipe, (nodes) => {
        const state = build(nodes);
        const built = Unit.built;
        const restored = decode(encode(state));
        expect(hex(encode(restored))).toBe(hex(encode(state)));
        expect(diffValues(state, restored)).toEqual([]);
        expect(Unit.built).toBe(built);
      }),
      seeded,
    );
  });

  test('what an encoder wrote before never changes what it writes next', () => {
    fc.assert(
      fc.property(recipe, fc.array(fc.array(fc.nat(7), { maxLength: 8 })), (nodes, picks) => {
        const objects = build(nodes);
        const encoder = new Encoder(scope);
        const state = [];
        for (const pick of picks) {
          state.splice(0, state.length, ...pick.map((index) => objects[index]));
          expect(hex(encode(state, encoder))).toBe(hex(encode(state)));
        }
      }),
      seeded,
    );
  });

  test('keeps sharing, cycles, order, holes, -0 and lone surrogates', () => {
    const unit = new Unit();
    const state = { z: unit, a: unit, map: new Map([[unit, -0]]), text: '\ud800', holes: new Array(2) };
    unit.owner = state;
    const copy = decode(encode(state));
    expect(Object.keys(copy)).toEqual(['z', 'a', 'map', 'text', 'holes']);
    expect(copy.z).toBe(copy.a);
    expect(copy.z.owner).toBe(copy);
    expect(copy.z.alive()).toBe(true);
    expect(copy.map.get(copy.z)).toBe(-0);
    expect([copy.text, copy.holes.length, 0 in copy.holes]).toEqual(['\ud800', 2, false]);
  });

  test('a long chain overflows no stack', () => {
    const chain = (end) => Array.from({ length: 50_000 }).reduce((next) => ({ next }), end);
    const [difference] = diffValues(decodeValue(encodeValue(chain(1))), chain(2));
    expect(difference).toMatchObject({ ours: '1', theirs: '2' });
    expect(difference.path.length).toBeLessThan(250);
  });

  test('writes the documented bytes', () => {
    // Worked out by hand from the description of the format.
    expect(hex(encodeValue({ a: [1, -2], b: 'é' }))).toBe('0c0002016101620b0601e901024104feffffff');
    // The XXH64 reference value for empty input.
    expect(hashOf(new Uint8Array(0))).toBe('ef46db3751d8e999');
  });
});

describe('refusals name the path', () => {
  class Stranger {}
  class Secretive {
    #hp = 1;
    hp() {
      return this.#hp;
    }
  }
  class Bag extends Map {}
  const floats = new Float32Array([0, Number.NaN]);
  const bytes = new Uint8Array(8);
  const table = new Table({ x: 'float64' });
  table.add();
  const spoiled = new Table({ x: 'float32' });
  spoiled.add();
  spoiled.columns.x[0] = Number.NaN;
  test.each([
    [{ a: [{ f() {} }] }, 'state.a[0].f is a function'],
    [{ m: new Map([['k', Symbol('s')]]) }, 'state.m.get("k") is a symbol'],
    [
      { s: new Set([new Stranger()]) },
      "state.s.values()[0] is a Stranger, which is not in the game's classes",
    ],
    [{ at: new Date(0) }, 'state.at is a Date'],
    [{ 'a b': Number.NaN }, 'state["a b"] is NaN'],
    [{ floats }, 'state.floats[1] is NaN'],
    [{ spoiled }, 'state.spoiled[id 1].x is NaN'],
    [{ a: bytes, b: bytes.subarray(4) }, 'state.a shares memory'],
    [{ table, x: table.columns.x }, 'state.x shares memory'],
    [{ table, x: table.columns.x.subarray(1) }, 'state.x shares memory'],
    [{ s: new Secretive() }, 'state.s is a Secretive, which has #private members'],
    [{ b: new Bag() }, 'state.b is a Bag, which is or extends a built-in class'],
  ])('%#', (state, message) => {
    const encoder = new Encoder({ classes: { Secretive, Bag }, setup: [] });
    expect(() => encode(state, encoder)).toThrow(message);
    expect(() => encode(state, encoder)).toThrow(message);
  });

  test('views side by side are fine', () => {
    expect(decode(encode([bytes.subarray(0, 4), bytes.subarray(4)]))).toHaveLength(2);
  });

  test.each([
    [{ list: Object.assign([], { total: 1 }) }, 'state.list.total is a field on a collection'],
    [{ a: { [Symbol('s')]: 1 } }, 'state.a has the key Symbol(s)'],
    [Object.defineProperty({}, 'x', { get: () => 1, enumerable: true }), 'state.x is a getter'],
    [Object.defineProperty({}, 'x', { value: 1 }), 'state.x is not enumerable'],
  ])('the audit finds hidden data %#', (state, message) => {
    expect(() => new StateAudit({ setup: [] }).assertWhole(state)).toThrow(message);
  });

  test('the audit passes any supported state', () => {
    fc.assert(
      fc.property(recipe, (nodes) => new StateAudit({ setup: [] }).assertWhole(build(nodes))),
      { seed: 1 },
    );
  });
});

describe('decoding untrusted bytes', () => {
  test('gives a value that can be hashed, or a malformed error', () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(20), fc.nat(255))), {
      minLength: 1,
      maxLength: 3,
    });
    fc.assert(
      fc.property(recipe, edits, (nodes, changes) => {
        const bytes = encode(build(nodes));
        for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
        let value: unknown;
        try {
          value = decode(bytes);
        } catch (error) {
          return error.code === 'malformed';
        }
        return encode(value).length > 0;
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  test('sets no prototype', () => {
    const value = decodeValue(encodeValue(JSON.parse('{"__proto__": {"admin": true}}')));
    expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
    expect([value.admin, Object.keys(value)]).toEqual([undefined, ['__proto__']]);
    expect(() => decodeValue(encode(new Unit()))).toThrow('no class "Unit"');
  });

  test('refuses sizes that the bytes do not back', () => {
    const huge = [0xff, 0xff, 0xff, 0x07];
    expect(() => decodeValue(Uint8Array.of(40, ...huge))).toThrow('over its limit');
    expect(() => decodeValue(Uint8Array.of(11, 0xff, 0xff, 0x7f))).toThrow('end too soon');
    const wide = new Table(Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`c${at}`, 'float64'])));
    const claim = Uint8Array.of(...encodeValue(wide).slice(0, -4), 0xff, 0xff, 0x3f, 0, 0, 0);
    expect(() => decodeValue(claim)).toThrow('tables take over');
  });
});

describe('diff', () => {
  test('finds something exactly when the bytes differ', () => {
    fc.assert(
      fc.property(recipe, recipe, fc.nat(), fc.nat(3), (nodes, others, at, how) => {
        const node = nodes[at % nodes.length];
        const changed = [
          others[0],
          { ...node, entries: node.entries.toReversed(), numbers: node.numbers.toReversed() },
          { ...node, entries: node.entries.slice(1), numbers: node.numbers.slice(1) },
          { ...node, entries: others[0].entries, numbers: others[0].numbers },
        ][how];
        const pair = [build(nodes), build(nodes.with(at % nodes.length, changed))];
        expect(diffValues(pair[0], pair[1]).length > 0).toBe(hex(encode(pair[0])) !== hex(encode(pair[1])));
      }),
      { seed: 1, numRuns: 1500 },
    );
  });

  const army = (hp, ...dead) => {
    const units = new Table({ hp: 'int16' });
    for (let id = 1; id <= 19; id++) units.add({ hp: id === 17 ? hp : 1 });
    for (const id of dead) units.remove(id);
    return { units };
  };
  const shared = {};
  test.each([
    [army(40), army(35), ['units[id 17].hp', '40', '35']],
    [army(1, 3), army(1), ['units[id 3]', 'missing', 'a row']],
    [army(1, 18, 19), army(1, 19, 18), ['units.(free ids)[0]', '1048594', '1048595']],
    [{ x: 0 }, { x: -0 }, ['x', '0', '-0']],
    [{ a: 1, b: 2 }, { b: 2, a: 1 }, ['keys()[0]', '"a"', '"b"']],
    [{ a: shared, b: shared }, { a: {}, b: {} }, ['b', 'the same object as a', 'an Object']],
    [{ a: undefined }, {}, ['a', 'undefined', 'missing']],
  ])('words it %#', (ours, theirs, expected) => {
    expect(Object.values(diffValues(ours, theirs)[0])).toEqual(expected);
  });

  test('stops at its limit', () => {
    expect(diffValues(new Uint8Array(99), new Uint8Array(99).fill(1), 3)).toHaveLength(3);
  });
});

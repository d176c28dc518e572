import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Encoder } from '../../sim/state/encode.ts';
import { changingState, Heir } from './changing-state.ts';
import { referenceBytes } from './reference-encoder.ts';
import { build, recipe, Unit } from './values.ts';

const scope = { classes: { Unit, Heir }, setup: [{ map: 'a' }, { map: 'b' }], use: 'state' };
const hex = (bytes) => Buffer.from(bytes).toString('hex');

function expectReferenceBytes(encoder, state) {
  expect(hex(encoder.encode(state, { state }))).toBe(hex(referenceBytes(state, scope)));
}

test('any supported state has the bytes that the plain encoder gives', () => {
  fc.assert(
    fc.property(recipe, (nodes) => expectReferenceBytes(new Encoder(scope), build(nodes))),
    { seed: 2, numRuns: 500 },
  );
});

test('so has a state that changes under one encoder, on every turn', () => {
  for (let seed = 0; seed < 25; seed++) {
    const encoder = new Encoder(scope);
    for (const state of changingState(seed, 25, scope.setup)) expectReferenceBytes(encoder, state);
  }
});

test('so has each kind of value, wherever it meets the end of the buffer', () => {
  for (const last of [0.5, -7, 'x'.repeat(127), 'é'.repeat(127), null, {}, new Array(2)])
    for (let before = 0; before < 300; before++)
      expectReferenceBytes(new Encoder(scope), [{}, new Uint8Array(before), { last }, [last], { last }, {}]);
});

test('an array that comes back to the state is checked for shared memory again', () => {
  const whole = new Uint8Array(8);
  const part = whole.subarray(4);
  const encoder = new Encoder(scope);
  const state = [];
  for (const view of [whole, part]) {
    state[0] = view;
    expectReferenceBytes(encoder, state);
  }
  state.push(whole);
  expect(() => encoder.encode(state, { state })).toThrow('shares memory');
});

import { type BitReader, type BitWriter, smallBits } from './bits.ts';

// A table's id is a slot in the low bits and a generation above them. Units selected together have near
// slots but unrelated generations, so each part is sent as its own run of differences.
const SLOT_BITS = 20;
const MAX_SLOT = 0xfffff;
const MAX_GENERATION = 0xfff;
const FIRST_SLOT_LOW_BITS = 9;

const zigzag = (value: number) => (value << 1) ^ (value >> 31);
const unzigzag = (value: number) => (value >>> 1) ^ -(value & 1);

function cheapestLowBits(gaps: readonly number[]): number {
  let best = 0;
  for (let lowBits = 0, least = Infinity; lowBits < 16; lowBits++) {
    let cost = 0;
    for (const gap of gaps) cost += smallBits(gap, lowBits);
    if (cost < least) [best, least] = [lowBits, cost];
  }
  return best;
}

export function writeIds(out: BitWriter, ids: readonly number[]): void {
  out.small(ids.length, 1);
  if (ids.length === 0) return;
  out.small(ids[0] & MAX_SLOT, FIRST_SLOT_LOW_BITS);
  out.small(ids[0] >>> SLOT_BITS, 0);
  if (ids.length === 1) return;

  const rest = ids.slice(1);
  const slotSteps = rest.map((id, before) => (id & MAX_SLOT) - (ids[before] & MAX_SLOT));
  const generationSteps = rest.map((id, before) => (id >>> SLOT_BITS) - (ids[before] >>> SLOT_BITS));
  const ascending = out.flag(slotSteps.every((step) => step > 0));
  const mixed = out.flag(generationSteps.some((step) => step !== 0));
  const gaps = slotSteps.map((step) => (ascending ? step - 1 : zigzag(step)));
  const lowBits = cheapestLowBits(gaps);
  out.bits(lowBits, 4);
  gaps.forEach((gap, index) => {
    out.small(gap, lowBits);
    if (mixed) out.small(zigzag(generationSteps[index]), 0);
  });
}

export function readIds(input: BitReader, maxCount: number): number[] {
  const count = input.small(1, maxCount);
  if (count === 0) return [];
  let slot = input.small(FIRST_SLOT_LOW_BITS, MAX_SLOT);
  let generation = input.small(0, MAX_GENERATION);
  const ids = [((generation << SLOT_BITS) | slot) >>> 0];
  if (count === 1) return ids;

  const ascending = input.flag();
  const mixed = input.flag();
  const lowBits = input.bits(4);
  while (ids.length < count) {
    const gap = input.small(lowBits, 2 * MAX_SLOT);
    slot = input.within(slot + (ascending ? gap + 1 : unzigzag(gap)), MAX_SLOT);
    if (mixed) generation = input.within(generation + unzigzag(input.small(0)), MAX_GENERATION);
    ids.push(((generation << SLOT_BITS) | slot) >>> 0);
  }
  return ids;
}

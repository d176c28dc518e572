import { expect, test, vi } from 'vitest';
import { selfTest } from '../../sim/numbers/self-test.ts';
import { computeVectors, GOLDEN } from './golden.ts';

test('fx, math, random and the command codec give their golden vectors', () => {
  expect(computeVectors()).toEqual(GOLDEN);
});

test('the self-test passes here, and names what a faulty engine gets wrong', () => {
  expect(selfTest()).toBeUndefined();
  const { sqrt } = Math;
  const faulty = vi.spyOn(Math, 'sqrt').mockImplementation((x) => sqrt(x) * (1 + Number.EPSILON));
  const complaint = selfTest();
  faulty.mockRestore();
  expect(complaint).toMatch(/computes Math\.sqrt as 28444\.\d+, not 28444\.443271050324/);
});

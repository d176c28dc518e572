import { fx } from '../../sim/numbers/fx.ts';
import { KEEP_IN_RANGE, KEEP_WHOLE, type Sighting } from './fault.ts';
import { type Patch, patch } from './patches.ts';

/** What each operation would give if nothing wrapped around; 0 for those that cannot. */
const UNWRAPPED: Record<string, (a: number, b: number, c: number) => number> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => (a * b) / 65536,
  div: (a, b) => (b === 0 ? 0 : (a * 65536) / b),
  neg: (a) => -a,
  abs: (a) => Math.abs(a),
  lerp: (a, b, c) => a + Math.trunc(((b - a) * c) / 65536),
  ceil: (a) => a + 0xffff,
  round: (a) => a + 0x8000,
  ...Object.fromEntries(
    'floor sqrt min max clamp atan2 length distance'.split(' ').map((name) => [name, () => 0]),
  ),
};

const fits = (raw: number) => raw > -0x80000001 && raw < 0x80000000;

export function fxGuards(report: (sighting: Sighting) => void): Patch[] {
  return Object.entries(UNWRAPPED).flatMap(([name, unwrapped]) =>
    patch(fx, name, (original) => (a, b, c, d) => {
      // Only as many as it takes, since `values.map(fx.abs)` passes more.
      const operands = [a, b, c, d] as number[];
      for (let index = 0; index < original.length; index++) {
        const operand = operands[index];
        if (operand === (operand | 0)) continue;
        const what = `fx.${name} was given ${operand}, which is not a Fixed`;
        if (Number.isInteger(operand)) report({ kind: 'overflow', what, advice: KEEP_IN_RANGE });
        else report({ kind: 'fraction', what, advice: KEEP_WHOLE });
      }
      const exact = unwrapped(operands[0], operands[1], operands[2]);
      if (!fits(exact)) {
        const given = operands.slice(0, original.length).map((raw) => raw / 65536);
        const what = `fx.${name}(${given.join(', ')}) is ${exact / 65536}, which does not fit a Fixed`;
        report({ kind: 'overflow', what, advice: KEEP_IN_RANGE });
      }
      return original(a, b, c, d);
    }),
  );
}

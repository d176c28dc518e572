import { readFileSync } from 'node:fs';
import wabt from 'wabt';

/** The WebAssembly binary of sim/xxh64/xxh64.wat. */
export async function compileXxh64(): Promise<number[]> {
  const text = readFileSync(new URL('../../sim/xxh64/xxh64.wat', import.meta.url), 'utf8');
  const module = (await wabt()).parseWat('xxh64.wat', text);
  module.validate();
  return [...module.toBinary({}).buffer];
}

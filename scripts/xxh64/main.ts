import { writeFileSync } from 'node:fs';
import { compileXxh64 } from './compile.ts';

writeFileSync(
  new URL('../../sim/xxh64/binary.ts', import.meta.url),
  `// Written by \`npm run xxh64\` from xxh64.wat.\nexport const BINARY = [${await compileXxh64()}];\n`,
);

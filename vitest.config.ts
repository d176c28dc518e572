import { defineConfig } from 'vitest/config';

// `unit` needs only npm packages. `system` also needs browsers, jsc, redis-server and the outside data.
export default defineConfig({
  ssr: { resolve: { conditions: ['lockstep-source', 'node'] } },
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
    projects: [
      { extends: true, test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/system/**'] } },
      {
        extends: true,
        test: { name: 'system', include: ['test/system/**/*.test.ts'], fileParallelism: false },
      },
    ],
  },
});

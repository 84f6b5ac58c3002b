import { defineConfig } from 'vitest/config';
import { QUICK_START } from './test/support/quick-start.js';

const MINUTE = 60_000;

// Limits are generous because they only catch a hang: speed is measured by the benchmark.
const tier = (name: string, include: string[], more = {}) => ({
  // Vite would load graphql's ES build while Nest and Mercurius get its CommonJS one, and the two refuse each other.
  resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
  test: {
    name,
    include,
    execArgv: QUICK_START,
    setupFiles: ['test/support/isolate.ts'],
    testTimeout: 4 * MINUTE,
    hookTimeout: 4 * MINUTE,
    ...more,
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      tier('node', ['test/{unit,store,cli}/**/*.test.ts']),
      tier('shared', ['test/shared/**/*.test.ts']),
      tier('postgres', ['test/store/**/*.test.ts'], { globalSetup: ['test/support/postgres-setup.ts'] }),
      tier('stack', ['test/stack/**/*.test.ts'], { testTimeout: 8 * MINUTE }),
      // These need real services too, but take too long for every change.
      tier('slow', ['test/slow/**/*.test.ts'], { testTimeout: 8 * MINUTE }),
    ],
  },
});

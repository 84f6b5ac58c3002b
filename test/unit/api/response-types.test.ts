import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { responseTypes } from '../../../scripts/response-types.js';

function typesOf(preamble: string, returns: string) {
  const root = mkdtempSync(path.join(tmpdir(), 'podtrail-queries-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const folder of ['libs/queries', 'apps/api/queries']) mkdirSync(path.join(root, folder), { recursive: true });
  const query = `export const sizesQuery = defineQuery({ name: 'sizes', async handler()${returns} {} });`;
  writeFileSync(path.join(root, 'libs/queries/sizes.ts'), `${preamble}\n${query}`);
  return responseTypes(root);
}

it("copies the types of a query's own file for the client, and imports the domain's", () => {
  const size = '/** In Pods. */\nexport interface Size { at: Instant; parts: Size[] }';
  const imports = `import type { Page } from '../domain/responses.js'; import { type Instant } from '../domain/time.js';`;
  expect(typesOf(`${imports}\n${size}\ninterface Row {}`, ': Promise<Page<Size>>')).toEqual({
    byQuery: new Map([['sizes', 'Page<Size>']]),
    imports: new Map([
      ['Page', '../domain/responses.js'],
      ['Instant', '../domain/time.js'],
    ]),
    copies: new Set([size]),
    notes: new Map(),
  });
});

it.each([
  ['', '', 'say Promise<Response>'],
  ['interface Size {}', ': Promise<Size>', 'export Size'],
  [`import type { Size } from './rows.js';`, ': Promise<Size>', 'or in libs/domain'],
])('says how to mend a response that the client could not name: %s', (preamble, returns, remedy) => {
  expect(() => typesOf(preamble, returns)).toThrow(remedy);
});

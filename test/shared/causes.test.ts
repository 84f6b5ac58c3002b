import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { useRecord } from '../support/asking.js';
import { importFiles } from '../support/import.js';

const FOLDER = path.resolve('../shared/recordings/incidents');
const files = readdirSync(FOLDER).flatMap((name) => (name.endsWith('.gz') ? path.join(FOLDER, name) : []));
const expected: { why: string; cause?: object }[] = JSON.parse(
  readFileSync(path.join(FOLDER, 'expected.json'), 'utf8'),
);

const shared = useRecord();

it('stores the cause of each incident, whichever files come first', async () => {
  await importFiles(shared.store, files, 'together');
  // Here the Pods are derived before the nodes and claims come.
  const isFirst = (file: string) => /(pods|events)\.watch/.test(file);
  for (const some of [files.filter(isFirst), files.filter((file) => !isFirst(file))])
    await importFiles(shared.store, some.toReversed(), 'apart');
  const causesIn = async (cluster: string) => {
    const { items } = await shared.ask.pods('all', { cluster, waited: true, sort: 'name', limit: 1000 });
    return Object.fromEntries(items.map(({ uid, cause, causes }) => [uid, { cause, causes }]));
  };
  const stored = await causesIn('together');
  expect(stored).toMatchObject(
    Object.fromEntries(expected.flatMap(({ why, cause }) => (cause ? [[why, { cause }]] : []))),
  );
  expect(await causesIn('apart')).toEqual(stored);
});

import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe } from 'vitest';
import { storeApi } from '../../apps/api/local/store-api.js';
import type { Store } from '../../libs/projections/store.js';
import { checkKueueWaits, checkStories, type Played } from '../slow/queues/checks.js';
import { KUEUE, type QueueSystem, VOLCANO } from '../slow/queues/systems.js';
import { importFiles } from '../support/import.js';
import { openTestStore } from '../support/store.js';

function useRecording({ name }: QueueSystem): () => Played {
  const folder = path.resolve(import.meta.dirname, '../fixtures/recordings', name);
  let store: Store;
  let played: Played;
  beforeAll(async () => {
    const paths = readdirSync(folder).map((file) => path.join(folder, file));
    const texts = paths.map((file) => [path.basename(file, '.gz'), gunzipSync(readFileSync(file)).toString()]);
    store = await openTestStore();
    await importFiles(
      store,
      paths.filter((file) => file.includes('.watch.')),
      name,
    );
    played = { ask: storeApi(store, { keyFile: 'unused' }), files: Object.fromEntries(texts) };
  });
  afterAll(() => store?.close());
  return () => played;
}

describe('a recording of the real Kueue', () => {
  const played = useRecording(KUEUE);
  checkStories(KUEUE, played);
  checkKueueWaits(played);
});

describe('a recording of the real Volcano', () => checkStories(VOLCANO, useRecording(VOLCANO)));

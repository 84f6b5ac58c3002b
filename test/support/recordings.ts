import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Envelope } from '../../libs/domain/observation.js';
import { readFile } from '../../libs/kube/read/index.js';
import type { Store } from '../../libs/projections/store.js';
import { IMPORTED } from './builders.js';
import { type ExpectedPod, podMismatches } from './expected.js';
import { handlersOf } from './handlers.js';

/** A file of the project's own recording of Pod stories. */
export const fixture = (name: string) => path.resolve(import.meta.dirname, '../fixtures/recordings/pods', `${name}.gz`);

/** The watch streams and audit logs in a folder of the repository. */
export function recordingsIn(folder: string): string[] {
  const root = path.resolve(import.meta.dirname, '../..', folder);
  return readdirSync(root).flatMap((name) => (name.endsWith('.jsonl.gz') ? path.join(root, name) : []));
}

export const WATCH_FILES = ['pods.watch.jsonl', 'events.watch.jsonl', 'nodes.watch.jsonl'];

export const expectedPods = (): ExpectedPod[] =>
  JSON.parse(gunzipSync(readFileSync(fixture('expected.json'))).toString());

export async function envelopesIn(files: readonly string[], cluster: string): Promise<Envelope[]> {
  const all: Envelope[] = [];
  for (const file of files) {
    for await (const { envelopes } of readFile(createReadStream(file), { cluster, seen: IMPORTED }))
      all.push(...envelopes);
  }
  return all;
}

/** Every way in which a store's Pods depart from their stories. */
export async function storyMismatches(
  store: Store,
  cluster: string,
  expected: readonly ExpectedPod[],
  options = { audit: false },
) {
  const queries = handlersOf(store.db);
  const found: string[] = [];
  for (const pod of expected) {
    const timeline = await queries.podTimeline('all', { cluster, uid: pod.uid });
    const { items: findings } = await queries.findings('all', { cluster, podUid: pod.uid });
    found.push(...podMismatches(pod, { ...timeline, findings }, options));
  }
  return found;
}

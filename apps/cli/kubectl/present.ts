import { chunksOf, groupBy } from '../../../libs/domain/collections.js';
import { messageOf, PodtrailError } from '../../../libs/domain/errors.js';
import { compareText } from '../../../libs/domain/order.js';
import { OneReading, type ReadOnceOptions, type Shortfall } from '../../../libs/kube/plugin/read-once.js';
import type { ClusterConnection } from '../../../libs/kube/watch/connection.js';
import { openStore } from '../../../libs/projections/store.js';
import { storeApi } from '../../api/local/store-api.js';
import type { Backend } from '../backend.js';
import { keyFileOf } from '../options.js';
import { printError, StatusLine } from '../terminal.js';

const BATCH_SIZE = 8000;

/** One sentence for each cause. */
export function shortfallLines(shortfalls: readonly Shortfall[]): string[] {
  const sorted = shortfalls.toSorted((a, b) => compareText(a.resource, b.resource));
  return [...groupBy(sorted, ({ readIn, failure }) => failure ?? readIn.join()).values()].map((same) => {
    const { readIn, failure } = same[0]!;
    const what = [...new Set(same.map(({ resource }) => resource.split('.')[0]))].join(', ');
    if (failure) return `Could not read ${what}: ${failure}`;
    return `You may not list ${what}${readIn.length > 0 ? ` in the whole cluster, so only those in ${readIn.join(' and ')} were read` : ''}.`;
  });
}

async function read(connection: ClusterConnection, options: ReadOnceOptions): Promise<OneReading> {
  const status = new StatusLine();
  const onProgress = (objects: number): void => status.show(() => `Read ${objects} objects`);
  const reading = await OneReading.of(connection, { ...options, onProgress })
    .finally(() => status.clear())
    .catch((error: unknown) => {
      const cause = messageOf(error).replace(/\.$/, '');
      throw new PodtrailError('UNAVAILABLE', `Cannot read the cluster at ${connection.server}: ${cause}.`);
    });
  // Without them, "not found" and an empty list would be false.
  const pods = reading.shortfalls.find(({ resource }) => resource === 'pods');
  const closed = `You may not list Pods in namespace ${options.namespaces.filter((name) => !pods?.readIn.includes(name)).join(' or ')}.`;
  if (pods?.readIn.length === 0)
    throw new PodtrailError('FORBIDDEN', `${closed} Give -n with a namespace of yours, or ask for that right.`);
  shortfallLines(reading.shortfalls).forEach(printError);
  // In a target such as rayjob/train, what looks like a namespace may be a kind.
  if (pods && pods.readIn.length < options.namespaces.length) printError(closed);
  return reading;
}

/** A store in memory, with the cluster as it is now. */
export async function presentApi(connection: ClusterConnection, options: ReadOnceOptions): Promise<Backend> {
  const { envelopes } = await read(connection, options);
  const store = await openStore({});
  try {
    for (const batch of chunksOf(envelopes, BATCH_SIZE)) await store.append(batch);
    await store.drain();
  } catch (error) {
    await store.close();
    throw error;
  }
  return { ...storeApi(store, { keyFile: keyFileOf({}) }), close: () => store.close() };
}

import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { ObservationOf } from '../../domain/observation.js';
import { parseTimestamp } from '../../domain/time.js';
import { count, dig, podSetsOf } from '../groups/adapter.js';
import { ownedIdentity } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { boundedList, defined, fields, flag, items, type Raw, text } from '../slim/values.js';
import { objectWriters } from '../slim/writers.js';

function actionsOnEviction(spec: Raw): string[] | undefined {
  const actions = [spec, ...items(spec.tasks)]
    .flatMap((each) => items(dig(each, 'policies')).map(fields))
    .filter(({ event, events }) => [event, ...items(events)].some((each) => each === 'PodEvicted' || each === '*'))
    .map(({ action }) => text(action));
  return boundedList([...new Set(actions)].sort(), (action) => text(action));
}

export function slimVolcanoJob(job: Raw, options: SlimOptions): ObservationOf<'volcanoJob'> {
  const [metadata, spec, status] = [fields<V1ObjectMeta>(job.metadata), fields(job.spec), fields(job.status)];
  return defined({
    type: 'volcanoJob',
    ...ownedIdentity('Job', metadata, options),
    queue: text(spec.queue),
    minAvailable: count(spec.minAvailable),
    podSets: podSetsOf(spec.tasks, (task) => count(dig(task, 'replicas')) ?? 0),
    maxRetry: count(spec.maxRetry),
    onEviction: actionsOnEviction(spec),
    terminating: flag(!!metadata.deletionTimestamp),
    phase: text(dig(status, 'state', 'phase')),
    phaseAt: parseTimestamp(dig(status, 'state', 'lastTransitionTime')),
    retries: count(status.retryCount) || undefined,
    writers: objectWriters(metadata),
  });
}

import type { V1ResourceQuota } from '@kubernetes/client-node';
import type { ObservationOf } from '../../domain/observation.js';
import { identity, required } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { resources } from '../slim/requests.js';
import { defined, fields, type Raw, unlessEmpty } from '../slim/values.js';
import { objectWriters } from '../slim/writers.js';

export function slimQuota(quota: Raw<V1ResourceQuota>, options: SlimOptions): ObservationOf<'quota'> {
  const metadata = fields(quota.metadata);
  const [hard, used = {}] = [resources(fields(quota.spec).hard), resources(fields(quota.status).used)];
  const exhausted = Object.entries(hard ?? {}).filter(([name, limit]) => (used[name] ?? -1) >= limit);
  return defined({
    type: 'quota',
    ...identity('ResourceQuota', metadata, options),
    namespace: required(metadata.namespace, 'ResourceQuota', 'metadata.namespace'),
    hard,
    exhausted: unlessEmpty(exhausted.map(([name]) => name).sort()),
    writers: objectWriters(metadata),
  });
}

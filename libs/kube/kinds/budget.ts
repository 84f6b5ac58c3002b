import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import type { ObservationOf } from '../../domain/observation.js';
import { identity, required } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { defined, fields, integer, isRaw, type Raw, rules, scalar } from '../slim/values.js';
import { objectWriters } from '../slim/writers.js';

export function slimBudget(budget: Raw<V1PodDisruptionBudget>, options: SlimOptions): ObservationOf<'budget'> {
  const [metadata, spec] = [fields(budget.metadata), fields(budget.spec)];
  // A new budget's status is all zeros, which would read as a verdict.
  const status = fields(fields(budget.status).observedGeneration === undefined ? undefined : budget.status);
  return defined({
    type: 'budget',
    ...identity('PodDisruptionBudget', metadata, options),
    namespace: required(metadata.namespace, 'PodDisruptionBudget', 'metadata.namespace'),
    selector: isRaw(spec.selector) ? (rules(spec.selector) ?? {}) : undefined,
    minAvailable: scalar(spec.minAvailable),
    maxUnavailable: scalar(spec.maxUnavailable),
    allowed: integer(status.disruptionsAllowed),
    healthy: integer(status.currentHealthy),
    neededHealthy: integer(status.desiredHealthy),
    writers: objectWriters(metadata),
  });
}

import * as f from './fields.js';
import { watchedKind } from './kind.js';

const KEPT_REASONS = new Set(['CalculateExpectedPodCountFailed', 'UnmanagedPods', 'NotDeleted']);

export const budget = watchedKind({
  schema: f.shape(
    { ...f.versionOf('budget'), namespace: f.name },
    {
      /** A label selector. An empty one is kept, and selects every Pod; without one it selects none. */
      selector: f.json,
      /** Each a count or a percentage, as text. */
      minAvailable: f.text,
      maxUnavailable: f.text,
      /** The next three are left out until its controller has looked at it. */
      allowed: f.int,
      healthy: f.int,
      neededHealthy: f.int,
      writers: f.objectWriters,
    },
  ),
  subject: 'budget',
  resources: [{ group: 'policy', versions: ['v1'], plural: 'poddisruptionbudgets', kind: 'PodDisruptionBudget' }],
  namespaced: true,
  need: 'optional',
  snapshots: true,
  keepsEvent: ({ reason }) => KEPT_REASONS.has(reason),
});

import * as f from './fields.js';
import { watchedKind } from './kind.js';

export const quota = watchedKind({
  schema: f.shape(
    { ...f.versionOf('quota'), namespace: f.name },
    {
      /** By the quota's own names, such as `requests.cpu`. */
      hard: f.amounts,
      /** Those of which nothing is left. The amounts in use change with every Pod, and a refusal quotes them. */
      exhausted: f.texts,
      writers: f.objectWriters,
    },
  ),
  subject: 'quota',
  resources: [{ group: '', versions: ['v1'], plural: 'resourcequotas', kind: 'ResourceQuota' }],
  namespaced: true,
  need: 'optional',
  snapshots: true,
});

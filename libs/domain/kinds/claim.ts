import * as f from './fields.js';
import { watchedKind } from './kind.js';

export const claim = watchedKind({
  schema: f.shape(
    { ...f.versionOf('claim'), namespace: f.name },
    {
      storageClass: f.name,
      volume: f.name,
      /** Left out for `Pending`. */
      phase: f.text,
      terminating: f.flag,
    },
  ),
  subject: 'claim',
  resources: [{ group: '', versions: ['v1'], plural: 'persistentvolumeclaims', kind: 'PersistentVolumeClaim' }],
  namespaced: true,
  need: 'optional',
  snapshots: true,
});

import * as f from './fields.js';
import { watchedKind } from './kind.js';

export const volume = watchedKind({
  schema: f.shape(f.versionOf('volume'), {
    labels: f.labels,
    storageClass: f.name,
    /** `spec.nodeAffinity.required`. */
    nodeAffinity: f.json,
  }),
  subject: 'volume',
  resources: [{ group: '', versions: ['v1'], plural: 'persistentvolumes', kind: 'PersistentVolume' }],
  namespaced: false,
  need: 'optional',
  snapshots: true,
});

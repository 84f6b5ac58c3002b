import * as f from './fields.js';
import { watchedKind } from './kind.js';

export const storageClass = watchedKind({
  schema: f.shape(f.versionOf('storageClass'), {
    provisioner: f.name,
    /** `Immediate` or `WaitForFirstConsumer`. */
    volumeBindingMode: f.name,
    allowedTopologies: f.json,
    /** A claim that names no class gets this one. */
    isDefault: f.flag,
    writers: f.objectWriters,
  }),
  subject: 'storageClass',
  resources: [{ group: 'storage.k8s.io', versions: ['v1'], plural: 'storageclasses', kind: 'StorageClass' }],
  namespaced: false,
  // A role that was written for an earlier release does not grant it.
  need: 'optional',
  snapshots: true,
});

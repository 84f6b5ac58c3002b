import * as f from './fields.js';
import { watchedKind } from './kind.js';

export const volume = watchedKind({
  schema: f.shape(f.versionOf('volume'), {
    labels: f.labels,
    /** From the beta annotation, else the spec. */
    storageClass: f.name,
    /** `spec.nodeAffinity.required`. */
    nodeAffinity: f.json,
    /** The claim that it is bound to, or reserved for. */
    claimRef: f.shape({ namespace: f.name, name: f.name }, { uid: f.name }),
    /** In bytes. */
    capacity: f.number,
    accessModes: f.texts,
    /** Its `volumeMode` is `Block`. */
    block: f.flag,
    /** Left out for `Pending`. */
    phase: f.text,
    terminating: f.flag,
    writers: f.objectWriters,
  }),
  subject: 'volume',
  resources: [{ group: '', versions: ['v1'], plural: 'persistentvolumes', kind: 'PersistentVolume' }],
  namespaced: false,
  need: 'optional',
  snapshots: true,
});

import * as f from './fields.js';
import { watchedKind } from './kind.js';

const KEPT_REASONS = new Set([
  ...['ProvisioningFailed', 'FailedBinding', 'VolumeMismatch', 'ClaimLost', 'ClaimMisbound'],
  ...['WaitForFirstConsumer', 'WaitForPodScheduled', 'ExternalProvisioning'],
]);

export const claim = watchedKind({
  schema: f.shape(
    { ...f.versionOf('claim'), namespace: f.name },
    {
      owners: f.owners,
      /** From the beta annotation, else the spec. "" asks for no class; left out, it gets the default class. */
      storageClass: f.name,
      accessModes: f.texts,
      /** The bytes that it asks for. */
      size: f.number,
      /** Its `volumeMode` is `Block`. */
      block: f.flag,
      /** A label selector for its volume. */
      selector: f.json,
      volume: f.name,
      /** The scheduler takes it as bound only if it has both this and `volume`. */
      bindCompleted: f.flag,
      /** The node for which the scheduler had its volume provisioned. */
      selectedNode: f.name,
      /** Left out for `Pending`. */
      phase: f.text,
      terminating: f.flag,
      writers: f.objectWriters,
    },
  ),
  subject: 'claim',
  resources: [{ group: '', versions: ['v1'], plural: 'persistentvolumeclaims', kind: 'PersistentVolumeClaim' }],
  namespaced: true,
  need: 'optional',
  snapshots: true,
  keepsEvent: ({ reason }) => KEPT_REASONS.has(reason),
});

import * as f from './fields.js';
import { watchedKind } from './kind.js';

export const resourceClaim = watchedKind({
  schema: f.shape(
    { ...f.versionOf('resourceClaim'), namespace: f.name },
    { deviceClasses: f.texts, allocated: f.flag },
  ),
  subject: 'resourceClaim',
  resources: [{ group: 'resource.k8s.io', versions: ['v1'], plural: 'resourceclaims', kind: 'ResourceClaim' }],
  namespaced: true,
  need: 'optional',
  snapshots: true,
  discovered: true,
});

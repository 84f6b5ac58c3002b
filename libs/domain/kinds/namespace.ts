import * as f from './fields.js';
import { watchedKind } from './kind.js';

/** Tells a namespace from an earlier one of the same name. Pod affinity selects by its labels. */
export const namespace = watchedKind({
  schema: f.shape(f.versionOf('namespace'), {
    /** Never empty, since its name is one of them. A version without them is from a release that kept none. */
    labels: f.labels,
  }),
  subject: 'namespace',
  resources: [{ group: '', versions: ['v1'], plural: 'namespaces', kind: 'Namespace' }],
  namespaced: false,
  need: 'optional',
  snapshots: false,
});

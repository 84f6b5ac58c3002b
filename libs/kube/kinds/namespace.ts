import type { V1Namespace } from '@kubernetes/client-node';
import type { NamespaceVersion } from '../../domain/observation.js';
import { MAX_LABELS_BYTES } from '../limits.js';
import { identity } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { defined, fields, labels, type Raw } from '../slim/values.js';

export function slimNamespace(namespace: Raw<V1Namespace>, options: SlimOptions): NamespaceVersion {
  const metadata = fields(namespace.metadata);
  const own = identity('Namespace', metadata, options);
  // The API server gives every namespace this label.
  const all = { 'kubernetes.io/metadata.name': own.name, ...fields(metadata.labels) };
  return defined({ type: 'namespace', ...own, labels: labels(all, MAX_LABELS_BYTES) });
}

import type { V1PersistentVolume } from '@kubernetes/client-node';
import type { ObservationOf } from '../../domain/observation.js';
import { identity } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { defined, fields, labels, type Raw, rules, text } from '../slim/values.js';

export function slimVolume(volume: Raw<V1PersistentVolume>, options: SlimOptions): ObservationOf<'volume'> {
  const [metadata, spec] = [fields(volume.metadata), fields(volume.spec)];
  return defined({
    type: 'volume',
    ...identity('PersistentVolume', metadata, options),
    labels: labels(metadata.labels),
    storageClass: text(spec.storageClassName),
    nodeAffinity: rules(fields(spec.nodeAffinity).required),
  });
}

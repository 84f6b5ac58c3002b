import type { V1PersistentVolume } from '@kubernetes/client-node';
import type { ObservationOf } from '../../domain/observation.js';
import { identity } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { resources } from '../slim/requests.js';
import { boundedList, defined, fields, flag, labels, type Raw, rules, text, unless } from '../slim/values.js';
import { objectWriters } from '../slim/writers.js';

/** Of a claim or a volume. The old annotation still wins over the field. */
export function storageClassOf({ annotations }: Raw, spec: Raw): string | undefined {
  const named = fields(annotations)['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName;
  return named === '' ? named : text(named);
}

export function volumeModes(spec: Raw): Pick<ObservationOf<'volume'>, 'accessModes' | 'block'> {
  return { accessModes: boundedList(spec.accessModes, (mode) => text(mode)), block: flag(spec.volumeMode === 'Block') };
}

/** Its source is never kept: a driver's attributes may hold credentials. */
export function slimVolume(volume: Raw<V1PersistentVolume>, options: SlimOptions): ObservationOf<'volume'> {
  const [metadata, spec] = [fields(volume.metadata), fields(volume.spec)];
  const ref = fields(spec.claimRef);
  const [namespace, name] = [text(ref.namespace), text(ref.name)];
  return defined({
    type: 'volume',
    ...identity('PersistentVolume', metadata, options),
    labels: labels(metadata.labels),
    storageClass: storageClassOf(metadata, spec) || undefined,
    nodeAffinity: rules(fields(spec.nodeAffinity).required),
    claimRef: name ? defined({ namespace: namespace ?? '', name, uid: text(ref.uid) }) : undefined,
    capacity: resources(spec.capacity)?.storage,
    ...volumeModes(spec),
    phase: unless('Pending', fields(volume.status).phase),
    terminating: flag(!!metadata.deletionTimestamp),
    writers: objectWriters(metadata),
  });
}

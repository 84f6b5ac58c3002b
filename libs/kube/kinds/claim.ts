import type { V1ObjectMeta, V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { ObservationOf } from '../../domain/observation.js';
import { identity, owners, required } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { resources } from '../slim/requests.js';
import { defined, fields, flag, type Raw, rules, text, unless } from '../slim/values.js';
import { objectWriters } from '../slim/writers.js';
import { storageClassOf, volumeModes } from './volume.js';

export function slimClaim(claim: Raw<V1PersistentVolumeClaim>, options: SlimOptions): ObservationOf<'claim'> {
  const metadata = fields<V1ObjectMeta>(claim.metadata);
  const [spec, annotations] = [fields(claim.spec), fields(metadata.annotations)];
  return defined({
    type: 'claim',
    ...identity('PersistentVolumeClaim', metadata, options),
    namespace: required(metadata.namespace, 'PersistentVolumeClaim', 'metadata.namespace'),
    owners: owners(metadata),
    storageClass: storageClassOf(metadata, spec),
    ...volumeModes(spec),
    size: resources(fields(spec.resources).requests)?.storage,
    selector: rules(spec.selector),
    volume: text(spec.volumeName),
    bindCompleted: flag('pv.kubernetes.io/bind-completed' in annotations),
    selectedNode: text(annotations['volume.kubernetes.io/selected-node']),
    phase: unless('Pending', fields(claim.status).phase),
    terminating: flag(!!metadata.deletionTimestamp),
    writers: objectWriters(metadata),
  });
}

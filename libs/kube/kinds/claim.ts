import type { V1ObjectMeta, V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { ObservationOf } from '../../domain/observation.js';
import { identity, required } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { defined, fields, flag, type Raw, text } from '../slim/values.js';

export function slimClaim(claim: Raw<V1PersistentVolumeClaim>, options: SlimOptions): ObservationOf<'claim'> {
  const metadata = fields<V1ObjectMeta>(claim.metadata);
  const [spec, { phase }] = [fields(claim.spec), fields(claim.status)];
  return defined({
    type: 'claim',
    ...identity('PersistentVolumeClaim', metadata, options),
    namespace: required(metadata.namespace, 'PersistentVolumeClaim', 'metadata.namespace'),
    storageClass: text(spec.storageClassName),
    volume: text(spec.volumeName),
    phase: phase === 'Pending' ? undefined : text(phase),
    terminating: flag(!!metadata.deletionTimestamp),
  });
}

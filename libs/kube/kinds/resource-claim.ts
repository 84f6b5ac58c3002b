import type { ObservationOf } from '../../domain/observation.js';
import { identity, owners, required } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { boundedList, defined, fields, flag, items, type Raw, rules, text } from '../slim/values.js';
import { objectWriters } from '../slim/writers.js';

/** A device's configuration is never kept: it is the driver's own, and may hold anything. */
export function slimResourceClaim(claim: Raw, options: SlimOptions): ObservationOf<'resourceClaim'> {
  const metadata = fields(claim.metadata);
  const { allocation } = fields(claim.status);
  // In v1beta1 a request names its class itself.
  const classes = items(fields(fields(claim.spec).devices).requests)
    .map(fields)
    .flatMap((request) => [request, request.exactly, ...items(request.firstAvailable)])
    .map((request) => fields(request).deviceClassName);
  return defined({
    type: 'resourceClaim',
    ...identity('ResourceClaim', metadata, options),
    namespace: required(metadata.namespace, 'ResourceClaim', 'metadata.namespace'),
    owners: owners(metadata),
    deviceClasses: boundedList([...new Set(classes)], (name) => text(name)),
    allocated: flag(!!allocation),
    nodeAffinity: rules(fields(allocation).nodeSelector),
    terminating: flag(!!metadata.deletionTimestamp),
    writers: objectWriters(metadata),
  });
}

import type { ObservationOf } from '../../domain/observation.js';
import { identity, required } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { boundedList, defined, fields, flag, type Raw, text } from '../slim/values.js';

export function slimResourceClaim(claim: Raw, options: SlimOptions): ObservationOf<'resourceClaim'> {
  const metadata = fields(claim.metadata);
  const { requests } = fields(fields(claim.spec).devices);
  return defined({
    type: 'resourceClaim',
    ...identity('ResourceClaim', metadata, options),
    namespace: required(metadata.namespace, 'ResourceClaim', 'metadata.namespace'),
    deviceClasses: boundedList(requests, (request) => text(fields(fields(request).exactly).deviceClassName)),
    allocated: flag(!!fields(claim.status).allocation),
  });
}

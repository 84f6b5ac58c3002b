import type { V1ObjectMeta, V1StorageClass } from '@kubernetes/client-node';
import type { ObservationOf } from '../../domain/observation.js';
import { identity } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { defined, fields, flag, type Raw, rules, scalar, text } from '../slim/values.js';
import { objectWriters } from '../slim/writers.js';

const DEFAULT_MARKS = [
  'storageclass.kubernetes.io/is-default-class',
  'storageclass.beta.kubernetes.io/is-default-class',
];

/** `parameters` is never kept: some provisioners take credentials there. */
export function slimStorageClass(object: Raw<V1StorageClass>, options: SlimOptions): ObservationOf<'storageClass'> {
  const metadata = fields<V1ObjectMeta>(object.metadata);
  return defined({
    type: 'storageClass',
    ...identity('StorageClass', metadata, options),
    provisioner: text(object.provisioner),
    volumeBindingMode: text(object.volumeBindingMode),
    allowedTopologies: rules(object.allowedTopologies),
    isDefault: flag(DEFAULT_MARKS.some((key) => scalar(fields(metadata.annotations)[key]) === 'true')),
    writers: objectWriters(metadata),
  });
}

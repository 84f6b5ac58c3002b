// Reads manifests as people save them, and keeps only what bears on placement.
import { z } from 'zod';
import { PodtrailError } from '../domain/errors.js';
import type { Proposal, ProposedObject, ProposedWorkload } from '../domain/fit/model.js';
import { claim } from '../domain/kinds/claim.js';
import { pod } from '../domain/kinds/pod.js';
import { resourceClaim } from '../domain/kinds/resource-claim.js';
import { storageClass } from '../domain/kinds/storage-class.js';
import { volume } from '../domain/kinds/volume.js';
import { slim } from './kinds/index.js';
import { templateOf } from './kinds/workloads.js';
import { slimManifest } from './manifest.js';
import type { Bytes } from './read/bytes.js';
import { readDocuments } from './read/documents.js';
import { resources } from './slim/requests.js';
import { fields, integer, items, type Raw, rules, text } from './slim/values.js';

export const MAX_WORKLOADS = 50;
const MAX_OBJECTS = 500;
const MAX_REPLICAS = 100_000;
/** More than slimming leaves of any Pod. */
const MAX_POD_BYTES = 128 * 1024;

/** The kind of a manifest that is slimmed already. */
const SLIMMED = { apiVersion: 'podtrail/v1', kind: 'SlimManifest' };
const WORKLOAD_KINDS = [
  'Pod',
  'Deployment',
  'StatefulSet',
  'DaemonSet',
  'ReplicaSet',
  'ReplicationController',
  'Job',
  'CronJob',
];
const STORAGE_KINDS = ['PersistentVolumeClaim', 'PersistentVolume', 'StorageClass', 'ResourceClaim'];
/** The cluster is the server's to choose. */
const PLACE = { cluster: 'manifest' };

const names = z.array(z.string().max(1024)).max(MAX_OBJECTS);
const slimmed = z.object({
  workloads: z.array(
    z.object({
      kind: z.string().max(320),
      name: z.string().max(320),
      pod: pod.schema
        .omit({ uid: true, rv: true })
        .refine((own) => JSON.stringify(own).length <= MAX_POD_BYTES)
        .transform((own) => ({ ...own, affinity: rules(own.affinity), spread: rules(own.spread) })),
      replicas: z.int().min(0).nullable(),
      templates: names,
      assumed: names,
    }),
  ),
  objects: z.array(z.union([claim.schema, volume.schema, storageClass.schema, resourceClaim.schema])),
});

const refusal = (object: Raw, fault: string): PodtrailError =>
  new PodtrailError(
    'BAD_INPUT',
    `${text(object.kind)} ${text(fields(object.metadata).name) ?? 'without a name'} ${fault}`,
  );

/** The slimmer passes over what it cannot read, and a Pod that seems to ask for nothing fits anywhere. */
function checkNumbers(object: Raw, spec: Raw): void {
  for (const holder of [spec, ...items(spec.containers), ...items(spec.initContainers)]) {
    const { requests, limits } = fields(fields(holder).resources);
    for (const [resource, value] of [requests, limits].flatMap((list) => Object.entries(fields(list)))) {
      if (value === null || resources({ [resource]: value })) continue;
      const shown = `${text(JSON.stringify(value), 60)} of ${text(resource)}`;
      throw refusal(object, `asks for ${shown}, which is no quantity. Write it like 500m, 2 or 4Gi.`);
    }
  }
  const { replicas, parallelism } = fields(object.spec);
  const count = replicas ?? parallelism ?? 1;
  if ((integer(count) ?? -1) < 0)
    throw refusal(object, `asks for ${text(JSON.stringify(count), 60)} Pods. Give a whole number.`);
}

function objectOf(object: Raw, namespace: string): ProposedObject[] {
  const { name, namespace: own = namespace, labels, annotations } = fields(object.metadata);
  if (!text(name)) throw refusal(object, 'cannot be claimed. Give it a metadata.name.');
  return slim(
    { ...object, metadata: { name, namespace: own, labels, annotations, uid: 'none' }, status: {} },
    PLACE,
  ) as ProposedObject[];
}

function workloadOf(object: Raw, namespace: string | undefined): Proposal {
  const spec = fields(fields(object.kind === 'Pod' ? object : templateOf(object)).spec);
  checkNumbers(object, spec);
  const { kind, name, pod: own, replicas, newClaims } = slimManifest(object, { ...PLACE, namespace });
  if (namespace !== undefined && own.namespace !== namespace)
    throw refusal(object, `is in the namespace ${own.namespace}, not ${namespace}. Change one of them.`);
  const templates = items(fields(object.spec).volumeClaimTemplates).map(fields);
  const templateNames = templates.map(({ metadata }) => text(fields(metadata).name));
  // No claim that exists has a capital in its name.
  const objects = templates.flatMap((template, index) => {
    const metadata = {
      ...fields(template.metadata),
      name: `${templateNames[index]}-${name}-N`,
      namespace: own.namespace,
    };
    return objectOf({ ...template, apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata }, own.namespace);
  });
  const made = objects.map((one) => one.name);
  const volumeClaims = [...(own.volumeClaims ?? []), ...made];
  // A Pod that was saved from a cluster names the node that it was given.
  const { node, ...unbound } = own;
  const wasGivenNode = kind === 'Pod' && fields(object.metadata).uid !== undefined;
  const workload: ProposedWorkload = {
    kind,
    name,
    pod: { ...(wasGivenNode ? unbound : own), ...(volumeClaims.length > 0 && { volumeClaims }) },
    replicas,
    templates: made,
    assumed: newClaims.filter((claimed) => !templateNames.includes(claimed)),
  };
  return { workloads: [workload], objects };
}

function proposalOf(object: Raw, namespace: string | undefined): Proposal {
  const kind = text(object.kind) ?? '';
  if (kind === SLIMMED.kind) {
    const { data, error } = slimmed.safeParse(object);
    if (data) return data;
    throw new PodtrailError(
      'BAD_INPUT',
      `The ${kind} is not valid at ${error.issues[0]?.path.join('.')}. Send the manifest itself.`,
    );
  }
  // Other kinds are passed over without a word, so a hand-typed `pod` must not be taken for one of them.
  const letters = kind
    .normalize('NFKC')
    .replace(/[^a-z]/gi, '')
    .toLowerCase();
  const meant = [...WORKLOAD_KINDS, ...STORAGE_KINDS].find((known) => known.toLowerCase() === letters);
  if (meant && meant !== kind) throw refusal(object, `has a misspelt kind. Write ${meant}.`);
  if (!kind && object.spec) throw refusal({ ...object, kind: 'The object' }, 'has no kind. Add it.');
  if (STORAGE_KINDS.includes(kind)) return { workloads: [], objects: objectOf(object, namespace ?? 'default') };
  // Other controllers' kinds, such as a Rollout, have a Pod template in the same place.
  const isWorkload = WORKLOAD_KINDS.includes(kind) || (kind && fields(fields(templateOf(object)).spec).containers);
  return isWorkload ? workloadOf(object, namespace) : { workloads: [], objects: [] };
}

/**
 * Kinds that have no bearing on placement, such as a Service, are passed over. Objects that name no namespace get `namespace`,
 * else `fallback`. As in kubectl, only the first forbids a workload to name another.
 */
export async function readProposal(
  source: Bytes,
  maxBytes: number,
  namespace?: string,
  fallback?: string,
): Promise<Proposal> {
  const parts = (await readDocuments(source, maxBytes)).map((object) =>
    proposalOf(object, namespace ?? (text(fields(object.metadata).namespace) ? undefined : fallback)),
  );
  const [workloads, objects] = [parts.flatMap((part) => part.workloads), parts.flatMap((part) => part.objects)];
  if (workloads.length === 0)
    throw new PodtrailError(
      'BAD_INPUT',
      'This has nothing to place. Give a Pod or a workload, such as a Deployment, with its kind.',
    );
  if (workloads.length > MAX_WORKLOADS || objects.length > MAX_OBJECTS)
    throw new PodtrailError(
      'TOO_LARGE',
      `A manifest may have ${MAX_WORKLOADS} workloads, and ${MAX_OBJECTS} claims and volumes. Split it.`,
    );
  if (workloads.some(({ replicas }) => (replicas ?? 0) > MAX_REPLICAS))
    throw new PodtrailError('TOO_LARGE', `A workload may ask for ${MAX_REPLICAS} Pods. Ask about fewer.`);
  return { workloads, objects };
}

/** What `readProposal` reads back as the same. */
export const slimmedText = (proposal: Proposal): string => JSON.stringify({ ...SLIMMED, ...proposal });

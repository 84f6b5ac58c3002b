import { z } from 'zod';
import { ofKueue, QUEUE_RESOURCES } from '../queue/resources.js';
import * as f from './fields.js';
import { watchedKind } from './kind.js';

/** Only Kueue has flavors. */
const place = { flavor: f.name };

/** In the units of a Pod's requests. An amount that is left out is not set, or is unlimited. */
const quotas = z.array(
  f.shape(
    { resource: f.name },
    {
      ...place,
      /** Kueue's `nominalQuota`, Volcano's `deserved` or KAI's `quota`. */
      nominal: f.number,
      /** Volcano's `capability` or KAI's `limit`. */
      limit: f.number,
      /** Volcano's. */
      guarantee: f.number,
      borrowingLimit: f.number,
      lendingLimit: f.number,
    },
  ),
);

const stopPolicy = z.enum(['Hold', 'HoldAndDrain']);

const shared = {
  /** Its cohort, or the queue or cohort above it. */
  parent: f.name,
  quotas,
  /** It has more quotas or uses than were kept. */
  truncated: f.flag,
  writers: f.objectWriters,
};

const queueFields = {
  ...shared,
  stopPolicy,
  strategy: f.name,
  /** Kueue's policies, where they are not `Never`. */
  preemption: f.shape({}, { withinQueue: f.name, reclaim: f.name, borrow: f.name }),
  terminating: f.flag,
  /** All that is in use; for Kueue, reserved. Left out until its controller has reported. */
  usage: z.array(f.shape({ resource: f.name, used: f.number }, place)),
  /** Kueue's condition `Active`, while it does not hold. */
  inactive: f.condition,
  /** Volcano's `status.state`. */
  phase: f.name,
  pending: f.int,
  admitted: f.int,
};

/** A cluster may lack the CRD, and a role that was written for an earlier release does not grant it. */
const OPTIONAL = { need: 'optional', snapshots: true, discovered: true } as const;

export const clusterQueue = watchedKind({
  schema: f.shape(f.versionOf('clusterQueue'), queueFields),
  subject: 'clusterQueue',
  resources: [QUEUE_RESOURCES.kueue],
  namespaced: false,
  ...OPTIONAL,
});

export const volcanoQueue = watchedKind({
  schema: f.shape(f.versionOf('volcanoQueue'), queueFields),
  subject: 'volcanoQueue',
  resources: [QUEUE_RESOURCES.volcano],
  namespaced: false,
  ...OPTIONAL,
});

export const kaiQueue = watchedKind({
  schema: f.shape(f.versionOf('kaiQueue'), queueFields),
  subject: 'kaiQueue',
  resources: [QUEUE_RESOURCES.kai],
  namespaced: false,
  ...OPTIONAL,
});

/** Its status is not kept: it changes with every Workload, and repeats its ClusterQueue's. */
export const localQueue = watchedKind({
  schema: f.shape(
    { ...f.versionOf('localQueue'), namespace: f.name },
    { clusterQueue: f.name, stopPolicy, writers: f.objectWriters },
  ),
  subject: 'localQueue',
  resources: [ofKueue('LocalQueue', 'localqueues')],
  namespaced: true,
  ...OPTIONAL,
});

/** A cohort needs no object. One that has may hold quota of its own, and be part of another. */
export const cohort = watchedKind({
  schema: f.shape(f.versionOf('cohort'), shared),
  subject: 'cohort',
  resources: [ofKueue('Cohort', 'cohorts')],
  namespaced: false,
  ...OPTIONAL,
});

export const flavor = watchedKind({
  schema: f.shape(f.versionOf('flavor'), {
    nodeLabels: f.labels,
    /** Spelt as a node's are. */
    nodeTaints: f.texts,
    /** Added to the Pods that are admitted to it. Spelt as a Pod's are. */
    tolerations: f.texts,
    topology: f.name,
    writers: f.objectWriters,
  }),
  subject: 'flavor',
  resources: [ofKueue('ResourceFlavor', 'resourceflavors')],
  namespaced: false,
  ...OPTIONAL,
});

export const QUEUES = [clusterQueue, localQueue, cohort, flavor, volcanoQueue, kaiQueue] as const;

import type { ObservationOf } from '../../domain/observation.js';
import { compareText } from '../../domain/order.js';
import type { QueueObject, StoredQuota, StoredUse } from '../../domain/queue/model.js';
import { MAX_QUOTAS_BYTES } from '../limits.js';
import { condition, identity, required } from '../slim/metadata.js';
import type { SlimOptions } from '../slim/options.js';
import { exactAmount } from '../slim/requests.js';
import { taint, toleration } from '../slim/taints.js';
import {
  boundedList,
  defined,
  fields,
  flag,
  integer,
  isRaw,
  items,
  labels,
  type Raw,
  text,
  unless,
  unlessEmpty,
} from '../slim/values.js';
import { objectWriters } from '../slim/writers.js';

const stopPolicyOf = ({ stopPolicy }: Raw): QueueObject['stopPolicy'] =>
  stopPolicy === 'Hold' || stopPolicy === 'HoldAndDrain' ? stopPolicy : undefined;

/** Flavors stay in their order, which is the order in which Kueue tries them. */
function amounts(quotas: StoredQuota[], usage?: StoredUse[]): Pick<QueueObject, 'quotas' | 'usage' | 'truncated'> {
  const bounded = <Row extends object>(rows: Row[]): Row[] =>
    boundedList(rows, (row) => defined(row as Row), MAX_QUOTAS_BYTES) ?? [];
  const inUse = usage?.filter(({ used }) => used > 0);
  const kept = { quotas: bounded(quotas), usage: inUse && bounded(inUse) };
  return {
    quotas: unlessEmpty(kept.quotas),
    usage: kept.usage,
    truncated: flag(kept.quotas.length < quotas.length || kept.usage?.length !== inUse?.length),
  };
}

function byFlavor(flavors: readonly unknown[]): { flavor?: string; resource: string; values: Raw }[] {
  return flavors.map(fields).flatMap(({ name, resources }) =>
    items(resources)
      .map(fields)
      .flatMap((values) => {
        const resource = text(values.name);
        return resource ? { flavor: text(name), resource, values } : [];
      }),
  );
}

function kueueQuotas(spec: Raw): StoredQuota[] {
  const flavors = items(spec.resourceGroups).flatMap((group) => items(fields(group).flavors));
  return byFlavor(flavors).map(({ values, ...place }) => ({
    ...place,
    nominal: exactAmount(values.nominalQuota),
    borrowingLimit: exactAmount(values.borrowingLimit),
    lendingLimit: exactAmount(values.lendingLimit),
  }));
}

const resourcesIn = (...lists: unknown[]): string[] =>
  [...new Set(lists.flatMap((list) => Object.keys(fields(list))))].filter((key) => text(key) === key).sort(compareText);

const usesIn = (list: unknown): StoredUse[] =>
  resourcesIn(list).map((resource) => ({ resource, used: exactAmount(fields(list)[resource]) ?? 0 }));

export function slimClusterQueue(object: Raw, options: SlimOptions): ObservationOf<'clusterQueue'> {
  const [metadata, spec, status] = [fields(object.metadata), fields(object.spec), fields(object.status)];
  const [preemption, active] = [fields(spec.preemption), condition(status, 'Active')];
  const reserved = byFlavor(items(status.flavorsReservation ?? status.flavorsUsage));
  const pending = integer(status.pendingWorkloads);
  const usage = reserved.map(({ values, ...place }) => ({ ...place, used: exactAmount(values.total) ?? 0 }));
  return defined({
    type: 'clusterQueue',
    ...identity('ClusterQueue', metadata, options),
    parent: text(spec.cohortName ?? spec.cohort),
    ...amounts(kueueQuotas(spec), pending === undefined && usage.length === 0 ? undefined : usage),
    stopPolicy: stopPolicyOf(spec),
    strategy: text(spec.queueingStrategy),
    preemption: unlessEmpty(
      defined({
        withinQueue: unless('Never', preemption.withinClusterQueue),
        reclaim: unless('Never', preemption.reclaimWithinCohort),
        borrow: unless('Never', fields(preemption.borrowWithinCohort).policy),
      }),
    ),
    terminating: flag(!!metadata.deletionTimestamp),
    inactive: active?.status === 'False' ? active : undefined,
    pending,
    admitted: integer(status.admittedWorkloads),
    writers: objectWriters(metadata),
  });
}

export function slimLocalQueue(object: Raw, options: SlimOptions): ObservationOf<'localQueue'> {
  const [metadata, spec] = [fields(object.metadata), fields(object.spec)];
  return defined({
    type: 'localQueue',
    ...identity('LocalQueue', metadata, options),
    namespace: required(metadata.namespace, 'LocalQueue', 'metadata.namespace'),
    clusterQueue: text(spec.clusterQueue),
    stopPolicy: stopPolicyOf(spec),
    writers: objectWriters(metadata),
  });
}

export function slimCohort(object: Raw, options: SlimOptions): ObservationOf<'cohort'> {
  const [metadata, spec] = [fields(object.metadata), fields(object.spec)];
  return defined({
    type: 'cohort',
    ...identity('Cohort', metadata, options),
    parent: text(spec.parentName),
    ...amounts(kueueQuotas(spec)),
    writers: objectWriters(metadata),
  });
}

export function slimFlavor(object: Raw, options: SlimOptions): ObservationOf<'flavor'> {
  const [metadata, spec] = [fields(object.metadata), fields(object.spec)];
  return defined({
    type: 'flavor',
    ...identity('ResourceFlavor', metadata, options),
    nodeLabels: labels(spec.nodeLabels),
    nodeTaints: boundedList(spec.nodeTaints, taint),
    tolerations: boundedList(spec.tolerations, toleration),
    topology: text(spec.topologyName),
    writers: objectWriters(metadata),
  });
}

function volcanoQuotas(spec: Raw): StoredQuota[] {
  const [capability, deserved] = [fields(spec.capability), fields(spec.deserved)];
  const guarantee = fields(fields(spec.guarantee).resource);
  return resourcesIn(capability, deserved, guarantee).map((resource) => {
    const limit = exactAmount(capability[resource]);
    return {
      resource,
      nominal: exactAmount(deserved[resource]),
      // Volcano reads a capability of no cpu, or of no memory, as no limit.
      limit: limit === 0 && (resource === 'cpu' || resource === 'memory') ? undefined : limit,
      guarantee: exactAmount(guarantee[resource]),
    };
  });
}

export function slimVolcanoQueue(object: Raw, options: SlimOptions): ObservationOf<'volcanoQueue'> {
  const [metadata, spec, status] = [fields(object.metadata), fields(object.spec), fields(object.status)];
  const [pending, ...admitted] = [status.pending, status.inqueue, status.running, status.unknown].map(integer);
  // The root has no share of its own. There the scheduler writes the sums of the others'.
  const quotas = volcanoQuotas(metadata.name === 'root' ? { capability: spec.capability } : spec);
  // A count of 0 is left out, and newer releases write none at all.
  const counts = [pending, ...admitted, integer(status.completed)].some((count) => count !== undefined);
  return defined({
    type: 'volcanoQueue',
    ...identity('Queue', metadata, options),
    parent: text(spec.parent),
    ...amounts(quotas, isRaw(status.allocated) ? usesIn(status.allocated) : undefined),
    strategy: text(spec.dequeueStrategy),
    phase: text(status.state),
    pending: counts ? (pending ?? 0) : undefined,
    admitted: counts ? integer(admitted.reduce((sum: number, count) => sum + (count ?? 0), 0)) : undefined,
    writers: objectWriters(metadata),
  });
}

/** KAI's key, the resource, and how KAI's unit becomes a request's: it counts millicores and megabytes. */
const KAI_RESOURCES: readonly (readonly [string, string, (amount: number) => number])[] = [
  ['cpu', 'cpu', (amount) => amount / 1000],
  ['memory', 'memory', (amount) => amount * 1e6],
  ['gpu', 'nvidia.com/gpu', (amount) => amount],
];

const DECIMAL = /^\d{1,16}(?:\.\d{1,16})?$/;

/** KAI takes an amount that is left out for 0, and -1 for no limit. */
function kaiQuotas(spec: Raw): StoredQuota[] {
  return KAI_RESOURCES.map(([key, resource, inUnits]) => {
    const read = (value: unknown): number | undefined => {
      // Some log pipelines turn every number into text.
      const amount = typeof value === 'string' && DECIMAL.test(value) ? Number(value) : (value ?? 0);
      return typeof amount === 'number' && amount >= 0 && amount <= Number.MAX_SAFE_INTEGER
        ? inUnits(amount)
        : undefined;
    };
    const { quota, limit } = fields(fields(spec.resources)[key]);
    return { resource, nominal: read(quota), limit: read(limit) };
  });
}

export function slimKaiQueue(object: Raw, options: SlimOptions): ObservationOf<'kaiQueue'> {
  const [metadata, spec] = [fields(object.metadata), fields(object.spec)];
  return defined({
    type: 'kaiQueue',
    ...identity('Queue', metadata, options),
    parent: text(spec.parentQueue),
    // An idle queue's status is empty.
    ...amounts(kaiQuotas(spec), isRaw(object.status) ? usesIn(object.status.allocated) : undefined),
    writers: objectWriters(metadata),
  });
}

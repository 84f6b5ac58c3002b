// Sets what a group asks for against its queue's quota.
import type { GroupVersion, Resources } from '../observation.js';
import type { QueueStatus } from '../queue/model.js';
import { amountOf, unitsHeldBy, unitsOf } from '../replay/amounts.js';
import type { NodeInfo } from '../replay/model.js';
import type { SaidShortfall } from './refusals.js';
import type { GroupExplanation, QuotaShortfall } from './responses.js';

/** The sum of some Pods' requests. */
export function totalOf(batches: readonly { count: number; requests?: Resources }[]): Resources {
  const resources = new Set(batches.flatMap(({ requests = {} }) => Object.keys(requests)));
  const units = (resource: string): number =>
    batches.reduce((sum, { count, requests }) => sum + count * unitsOf(requests, resource), 0);
  return Object.fromEntries([...resources].sort().map((resource) => [resource, amountOf(units(resource), resource)]));
}

/** What its queue is asked to admit. Undefined if the object does not say, or an older release recorded it. */
export function requestsOf(version: GroupVersion | undefined): Resources | undefined {
  const sets = version?.podSets?.map(({ count, template }) => ({ count, requests: template?.requests }));
  return sets ? totalOf(sets) : version?.minResources;
}

export function partialAdmission({ podSets = [], reserved = [] }: GroupVersion): GroupExplanation['partial'] {
  const asked = podSets.reduce((sum, { count }) => sum + count, 0);
  const admitted = reserved.reduce((sum, { count = asked }) => sum + count, 0);
  return admitted > 0 && admitted < asked ? { admitted, asked } : null;
}

function excess(resource: string, wanted: number, room: number): number | null {
  const units = unitsOf({ [resource]: wanted }, resource) - unitsOf({ [resource]: room }, resource);
  return units > 0 ? amountOf(units, resource) : null;
}

/** The system's own figures stand, and the queue supplies the rest. */
export function shortfallOf(
  said: SaidShortfall,
  queue: string | null,
  status: QueueStatus | undefined,
  requests: Resources | undefined,
): QuotaShortfall {
  const { flavor, resource } = said;
  const row = status?.quotas.find((quota) => quota.flavor === flavor && quota.resource === resource);
  const { limit = null, nominal = null, used = null } = row ?? {};
  const requested = said.requested ?? requests?.[resource] ?? null;
  const isMeasured = said.short === null && requested !== null && limit !== null;
  const most = said.most ?? (isMeasured && requested > limit ? limit : null);
  const counted = isMeasured && excess(resource, requested + (most === null ? (used ?? 0) : 0), limit);
  const isKueue = status?.system === 'kueue';
  return {
    queue,
    cohort: isKueue ? status.parent : null,
    flavor,
    resource,
    requested,
    quota: isKueue ? nominal : limit,
    used,
    limit,
    short: said.short ?? (counted || null),
    most,
    holders: [],
  };
}

/** Where the system is silent: the resources of which the queue's own limit leaves too little, in every flavor. */
export function shortfallsAgainst(status: QueueStatus, requests: Resources): QuotaShortfall[] {
  return Object.keys(requests).flatMap((resource) => {
    const rows = requests[resource]! > 0 ? status.quotas.filter((quota) => quota.resource === resource) : [];
    const all = rows.map(({ flavor }) =>
      shortfallOf({ flavor, resource, requested: null, short: null, most: null }, status.name, status, requests),
    );
    return all.every(({ short }) => short !== null) ? all : [];
  });
}

/** A flavor that is too small in one resource is no use, however the others stand. Those that could do come first. */
export function closestFirst(shortfalls: readonly QuotaShortfall[]): QuotaShortfall[] {
  const hopeless = new Set(shortfalls.filter(({ most }) => most !== null).map(({ flavor }) => flavor));
  const rank = ({ flavor, most }: QuotaShortfall): number => (!hopeless.has(flavor) ? 0 : most === null ? 2 : 1);
  const share = ({ short, requested }: QuotaShortfall): number => (short ?? 0) / (requested ?? 1);
  // Within a flavor, the resource that is shortest is what holds it back.
  const worst = (one: QuotaShortfall): number =>
    Math.max(...shortfalls.filter(({ flavor }) => flavor === one.flavor).map(share));
  return shortfalls.toSorted((a, b) => rank(a) - rank(b) || worst(a) - worst(b) || share(b) - share(a));
}

/** Where no quota is involved, all the nodes together are the limit. */
export function againstNodes(shortfall: QuotaShortfall, nodes: readonly NodeInfo[]): QuotaShortfall {
  const { resource, requested } = shortfall;
  const sum = (units: (node: NodeInfo) => number): number =>
    amountOf(
      nodes.reduce((all, node) => all + units(node), 0),
      resource,
    );
  const quota = sum(({ allocatable }) => unitsOf(allocatable, resource));
  const used = sum(({ tenants }) => unitsHeldBy(tenants, resource));
  const most = requested !== null && requested > quota ? quota : null;
  const short = requested === null ? null : excess(resource, requested + (most === null ? used : 0), quota);
  return { ...shortfall, quota, used, short, most };
}

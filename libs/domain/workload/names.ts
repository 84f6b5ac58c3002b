// Controllers name what they make after themselves, so an owner is known even where its object is not on record.
import type { Owner } from '../observation.js';
import { type Instant, toMicros } from '../time.js';
import type { WorkloadRef } from './model.js';

/** What follows `<CronJob>-` in its Jobs' names: the minute since 1970 at which each was due. */
export const RUN_SUFFIX = '[0-9]{8}';

const RUN = new RegExp(`^Job/(.+)-(${RUN_SUFFIX})$`);
const REPLICA_SET = /^(.+)-[bcdfghjklmnpqrstvwxz2-9]{5,10}$/;
/** A date, as in `backup-20260301`, is years away when it is read as a minute. */
const MAX_RUN_MINUTES = 366 * 24 * 60;

/** As a Pod's summary has it. */
export const ownerName = ({ kind, name }: Pick<WorkloadRef, 'kind' | 'name'>): string => `${kind}/${name}`;

export const workloadName = ({ kind, namespace, name }: Omit<WorkloadRef, 'cluster'>): string =>
  `${kind} ${namespace}/${name}`;

export function refOf({ cluster, namespace }: Pick<WorkloadRef, 'cluster' | 'namespace'>, owner: string): WorkloadRef {
  const slash = owner.indexOf('/');
  return { cluster, namespace, kind: owner.slice(0, slash), name: owner.slice(slash + 1) };
}

/** The CronJob of a Job that was at work at that time; any other owner itself. Both are `Kind/name`. */
export function topOwner(owner: string, at: Instant): string {
  const [, name, minute] = RUN.exec(owner) ?? [];
  return name && Math.abs(toMicros(at) / 60e6 - Number(minute)) < MAX_RUN_MINUTES ? `CronJob/${name}` : owner;
}

/** For a controller that made no Pod whose labels could tell. */
export function workloadOfOwner(owner: Owner): string {
  const deployment = owner.kind === 'ReplicaSet' && REPLICA_SET.exec(owner.name)?.[1];
  return deployment ? `Deployment/${deployment}` : ownerName(owner);
}

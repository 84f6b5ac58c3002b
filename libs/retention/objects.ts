import { groupBy } from '../domain/collections.js';
import { unremoved } from '../domain/endings.js';
import { kindOf, resourceOfType } from '../domain/kinds/index.js';
import { WORKLOAD_TYPES } from '../domain/kinds/workloads.js';
import { type ObjectType, objectTypeOf } from '../domain/objects/model.js';
import { supersededEvents, supersededVersions } from '../domain/objects/superseded.js';
import type { Observation, Recorded } from '../domain/observation.js';
import { podKey, type Subject, subjectKey, subjectOfEvents } from '../domain/subject.js';
import { type Instant, later } from '../domain/time.js';
import type { Sql } from '../db/sql.js';
import { findVanished } from '../eventstore/list-snapshots.js';
import { observationsOf } from '../eventstore/observations.js';
import { listHolds } from './holds.js';
import type { Removal } from './run.js';

const HELD_PODS = `
  SELECT subject, namespace, workload FROM pods WHERE subject = ANY($1::uuid[] || ARRAY(
    SELECT m.pod FROM groups g JOIN group_members m ON m.subject = g.subject AND m.group_id = g.id WHERE g.id = ANY($2::uuid[])))`;

const HELD_CLAIMS = `
  SELECT DISTINCT subject FROM object_records WHERE cluster = $1 AND type = 'claim' AND namespace = ANY($2::text[])`;

const HELD_QUEUES = `
  SELECT DISTINCT unnest(queue_subjects) AS subject FROM groups
  WHERE cluster = $1 AND (id = ANY($2::uuid[]) OR namespace = ANY($3::text[])
    OR id IN (SELECT group_id FROM group_members WHERE pod = ANY($4::uuid[])))`;

/** The keys of what explains the Pods under a hold: their workloads, queues and claims, and those claims' volumes and classes. */
export async function heldObjects(sql: Sql, cluster: string): Promise<Set<string>> {
  const holds = await listHolds(sql, cluster);
  const held = new Set<string>();
  if (holds.length === 0) return held;
  const targets = (kind: string): string[] => holds.flatMap((hold) => (hold.kind === kind ? hold.target : []));
  const keyOf = (type: ObjectType, namespace: string, name: string): string =>
    subjectKey({ cluster, kind: kindOf({ type }).subject, namespace, name });
  const read = async (keys: string[]): Promise<Observation[]> =>
    [...(await observationsOf(sql, keys)).values()].flat().map(({ observation }) => observation);
  const keepWorkload = (namespace: string, kind = '', name = ''): void => {
    const type = WORKLOAD_TYPES.get(kind);
    if (type)
      held.add(keyOf(type, namespace, name)).add(subjectKey(subjectOfEvents(cluster, { kind, namespace, name })));
  };

  const pods = await sql.query<{ subject: string; namespace: string; workload: string | null }>(HELD_PODS, [
    targets('pod').map((uid) => podKey(cluster, uid)),
    targets('group'),
  ]);
  for (const { namespace, workload } of pods) keepWorkload(namespace, ...(workload?.split('/') ?? []));
  const queues = await sql.query<{ subject: string }>(HELD_QUEUES, [
    cluster,
    targets('group'),
    targets('namespace'),
    pods.map(({ subject }) => subject),
  ]);
  for (const { subject } of queues) held.add(subject);
  const ofNamespaces = await sql.query<{ subject: string }>(HELD_CLAIMS, [cluster, targets('namespace')]);
  const claims = new Set(ofNamespaces.map(({ subject }) => subject));
  for (const pod of await read(pods.map(({ subject }) => subject))) {
    if (pod.type !== 'pod') continue;
    keepWorkload(pod.namespace, pod.owners?.[0]?.kind, pod.owners?.[0]?.name);
    for (const name of pod.claims ?? []) held.add(keyOf('resourceClaim', pod.namespace, name));
    for (const name of pod.volumeClaims ?? []) claims.add(keyOf('claim', pod.namespace, name));
  }
  for (const claim of await read([...claims])) {
    if (claim.type !== 'claim') continue;
    held.add(keyOf('claim', claim.namespace, claim.name));
    if (claim.volume) held.add(keyOf('volume', '', claim.volume));
    if (claim.storageClass) held.add(keyOf('storageClass', '', claim.storageClass));
  }
  return held;
}

interface Staying {
  subject: Subject;
  records: readonly Recorded[];
}

const typeIn = ({ records }: Staying): ObjectType | undefined =>
  records.map(({ observation }) => objectTypeOf(observation)).find(Boolean);

/** What can go of the names that stay: the states and Events that later ones from before `before` have replaced. */
export async function supersededOf(
  sql: Sql,
  cluster: string,
  staying: readonly Staying[],
  before: Instant,
): Promise<Removal[]> {
  const removals: Removal[] = [];
  for (const [type, some] of groupBy(staying, typeIn)) {
    const resource = type && resourceOfType(type);
    const open = some.flatMap(({ records }) => unremoved(records));
    const vanished = resource ? await findVanished(sql, cluster, resource, open) : undefined;
    const parts = some
      .map(({ subject, records }) => {
        const { ids, until } = supersededVersions(records, before, vanished);
        return { subject, until, ids: [...ids, ...supersededEvents(records, before)] };
      })
      .filter(({ ids }) => ids.length > 0);
    removals.push({
      cluster,
      resource,
      ids: parts.flatMap(({ ids }) => ids),
      subjects: parts.map(({ subject }) => subject),
      endedAt: parts.map(({ until }) => until).reduce(later, '') || undefined,
    });
  }
  return removals;
}

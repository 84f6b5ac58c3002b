import { QUEUE_KINDS } from '../../domain/group/queues.js';
import { GROUP_OBJECTS } from '../../domain/group/resources.js';
import { resourceName } from '../../domain/kinds/kind.js';
import { subjectKey } from '../../domain/subject.js';
import { applyContexts } from '../async/contexts.js';
import type { Projection } from '../async/apart.js';
import type { Changes } from '../async/projection.js';
import type { ChangeSet } from '../change-set.js';
import { limitsOf } from '../limits.js';
import type { Sql } from '../../db/sql.js';
import { changedInputs } from './inputs.js';
import { claimsOn, MEMBERS, podsUnder, updateMembers } from './membership.js';
import { CLAIMS, indexJobs, indexObjects, JOBS, OBJECTS } from './objects.js';
import { indexQueues, QUEUE_STEPS } from './queues.js';
import { refold, type Refolded } from './refold.js';
import { ENTRIES, GENERATIONS, GROUPS } from './rows.js';
import { stepsOf } from './schedule.js';
import { deriveStarvation } from './starvation.js';
import { EVICTIONS, evictionsOf, preemptorsOf } from './victims.js';

const RESOURCES = GROUP_OBJECTS.map(resourceName);

const IN_USE = `
  SELECT EXISTS (SELECT FROM groups WHERE cluster = $1) AS "hasGroups",
    EXISTS (SELECT FROM group_claims WHERE cluster = $1) AS "hasClaims"`;

const SEEN = `
  SELECT kind.resource FROM unnest($2::text[]) AS kind (resource)
  WHERE EXISTS (SELECT FROM group_objects o WHERE o.cluster = $1 AND o.resource = kind.resource OFFSET 0)
    OR EXISTS (SELECT FROM manifests m WHERE m.cluster = $1 AND m.resource = kind.resource OFFSET 0)
    OR EXISTS (SELECT FROM coverage_spans s WHERE s.cluster = $1 AND s.resource = kind.resource AND s.state = 'Imported' OFFSET 0)`;

/** Groups that have not changed themselves, but rest on something that has. */
const OUTDATED = `
  SELECT subject FROM groups WHERE cluster = $1 AND resource = ANY($2::text[]) AND objects_seen = false
  UNION SELECT subject FROM groups WHERE cluster = $1 AND resource = ANY($3::text[]) AND objects_seen = true
  UNION SELECT subject FROM group_objects WHERE cluster = $1 AND resource = ANY($4::text[]) AND open
  UNION SELECT subject FROM groups WHERE cardinality($5::text[]) > 0 AND job_uids && $5::text[] AND cluster = $1
  UNION SELECT subject FROM groups WHERE $6 AND cluster = $1`;

async function deriveCluster(tx: Sql, cluster: string, changes: Changes, changeSet: ChangeSet): Promise<void> {
  const keysOf = (...kinds: readonly string[]): string[] =>
    changes.subjects.filter((each) => each.cluster === cluster && kinds.includes(each.kind)).map(subjectKey);
  const objects = keysOf('group');
  const claims = await indexObjects(tx, cluster, objects);
  const jobs = await indexJobs(tx, cluster, keysOf('owner', 'volcanoJob'));
  const queued = await indexQueues(tx, keysOf(...QUEUE_KINDS));
  const jobUids = jobs.map(({ uid }) => uid);
  const [{ hasGroups = false, hasClaims = false } = {}] = await tx.query<Record<string, boolean>>(IN_USE, [cluster]);

  const jobClaims = await claimsOn(tx, cluster, hasClaims ? jobs.flatMap((job) => job.ownerUid ?? []) : []);
  const claimed = await podsUnder(tx, cluster, [...claims, ...jobClaims], jobUids);
  const pods = changes.pods.filter((pod) => pod.cluster === cluster);
  // A Workload can stand for a Pod that has neither a link nor an owner.
  const possible = [...claimed, ...pods.filter((pod) => hasClaims || pod.affiliated).map(({ key }) => key)];
  const former = hasGroups ? [...claimed, ...pods.map(({ key }) => key)] : [];
  const due = new Set([...objects, ...(await updateMembers(tx, cluster, { possible, former, hasClaims }))]);
  if (!hasGroups && due.size === 0) return;

  await applyContexts(tx, await preemptorsOf(tx, pods), changeSet);

  const seen = (await tx.query<{ resource: string }>(SEEN, [cluster, RESOURCES])).map(({ resource }) => resource);
  const unseen = RESOURCES.filter((resource) => !seen.includes(resource));
  const listed = changes.lists.filter((list) => list.cluster === cluster).map(({ resource }) => resource);
  const params = [cluster, seen, unseen, listed, jobUids, changes.limits.includes(cluster)];
  const outdated = new Set((await tx.query<{ subject: string }>(OUTDATED, params)).map(({ subject }) => subject));
  for (const subject of queued) outdated.add(subject);
  for (const subject of outdated) due.add(subject);
  if (due.size === 0) return;

  const facts = { cluster, limits: await limitsOf(tx, cluster), seen: new Set(seen) };
  const parts: Refolded[] = [];
  for (const step of await stepsOf(tx, [...due], new Set([...objects, ...outdated]))) {
    const inputs = await changedInputs(tx, step, outdated);
    if (inputs.size > 0) parts.push(await refold(tx, facts, inputs));
  }
  const rivalry = { groups: parts.flatMap((part) => part.groups), binds: parts.flatMap((part) => part.binds) };
  await deriveStarvation(tx, cluster, facts.limits, rivalry);
  await applyContexts(
    tx,
    await evictionsOf(
      tx,
      parts.flatMap((part) => part.evicted),
    ),
    changeSet,
  );
}

export const groupProjection: Projection = {
  tables: [OBJECTS, CLAIMS, JOBS, QUEUE_STEPS, MEMBERS, GROUPS, GENERATIONS, ENTRIES, EVICTIONS].map(
    ({ name }) => name,
  ),

  async derive(tx, changes, changeSet) {
    const named = [...changes.pods, ...changes.subjects, ...changes.lists].map(({ cluster }) => cluster);
    for (const cluster of new Set([...named, ...changes.limits])) await deriveCluster(tx, cluster, changes, changeSet);
  },
};

import { groupBy } from '../../domain/collections.js';
import type { LimitsAt } from '../../domain/limit-terms.js';
import { foldGroup } from '../../domain/group/fold.js';
import { incarnationsOf, type Vanished } from '../../domain/group/object.js';
import { resourceName } from '../../domain/kinds/kind.js';
import { type JobFacts, jobsOf } from '../../domain/group/jobs.js';
import type { GroupContext } from '../../domain/group/machine.js';
import { queuesOf } from '../../domain/group/queues.js';
import { type NamedSources, sourcesUnder } from '../../domain/group/sources.js';
import { replaceFindings } from '../findings.js';
import { findVanished } from '../../eventstore/list-snapshots.js';
import { observationsOf } from '../../eventstore/observations.js';
import type { Sql } from '../../db/sql.js';
import { membersUnder } from './members.js';
import { queueCoursesOf } from './queues.js';
import { ENTRIES, GENERATIONS, type GroupEntryRow, type GroupRow, GROUPS } from './rows.js';
import type { Rivalry } from './starvation.js';
import { EVICTIONS } from './victims.js';

export interface ClusterFacts {
  cluster: string;
  limits: LimitsAt;
  /** The resources of which any object was listed or imported. */
  seen: ReadonlySet<string>;
}

async function vanishedAmong(tx: Sql, cluster: string, groups: readonly NamedSources[]): Promise<Vanished> {
  const found = [];
  for (const [resource, own] of groupBy(groups, ({ objectKind }) => resourceName(objectKind))) {
    const objects = own
      .flatMap(({ versions }) => incarnationsOf(versions))
      .filter((versions) => !versions.at(-1)?.observation.removed)
      .map(([{ observation }]) => ({ ...observation, firstRv: observation.rv }));
    found.push(await findVanished(tx, cluster, resource, objects));
  }
  return new Map(found.flatMap((vanished) => [...vanished]));
}

type KnownJobs = Pick<GroupContext, 'jobDeadlines' | 'jobCourses'>;

async function knownJobs(tx: Sql, cluster: string, uids: readonly string[]): Promise<KnownJobs> {
  const text =
    'SELECT uid, deadline, course FROM group_jobs WHERE cluster = $1 AND uid = ANY($2::text[]) ORDER BY subject';
  const rows = uids.length > 0 ? await tx.query<JobFacts>(text, [cluster, uids]) : [];
  return {
    jobDeadlines: new Map(rows.flatMap(({ uid, deadline }) => (deadline ? [[uid, deadline]] : []))),
    jobCourses: new Map(rows.flatMap(({ uid, course }) => (course ? [[uid, course]] : []))),
  };
}

function* entryRows(
  groups: readonly GroupRow[],
  podKeys: ReadonlyMap<string | undefined, string>,
): Generator<GroupEntryRow> {
  for (const group of groups) {
    let place = 0;
    for (const [index, entry] of group.entries.entries()) {
      place = group.entries[index - 1]?.at === entry.at ? place + 1 : 0;
      yield { group, entry, pod: podKeys.get(entry.podUid), place };
    }
  }
}

export interface Refolded extends Rivalry {
  /** The keys of the Pods whose eviction by their queue came, changed or went. */
  evicted: string[];
}

/** Folds every group under the subjects of `inputs` anew, and says what else that may have changed. */
export async function refold(
  tx: Sql,
  { cluster, limits, seen }: ClusterFacts,
  inputs: ReadonlyMap<string, string>,
): Promise<Refolded> {
  const subjects = [...inputs.keys()];
  const records = await observationsOf(tx, subjects);
  const members = await membersUnder(tx, subjects);
  const membersBySubject = groupBy(members, ({ subject }) => subject);
  const sources = subjects.flatMap((subject) =>
    sourcesUnder(records.get(subject) ?? [], membersBySubject.get(subject) ?? []).map((each) => ({
      ...each,
      subject,
      jobUids: jobsOf(each),
    })),
  );
  const vanished = await vanishedAmong(tx, cluster, sources);
  const jobs = await knownJobs(
    tx,
    cluster,
    sources.flatMap(({ jobUids }) => jobUids),
  );
  const queues = await queueCoursesOf(tx, sources);

  const groups = sources.flatMap((each): GroupRow[] => {
    const { subject, objectName, jobUids, versions } = each;
    const resource = resourceName(each.objectKind);
    const objectsSeen = versions.length > 0 ? null : seen.has(resource);
    const fold = foldGroup(each, { objectsSeen: objectsSeen ?? true, ...jobs, queues, vanished, limits });
    const objectUids = [...new Set(versions.map(({ observation }) => observation.uid))].sort();
    const queueSubjects = queuesOf(versions, queues);
    return fold
      ? [
          {
            ...fold,
            subject,
            inputs: inputs.get(subject)!,
            objectName,
            resource,
            objectsSeen,
            objectUids,
            jobUids,
            queueSubjects,
          },
        ]
      : [];
  });

  const podKeys = new Map(members.map(({ pod, key }) => [pod.uid, key]));
  const gone: string[] = [];
  await GROUPS.replace(tx, subjects, groups, (group, old) => group ?? gone.push(old!.id));
  await ENTRIES.replace(tx, subjects, entryRows(groups, podKeys));
  const generations = groups.flatMap((group) => group.generations.map((each) => ({ ...each, group })));
  const changed = await GENERATIONS.replaceAndReport(tx, subjects, generations);
  await replaceFindings(tx, 'group', [
    ...gone.map((subject) => ({ subject, bornAt: null, findings: [] })),
    ...groups.map(({ summary, findings }) => ({ subject: summary.id, bornAt: summary.createdAt, findings })),
  ]);
  const evictions = groups.flatMap(({ subject, evictions: own }) =>
    own.map(({ uid, eviction }) => ({ subject, pod: podKeys.get(uid)!, eviction })),
  );
  const evicted = (await EVICTIONS.replaceAndReport(tx, subjects, evictions)).map(({ pod }) => pod);
  const binds = changed.flatMap(({ boundAt }) => boundAt ?? []);
  return { groups: [...groups.map(({ summary }) => summary.id), ...gone], binds, evicted };
}

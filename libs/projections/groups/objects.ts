import { fieldsOf } from '../../db/bulk.js';
import { type Claim, claimsIn } from '../../domain/group/claims.js';
import { type JobFacts, jobsIn } from '../../domain/group/jobs.js';
import { incarnationsOf } from '../../domain/group/object.js';
import { resourceOf } from '../../domain/kinds/index.js';
import type { GroupVersion, Recorded } from '../../domain/observation.js';
import { observationsOf } from '../../eventstore/observations.js';
import type { Sql } from '../../db/sql.js';
import { DerivedTable } from '../derived-table.js';

type ObjectRow = Filed & { resource: string; open: boolean };

/** Whose a row is. */
interface Filed {
  subject: string;
  cluster: string;
}

const FILED = { subject: 'uuid', cluster: 'text' } as const;

export const OBJECTS = new DerivedTable<ObjectRow>(
  'group_objects',
  ['subject', 'resource'],
  fieldsOf({ ...FILED, resource: 'text', open: 'boolean' }),
);

export const CLAIMS = new DerivedTable<Claim & Filed, Omit<Claim, 'name'>>(
  'group_claims',
  ['subject', 'uid'],
  fieldsOf({ ...FILED, uid: 'text', since: 'timestamptz', namespace: 'text', name: 'text' }),
  ['namespace', 'since'],
);

export const JOBS = new DerivedTable<JobFacts & Filed, JobFacts>(
  'group_jobs',
  ['subject', 'uid'],
  fieldsOf<JobFacts & Filed>({ ...FILED, uid: 'text', deadline: 'timestamptz', ownerUid: 'text', course: 'jsonb' }),
  ['owner_uid'],
);

/** Notes which objects there are under these names, and gives the claims that came, changed or went. */
export async function indexObjects(
  tx: Sql,
  cluster: string,
  subjects: readonly string[],
): Promise<Omit<Claim, 'name'>[]> {
  const objects = new Map<string, ObjectRow>();
  const claims: (Claim & Filed)[] = [];
  for (const [subject, records] of await observationsOf(tx, subjects)) {
    const versions = records.filter((each): each is Recorded<GroupVersion> => each.observation.type === 'group');
    for (const incarnation of incarnationsOf(versions)) {
      const latest = (incarnation.at(-1) ?? incarnation[0]).observation;
      const resource = resourceOf(latest);
      const open = !latest.removed || !!objects.get(subject + resource)?.open;
      objects.set(subject + resource, { subject, resource, cluster, open });
    }
    for (const claim of claimsIn(versions)) claims.push({ ...claim, subject, cluster });
  }
  await OBJECTS.replace(tx, subjects, objects.values());
  return CLAIMS.replaceAndReport(tx, subjects, claims);
}

/** Notes the deadlines, owners and courses of the jobs under these names, and gives those for which any changed. */
export async function indexJobs(tx: Sql, cluster: string, subjects: readonly string[]): Promise<JobFacts[]> {
  const stored = [...(await observationsOf(tx, subjects))];
  const jobs = stored.flatMap(([subject, records]) => jobsIn(records).map((job) => ({ ...job, subject, cluster })));
  return JOBS.replaceAndReport(tx, subjects, jobs);
}

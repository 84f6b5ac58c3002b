import { groupBy } from '../domain/collections.js';
import { lastTimeOf } from '../domain/endings.js';
import { QUEUE_KINDS } from '../domain/group/queues.js';
import type { Recorded } from '../domain/observation.js';
import { type Subject, subjectKey, subjectOf } from '../domain/subject.js';
import { type Instant, later } from '../domain/time.js';
import { isNodeClaim, podsOnClaims } from '../projections/async/launches.js';
import { FORGETTING_KEY } from '../eventstore/forgotten.js';
import { observationsOf } from '../eventstore/observations.js';
import type { Sql } from '../db/sql.js';
import { endingsOf } from '../projections/endings.js';
import { groupsOnObjects, groupsOfJobs, groupsOfQueues } from './groups.js';
import { holdsOf } from './holds.js';
import { heldObjects, supersededOf } from './objects.js';
import type { PruneRun, Removal } from './run.js';

const SUBJECTS_PER_PAGE = 2000;

/** Pages through all subjects by their index, and says which are no Pod and may be old enough to go. */
const SUBJECTS = `
  SELECT subject, NOT EXISTS (SELECT FROM pods p WHERE p.subject = s.subject) AND subject <> ALL($3::uuid[]) AND EXISTS (
    SELECT FROM observations o WHERE o.subject = s.subject AND body IS NOT NULL AND (seen_at < $2 OR seen_via = 'file')
  ) AS old
  FROM (
    SELECT DISTINCT subject FROM observations WHERE body IS NOT NULL AND subject > $1 ORDER BY subject LIMIT ${SUBJECTS_PER_PAGE}
  ) s ORDER BY subject`;

/** Who may see these depends on when their namespace was made. */
const TENANTS = `
  SELECT n.name, t.key FROM unnest($2::text[]) AS n (name) CROSS JOIN LATERAL (
    (SELECT DISTINCT subject AS key FROM entries WHERE cluster = $1 AND namespace = n.name COLLATE "C" AND kind IN ('Created', 'CreateRefused') LIMIT $3)
    UNION ALL (SELECT id FROM groups WHERE cluster = $1 AND namespace = n.name COLLATE "C" LIMIT $3)) t`;

const OWN_RECORDS = ['mark', 'manifest', 'gates', 'setting', 'prune'];

interface Orphan {
  key: string;
  subject: Subject;
  records: Recorded[];
}

/** The keys of those that a Pod or a group that stays still rests on. */
async function inUse(tx: Sql, run: PruneRun, cluster: string, orphans: readonly Orphan[]): Promise<Set<string>> {
  const used = new Set<string>();
  const nodes = orphans.filter(({ subject }) => subject.kind === 'node').map(({ subject }) => subject.name);
  const visits = await tx.query<{ name: string; pod: string }>(
    'SELECT DISTINCT node AS name, subject AS pod FROM entries WHERE cluster = $1 AND node = ANY($2)',
    [cluster, nodes],
  );
  for (const { name, pod } of visits) {
    if (run.remains(pod)) used.add(subjectKey({ cluster, kind: 'node', namespace: '', name }));
  }
  const namespaces = orphans.filter(({ subject }) => subject.kind === 'namespace').map(({ subject }) => subject.name);
  // Outside a dry run, one is enough to tell.
  const tenants = await tx.query<{ name: string; key: string }>(TENANTS, [
    cluster,
    namespaces,
    run.options.dryRun ? null : 1,
  ]);
  for (const { name, key } of tenants) {
    if (run.remains(key)) used.add(subjectKey({ cluster, kind: 'namespace', namespace: '', name }));
  }
  const claims = orphans.map(({ subject }) => subject).filter(isNodeClaim);
  for (const { claim, pod } of await podsOnClaims(tx, claims)) if (run.remains(pod)) used.add(claim);
  const keys = orphans.map(({ key }) => key);
  for (const found of [await groupsOnObjects(tx, keys), await groupsOfJobs(tx, keys)]) {
    for (const [key, groups] of found) if (groups.some(({ id }) => run.remains(id))) used.add(key);
  }
  return used;
}

/** Observations without a uid go with the Pod that they belong to. These are the old ones that belong to none. */
async function unattributed(tx: Sql, run: PruneRun, cluster: string, names: readonly Orphan[]): Promise<Recorded[]> {
  const rows = await tx.query<{ id: string }>(
    `SELECT jsonb_array_elements_text(context -> 'adopted') AS id FROM pods WHERE cluster = $1 AND name = ANY($2)`,
    [cluster, names.map(({ subject }) => subject.name)],
  );
  const attributed = new Set(rows.map(({ id }) => id));
  return names
    .flatMap(({ records }) => records)
    .filter((record) => !attributed.has(record.id) && lastTimeOf(record) < run.before);
}

const hasPlainHistory = (subject: Subject): boolean =>
  !['pod', 'podName', 'node', 'group'].includes(subject.kind) && !isNodeClaim(subject);

async function choose(tx: Sql, run: PruneRun, cluster: string, all: Orphan[], cited: Set<string>): Promise<Removal[]> {
  const isHeld = await holdsOf(tx, cluster);
  const held = await heldObjects(tx, cluster);
  const endings = await endingsOf(tx, cluster, new Map(all.map(({ key, records }) => [key, records])));
  const free = all.filter(
    ({ key, subject: { kind, namespace, name } }) =>
      kind !== 'cluster' && !held.has(key) && !isHeld('namespace', kind === 'namespace' ? name : namespace),
  );
  const endOf = ({ key }: Orphan): Instant => endings.get(key)?.at ?? run.before;
  const ended = free.filter((orphan) => orphan.subject.kind !== 'podName' && endOf(orphan) < run.before);
  const plain = free.filter(({ subject }) => hasPlainHistory(subject));
  const used = await inUse(tx, run, cluster, [...new Set([...ended, ...plain])]);
  // A queue that still exists is trimmed all the same, or a busy one would grow for ever.
  const queues = ended.filter(({ subject }) => QUEUE_KINDS.includes(subject.kind)).map(({ key }) => key);
  for (const [key, groups] of await groupsOfQueues(tx, queues))
    if (groups.some(({ id }) => run.remains(id))) used.add(key);
  const going = new Set(ended.filter(({ key }) => !used.has(key)));
  const names = free.filter(({ subject }) => subject.kind === 'podName');
  const withoutUid = await unattributed(tx, run, cluster, names);

  for (const staying of all.filter((orphan) => !going.has(orphan))) {
    for (const id of endings.get(staying.key)?.listSnapshots ?? []) cited.add(id);
  }
  const gone = [...going];
  const whole: Removal = {
    cluster,
    keys: gone.map(({ key }) => key),
    ids: withoutUid.map(({ id }) => id),
    subjects: [...gone.map(({ subject }) => subject), ...withoutUid.map(({ observation }) => subjectOf(observation))],
    nodes: gone.filter(({ subject }) => subject.kind === 'node').length,
    endedAt: gone.map(endOf).reduce(later, '') || undefined,
  };
  const trimmed = plain.filter((orphan) => !going.has(orphan) && !used.has(orphan.key));
  return [whole, ...(await supersededOf(tx, cluster, trimmed, run.before))];
}

/**
 * Removes the ended objects and the records without a uid that nothing rests on any more, and the superseded states of
 * the plain objects that stay. Gives the ids of the list snapshots that show when something that stays had vanished.
 */
export async function pruneOrphans(run: PruneRun, clusters: readonly string[]): Promise<Set<string>> {
  const cited = new Set<string>();
  const everyCluster = await run.db.query<{ name: string }>('SELECT name FROM clusters');
  const own = everyCluster.flatMap(({ name: cluster }) =>
    OWN_RECORDS.map((name) => subjectKey({ cluster, kind: 'cluster', namespace: '', name })),
  );
  for (let after: string | undefined = '0'.repeat(32); after && !run.stopped;) {
    const page: { subject: string; old: boolean }[] = await run.db.query(SUBJECTS, [
      after,
      run.before,
      [...own, FORGETTING_KEY],
    ]);
    after = page.at(-1)?.subject;
    const keys = page.filter(({ subject, old }) => old && run.remains(subject)).map(({ subject }) => subject);
    if (keys.length === 0) continue;
    await run.step(async (tx) => {
      const orphans = [...(await observationsOf(tx, keys))].flatMap(([key, records]): Orphan[] =>
        records[0] ? [{ key, records, subject: subjectOf(records[0].observation) }] : [],
      );
      const removals: Removal[] = [];
      for (const [cluster, some] of groupBy(orphans, ({ subject }) => subject.cluster)) {
        if (clusters.includes(cluster)) removals.push(...(await choose(tx, run, cluster, some, cited)));
      }
      return removals;
    });
  }
  return cited;
}

// The other Pods that have a part in a wait.
import { groupBy } from '../../domain/collections.js';
import { isDeletion, type Loss } from '../../domain/explanation/turns-pods.js';
import { isJustBefore, type Neighbour } from '../../domain/explanation/turns.js';
import type { PodSummary } from '../../domain/pod/model.js';
import { endingOf } from '../../domain/story/pod-ending.js';
import { podKey } from '../../domain/subject.js';
import { addSeconds } from '../../domain/time.js';
import { REPLACED_WITHIN_SECONDS, replacementsOf } from '../../domain/workload/replacements.js';
import { Entries, Pods } from '../../db/entities.js';
import type { Select } from '../../db/select.js';
import { isOneOf } from '../../db/sql.js';
import { entryOf, type EntryRow, podOf, type PodRow } from '../../projections/rows.js';
import { podOwnership, visible } from '../access.js';
import type { QueryContext } from '../query.js';

const MAX_NEIGHBOURS = 500;
/** How far a chain of preemptions is followed. */
const MAX_LOSSES = 4;

const ENDING_KINDS = ['Bound', 'Preempted', 'Evicted', 'Rejected', 'Finished', 'Terminating', 'Deleted'];
const ENDINGS = `
  SELECT subject, ${Entries.select()} FROM entries
  WHERE subject = ANY($1::uuid[]) AND ${isOneOf('kind', ENDING_KINDS)} ORDER BY subject, ordinal`;

type Found = PodSummary & Neighbour;

/** The Pods `p` that `narrow` leaves, the latest by `order` first. Those that the caller may not see are marked. */
export async function neighboursWhere(
  { sql, access }: QueryContext,
  cluster: string,
  order: string,
  narrow: (qb: Select<PodRow>) => unknown,
): Promise<Found[]> {
  const qb = sql.select(Pods, 'p').equals('p.cluster', cluster);
  narrow(qb);
  const rows = await qb
    .addSelect(`(${visible(qb, access, podOwnership('p'))})`, 'seen')
    .rows<PodRow & { seen: boolean }>(`${qb.getQuery()} ORDER BY ${order} DESC, p.subject LIMIT ${MAX_NEIGHBOURS}`);
  const subjects = rows.map(({ subject }) => subject);
  const entries = rows.length > 0 ? await sql.query<EntryRow & { subject: string }>(ENDINGS, [subjects]) : [];
  const bySubject = groupBy(entries, ({ subject }) => subject);
  return rows.map((row) => ({
    ...podOf(row),
    end: endingOf(bySubject.get(row.subject)?.map(entryOf) ?? []),
    hidden: !row.seen,
  }));
}

/** In seconds. A ReplicaSet makes up for a Pod as soon as it is deleted. */
const AT_ONCE = 5;

/** Most deletions are made up for by no Pod, so it takes more to pair one than to pair an eviction. */
function wasDeletedFor(pod: PodSummary, { uid, name, node, end }: Found): boolean {
  if (uid === pod.uid || node === null || !isDeletion(end)) return false;
  if (pod.owner?.kind === 'StatefulSet') return name === pod.name;
  return pod.owner?.kind === 'ReplicaSet' && isJustBefore(end!.at, pod.createdAt, AT_ONCE);
}

/** The Pod of its controller's that it was made in place of. */
async function predecessorOf(context: QueryContext, pod: PodSummary): Promise<Found | undefined> {
  const { cluster, owner, createdAt } = pod;
  if (!owner?.uid) return undefined;
  const siblings = await neighboursWhere(context, cluster, 'p.created_at', (qb) =>
    qb
      .equals('p.owner_uid', owner.uid)
      .within('p.created_at', { until: addSeconds(createdAt, 1) })
      .when(
        addSeconds(createdAt, -REPLACED_WITHIN_SECONDS),
        (time) => `coalesce(p.ended_at, 'infinity') >= ${time}`,
        'timestamptz',
      ),
  );
  const pods = siblings.filter(({ hidden }) => !hidden).map((sibling) => ({ ...sibling, readyAt: null }));
  const losses = pods.flatMap((sibling) => {
    const { kind, at } = sibling.end ?? {};
    return at && (kind === 'Preempted' || kind === 'Evicted') ? { pod: sibling, at, how: kind } : [];
  });
  const lost = replacementsOf(losses, pods).find(({ replacement }) => replacement?.uid === pod.uid);
  return lost ? siblings.find(({ uid }) => uid === lost.uid) : pods.find((other) => wasDeletedFor(pod, other));
}

/** The Pod that it replaced; then the one that that Pod's preemptor replaced, and so on, as far as the caller may see. */
export async function lossesBehind(context: QueryContext, pod: PodSummary, most = MAX_LOSSES): Promise<Loss[]> {
  const lost = most > 0 ? await predecessorOf(context, pod) : undefined;
  const uid = lost?.end?.preemptorUid;
  if (!uid) return lost ? [{ lost, preemptor: undefined }] : [];
  const [preemptor] = await neighboursWhere(context, pod.cluster, 'p.created_at', (qb) =>
    qb.among('p.subject', [podKey(pod.cluster, uid)]),
  );
  return [
    { lost, preemptor },
    ...(preemptor && !preemptor.hidden ? await lossesBehind(context, preemptor, most - 1) : []),
  ];
}

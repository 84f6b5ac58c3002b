import type { Access, PageQuery, PodRecord, PodRef, PodTimeline } from '../domain/responses.js';
import type { Coverage } from '../domain/coverage/model.js';
import type { Entry } from '../domain/entry.js';
import { podKey } from '../domain/subject.js';
import { addSeconds, earlier, type Instant } from '../domain/time.js';
import { Entries } from '../db/entities.js';
import { entryOf, type EntryRow, type PodRow } from '../projections/rows.js';
import { type Sql, storedInstant } from '../db/sql.js';
import { POD_RESOURCES, scopeOf, type Scope } from './coverage.js';
import * as param from './parameters.js';
import { podAnswer, podByUid, podsAmong, podsOf, theOnlyPod } from './pods.js';
import { defineQuery } from './query.js';
import { type Order, paged, pageOf } from './paging.js';

/** A Pod that existed when a watch began was in its list. */
const WATCHED_FROM_BIRTH = `
  SELECT e.subject FROM entries e
  JOIN observations o ON o.id = substring(e.observations FOR 32)
  WHERE e.subject = ANY($1::uuid[]) AND e.kind = 'Created' AND o.seen_via = 'watch'
    AND NOT EXISTS (
      SELECT FROM observations l
      WHERE l.subject = e.subject AND l.body IS NOT NULL AND l.seen_via = 'list' AND l.position < o.position)`;

/** Over each Pod's life, in the same order. */
export async function coverageOfLives(sql: Sql, scope: Scope, pods: readonly PodRow[]): Promise<Coverage[]> {
  const cases = pods.map((pod) => {
    const { cluster, namespace, createdAt: created, deletedAt: deleted } = pod;
    const from = (since: Instant): Coverage =>
      scope.coverage({
        cluster,
        namespace,
        since: earlier(since, deleted ?? since),
        until: deleted ?? undefined,
        resources: POD_RESOURCES,
        kept: true,
      });
    const whole = from(created);
    // Its creation is rounded down to a second, so a gap that ended within that second may have ended before it.
    const lenient = whole.complete ? whole : from(addSeconds(`${created.slice(0, 19)}Z`, 0.999999));
    return { subject: pod.subject, whole, lenient };
  });
  const unsure = cases
    .filter(({ whole, lenient }) => lenient.gaps.length < whole.gaps.length)
    .map(({ subject }) => subject);
  const watched = unsure.length ? await sql.query<{ subject: string }>(WATCHED_FROM_BIRTH, [unsure]) : [];
  const excused = new Set(watched.map(({ subject }) => subject));
  return cases.map(({ subject, whole, lenient }) => (excused.has(subject) ? lenient : whole));
}

const orderOf = (uid: string): Order => ({ list: `timeline ${uid}`, keys: { 'e.ordinal': 'bigint' } });

/** An entry's row as JSON holds it. Its id has dashes, and its time no trailing zeros. */
type JsonEntry = Omit<EntryRow, 'observations'> & { observations: string };

type TimelineRow = PodRow & { groupIds: string[] | null; entries: JsonEntry[] | null };

const GROUP_IDS = `(SELECT json_agg(replace(group_id::text, '-', '') ORDER BY group_id) FROM group_members WHERE pod = p.subject)`;

/** One statement for the Pods, their groups and their entries: a round trip costs more than any of the three. */
function timelineRows(sql: Sql, access: Access, refs: readonly PodRef[], page: PageQuery): Promise<TimelineRow[]> {
  const pods = podsAmong(sql, access, refs);
  const entries = paged(pods.part(Entries, 'e').andWhere('e.subject = p.subject'), orderOf(refs[0]?.uid ?? ''), page);
  return pods
    .addSelect(GROUP_IDS, 'groupIds')
    .addSelect(`(SELECT json_agg(page ORDER BY key_0) FROM (${entries.getQuery()}) page)`, 'entries')
    .rows<TimelineRow>();
}

function entryOfJson(row: JsonEntry): Entry {
  const observations = Buffer.from(row.observations.slice(2), 'hex');
  return entryOf({ ...row, id: row.id.replaceAll('-', ''), at: storedInstant(row.at), observations });
}

async function timelinesOf(
  sql: Sql,
  scope: Scope,
  rows: readonly TimelineRow[],
  page: PageQuery,
): Promise<PodTimeline[]> {
  const coverages = await coverageOfLives(sql, scope, rows);
  return rows.map((row, index) => {
    const { items, nextCursor } = pageOf(row.entries ?? [], orderOf(row.uid), page);
    const pod = podAnswer(scope, row, row.groupIds ?? []);
    return { pod, entries: items.map(entryOfJson), coverage: coverages[index]!, nextCursor };
  });
}

export async function timelinesByRef(
  sql: Sql,
  access: Access,
  refs: readonly PodRef[],
  limit: number,
): Promise<(PodTimeline | null)[]> {
  const scope = await scopeOf(sql, access);
  const timelines = await timelinesOf(sql, scope, await timelineRows(sql, access, refs, { limit }), { limit });
  const byKey = new Map(timelines.map((timeline) => [podKey(timeline.pod.cluster, timeline.pod.uid), timeline]));
  return refs.map(({ cluster, uid }) => byKey.get(podKey(cluster, uid)) ?? null);
}

export const podQuery = defineQuery({
  name: 'pod',
  path: '/pods/{uid}',
  summary: 'One Pod, with how its wait ended',
  parameters: { uid: param.podUid },
  async handler({ sql, access }, query): Promise<PodRecord> {
    const scope = await scopeOf(sql, access, { cluster: query.cluster, ofPod: query.uid });
    const rows = [await podByUid(sql, access, scope, query.uid)];
    const [[pod], [coverage]] = [await podsOf(sql, scope, rows), await coverageOfLives(sql, scope, rows)];
    return { ...pod!, coverage: coverage! };
  },
});

export const podTimelineQuery = defineQuery({
  name: 'podTimeline',
  path: '/pods/{uid}/timeline',
  summary: 'What happened to one Pod',
  rows: 'entries',
  parameters: { uid: param.podUid, ...param.page },
  async handler({ sql, access }, query): Promise<PodTimeline> {
    const scope = await scopeOf(sql, access, { cluster: query.cluster, ofPod: query.uid });
    const row = await theOnlyPod(scope, query.uid, (refs) => timelineRows(sql, access, refs, query));
    const [timeline] = await timelinesOf(sql, scope, [row], query);
    return timeline!;
  },
});

import type { Pod } from '../../domain/responses.js';
import type { Group, GroupGeneration } from '../../domain/group/responses.js';
import { type GroupEntry, isWaiting } from '../../domain/group/model.js';
import type { GroupStory } from '../../domain/gang/responses.js';
import { MAX_FINDINGS_SHOWN } from '../../domain/story/caveats.js';
import { endingLines } from '../../domain/story/generations.js';
import { type GroupFacts, groupStory, type Standing } from '../../domain/story/group.js';
import { waitOfGroup } from '../../domain/story/held-back.js';
import { sentencesOf } from '../../domain/story/sentences.js';
import { PROMPT } from '../../domain/wait/model.js';
import { Pods } from '../../db/entities.js';
import { identityOf } from '../causes.js';
import { scopeOf } from '../coverage.js';
import { explainPod } from '../explanation/pod.js';
import { findingsQuery } from '../findings.js';
import { explainGroup } from '../gang/explanation.js';
import { groupTimelineQuery } from '../groups/timeline.js';
import { SEEN_POD_COLUMNS } from '../../projections/last-seen.js';
import * as param from '../parameters.js';
import { podsOf, podsWithin } from '../pods.js';
import { defineQuery, type QueryContext } from '../query.js';
import { type PodRow } from '../../projections/rows.js';
import { nameLookupOf, victimsOf } from './name-lookup.js';
import { foldsWhere } from './folds.js';

const MAX_OWN_ENTRIES = 1000;

const LATEST_OWN = `
  SELECT entry FROM group_entries WHERE group_id = $1::uuid AND pod IS NULL ORDER BY at DESC, place DESC LIMIT ${MAX_OWN_ENTRIES}`;

const MAX_LATEST_MEMBERS = 200;

/** A large gang is bound in one go, so of its last moments those that had a blocker come first. */
const LATEST_MEMBERS = `
  SELECT ${SEEN_POD_COLUMNS} FROM pods p
  WHERE p.subject IN (SELECT pod FROM group_entries WHERE group_id = $1::uuid AND kind = 'Created' AND generation <= $2)
    AND p.created_at <= $4::timestamptz AND coalesce(p.wait_ended_at, 'infinity') >= $3::timestamptz
    AND (NOT $5::boolean OR p.bound_at <= $4::timestamptz)
  ORDER BY least(p.bound_at, $4::timestamptz - interval '${PROMPT} seconds') DESC, (p.reasons - 'Gang' ->> 0) IS NULL,
    p.created_at DESC, p.name LIMIT ${MAX_LATEST_MEMBERS}`;

/** Those that waited to the end of a wait that is over. Members beyond `minCount` that came later held nothing back. */
async function latestMembers({ sql, access }: QueryContext, group: Group): Promise<Pod[]> {
  if (isWaiting(group.state)) return [];
  const window = waitOfGroup(group);
  const params = [group.id, group.generation, window.since, window.until, group.boundAt !== null];
  const rows = await sql.query<PodRow>(LATEST_MEMBERS, params);
  return podsWithin(sql, await scopeOf(sql, access, { cluster: group.cluster }), rows, window);
}

const STANDING = `
  SELECT DISTINCT blocker ->> 'category' AS category, blocker ->> 'resource' AS resource, ${identityOf('cause')} AS cause
  FROM (
    SELECT summary -> 'lastBlocker' AS blocker, summary -> 'causes' -> -1 AS cause FROM pods
    WHERE subject IN (SELECT pod FROM group_entries WHERE group_id = $1::uuid AND kind = 'Created') AND outcome = 'Pending') member
  WHERE blocker IS NOT NULL`;

const EXTRA = `
  SELECT ${SEEN_POD_COLUMNS}, count(*) OVER () AS count FROM pods p
  WHERE p.subject IN (SELECT pod FROM group_entries WHERE group_id = $1::uuid AND kind = 'Created') AND p.outcome = 'Pending'
  ORDER BY p.created_at, p.name LIMIT 1`;

/** An elastic gang runs with `minCount` members while others still wait. */
async function extraMembers(context: QueryContext, { id, cluster, state }: Group): Promise<GroupFacts['extra']> {
  const { sql, access } = context;
  const rows = state === 'Bound' || state === 'Running' ? await sql.query<PodRow & { count: number }>(EXTRA, [id]) : [];
  if (!rows[0]) return undefined;
  const [pod] = await podsOf(sql, await scopeOf(sql, access, { cluster }), rows);
  return { count: rows[0].count, pod: pod!, cause: (await explainPod(context, pod!, { limit: 1 })).cause };
}

const MAX_EARLIER_EXPLAINED = 3;

/** By generation, why the last few before the current one waited. */
async function earlierCauses(
  context: QueryContext,
  group: Group,
  all: readonly GroupGeneration[],
): Promise<Map<number, string>> {
  const waited = all.filter((each) => each.generation < group.generation && each.queueLatencySeconds >= PROMPT);
  const causes = new Map<number, string>();
  for (const { generation } of waited.slice(-MAX_EARLIER_EXPLAINED)) {
    const { cause, routine } = await explainGroup(context, group, { generation });
    if (cause && !routine) causes.set(generation, cause.message);
  }
  return causes;
}

export const groupStoryQuery = defineQuery({
  name: 'groupStory',
  path: '/groups/{id}/story',
  summary: "A group's timeline, with its story in words",
  parameters: { id: param.groupId, ...param.page, only: param.only },
  async handler(context, query): Promise<GroupStory> {
    const { sql, access } = context;
    const timeline = await groupTimelineQuery.handler(context, query);
    const { group, generations, coverage } = timeline;
    const { id, cluster } = group;
    const members = sql.select(Pods, 'p');
    const key = members.bind(id, 'uuid');
    members.andWhere(`p.subject IN (SELECT pod FROM group_entries WHERE group_id = ${key} AND kind = 'Created')`);
    const generation = `(SELECT generation FROM group_entries ge WHERE ge.group_id = ${key} AND ge.id = e.id)`;
    const uids = `SELECT unnest(object_uids) FROM groups WHERE id = ${key} UNION ALL
    SELECT m.uid FROM groups g JOIN group_members m ON m.subject = g.subject AND m.group_id = g.id WHERE g.id = ${key}`;
    const [latest, own, { folds }, victims, { items: findings }] = await Promise.all([
      latestMembers(context, group),
      sql.query<{ entry: GroupEntry }>(LATEST_OWN, [id]),
      foldsWhere(members, generation),
      victimsOf(members, cluster, uids),
      findingsQuery.handler(context, { cluster, groupId: id, limit: MAX_FINDINGS_SHOWN + 1 }),
    ]);
    const entries = own.map(({ entry }) => entry).reverse();
    const preemptors = generations.flatMap(({ ending }) => ending?.preemptedBy?.uid ?? []);
    const mentions = [...preemptors, ...entries, ...timeline.entries, ...folds.map(({ entry }) => entry), ...victims];
    const nameLookup = await nameLookupOf(sql, access, [cluster], mentions);
    const standing = isWaiting(group.state) ? await sql.query<Standing>(STANDING, [id]) : [];
    const explanation = await explainGroup(context, group);
    const story = groupStory({
      group,
      explanation,
      generations,
      earlierCauses: await earlierCauses(context, group, generations),
      entries,
      members: folds,
      latest,
      standing,
      extra: await extraMembers(context, group),
      victims,
      nameLookup,
      findings,
      coverage,
    });
    return {
      ...timeline,
      story,
      explanation,
      endings: endingLines(generations, nameLookup),
      sentences: sentencesOf(timeline.entries, nameLookup),
    };
  },
});

import type { Pod } from '../../domain/responses.js';
import type { Entry } from '../../domain/entry.js';
import type { Group } from '../../domain/group/responses.js';
import { compareVersions } from '../../domain/order.js';
import type { PodStory } from '../../domain/explanation/responses.js';
import type { Needs } from '../../domain/story/blockers.js';
import type { PodFacts } from '../../domain/story/pod-facts.js';
import { podStory } from '../../domain/story/pod.js';
import { sentencesOf } from '../../domain/story/sentences.js';
import { mainFailure } from '../../domain/story/waits.js';
import { podKey } from '../../domain/subject.js';
import { Entries, Pods } from '../../db/entities.js';
import { observationsById } from '../../eventstore/observations.js';
import { entryOf, type EntryRow } from '../../projections/rows.js';
import type { Sql } from '../../db/sql.js';
import { scopeOf } from '../coverage.js';
import { explainPod } from '../explanation/pod.js';
import { findingsByRef } from '../findings.js';
import { groupsById } from '../groups/rows.js';
import { overstaysIn } from '../outages/overstays.js';
import * as param from '../parameters.js';
import { podsQuery } from '../pods.js';
import { defineQuery, type QueryContext } from '../query.js';
import { podTimelineQuery } from '../timelines.js';
import { strandingsOf } from '../workloads/pods.js';
import { nameLookupOf, MAX_PREEMPTIONS, victimsOf } from './name-lookup.js';

const ENTRIES_AT_EACH_END = 300;
const MAX_SAME_NAME = 5;
const NODES_EXPLAINED = 10;

const BOTH_ENDS = `
  SELECT ordinal, ${Entries.select()} FROM entries WHERE subject = $1::uuid
    AND (ordinal < ${ENTRIES_AT_EACH_END} OR kind = 'Bound'
      OR ordinal = (SELECT max(ordinal) FROM entries WHERE subject = $1::uuid AND detail -> 'blocker' = $2::jsonb)
      OR ordinal > (SELECT max(ordinal) FROM entries WHERE subject = $1::uuid) - ${ENTRIES_AT_EACH_END})
  ORDER BY ordinal`;

const DISPLACED = `
  SELECT DISTINCT p.uid FROM entries e JOIN pods p ON p.subject = e.subject
  WHERE e.kind = 'NominationCleared' AND e.detail ->> 'displacedByUid' = $1 AND e.cluster = $2
  ORDER BY p.uid LIMIT ${MAX_PREEMPTIONS}`;

/** A gated Pod's selector can still change, so the newest of these versions speaks. */
async function needsOf(sql: Sql, entries: readonly Entry[]): Promise<Needs> {
  if (!entries.some(({ kind }) => kind === 'FilterFailed')) return {};
  const telling = ['Created', 'Ungated', 'FilterFailed'].map((kind) =>
    entries.findLast((entry) => entry.kind === kind),
  );
  const ids = telling.flatMap((entry) => entry?.observations ?? []);
  const records = await observationsById(sql, ids);
  const versions = records.flatMap(({ observation }) => (observation.type === 'pod' ? observation : []));
  return versions.sort((a, b) => compareVersions(a.rv, b.rv)).at(-1) ?? {};
}

/** For a Pod that the caller may see. */
export async function historyOf(
  sql: Sql,
  pod: Pod,
): Promise<Pick<PodFacts, 'pod' | 'entries' | 'skippedEntries' | 'needs'>> {
  const rows = await sql.query<EntryRow & { ordinal: number }>(BOTH_ENDS, [
    podKey(pod.cluster, pod.uid),
    JSON.stringify(pod.blocker),
  ]);
  const entries = rows.map(entryOf);
  const skippedEntries = (rows.at(-1)?.ordinal ?? -1) + 1 - rows.length;
  return { pod, entries, skippedEntries, needs: await needsOf(sql, entries) };
}

export async function groupsOf({ sql, access }: QueryContext, ids: readonly string[]): Promise<Group[]> {
  return ids.length === 0 ? [] : (await groupsById(sql, access, ids)).filter((group) => group !== null);
}

/** What befell it on its node. */
async function stayOf(
  context: QueryContext,
  { cluster, uid, node }: Pod,
): Promise<Pick<PodFacts, 'overstay' | 'strandings'>> {
  if (node === null) return {};
  const { sql, access } = context;
  const subject = podKey(cluster, uid);
  const [overstay] = await overstaysIn(context, await scopeOf(sql, access, { cluster }), { cluster, node, subject });
  return { overstay, strandings: await strandingsOf(sql.select(Pods, 'p').among('p.subject', [subject])) };
}

export const podStoryQuery = defineQuery({
  name: 'podStory',
  path: '/pods/{uid}/story',
  summary: "A Pod's timeline, with its story in words",
  parameters: {
    uid: param.podUid,
    explain: param.flag("`false` leaves out the explanation, and so spares the replay of the scheduler's filters."),
    ...param.page,
  },
  async handler(context, query): Promise<PodStory> {
    const { sql, access } = context;
    const timeline = await podTimelineQuery.handler(context, query);
    const { pod, coverage } = timeline;
    const { cluster, uid, namespace, name } = pod;
    const qb = sql.select(Pods, 'p');
    const [history, victims, losers, groups, [findings = []], named, explanation] = await Promise.all([
      historyOf(sql, pod),
      victimsOf(qb, cluster, qb.bind(uid)),
      sql.query<{ uid: string }>(DISPLACED, [uid, cluster]),
      groupsOf(context, pod.groupIds),
      findingsByRef(sql, access, [pod]),
      podsQuery.handler(context, { cluster, namespace, name, limit: MAX_SAME_NAME + 1 }),
      query.explain === false ? undefined : explainPod(context, pod, { limit: NODES_EXPLAINED }),
    ]);
    const displaced = losers.map((loser) => loser.uid);
    const mentions = [...history.entries, ...timeline.entries, ...victims, ...displaced];
    const nameLookup = await nameLookupOf(sql, access, [cluster], mentions);
    const sameName = { items: named.items.filter((other) => other.uid !== uid), more: named.nextCursor !== null };
    const before = sameName.items.find((other) => other.createdAt < pod.createdAt);
    const story = podStory({
      ...history,
      ...(await stayOf(context, pod)),
      explanation,
      victims,
      displaced,
      nameLookup,
      groups,
      findings,
      sameName,
      predecessor: before && { pod: before, ...(await stayOf(context, before)) },
      coverage,
    });
    const failure = mainFailure(pod, history.entries) ?? null;
    return {
      ...timeline,
      story,
      explanation: explanation ?? null,
      failure,
      sentences: sentencesOf(timeline.entries, nameLookup),
    };
  },
});

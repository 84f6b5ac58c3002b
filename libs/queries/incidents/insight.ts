import type { Explanation, Trigger } from '../../domain/explanation/responses.js';
import type { GroupExplanation } from '../../domain/gang/responses.js';
import type { Group } from '../../domain/group/responses.js';
import { type Case, MAX_SENTENCES, stallOf } from '../../domain/incident/cases.js';
import { isToldByGroup, waitsToExplain } from '../../domain/incident/groups.js';
import type { Insight } from '../../domain/incident/insight.js';
import { ofType, type Trouble } from '../../domain/incident/trouble.js';
import type { PodEvent } from '../../domain/outage/model.js';
import type { Pod, Window } from '../../domain/responses.js';
import type { NameLookup } from '../../domain/story/name-lookup.js';
import { podKey } from '../../domain/subject.js';
import { addSeconds, type Instant } from '../../domain/time.js';
import { explainedAt } from '../../domain/wait/main-cause.js';
import { ownerName } from '../../domain/workload/names.js';
import { explainPod } from '../explanation/pod.js';
import { explainGroup } from '../gang/explanation.js';
import { groupsById } from '../groups/rows.js';
import { ownedBy, visiblePods } from '../pod-filters.js';
import { podsByRef } from '../pods.js';
import type { QueryContext } from '../query.js';
import { nameLookupOf } from '../story/name-lookup.js';
import { historyOfWorkload, quotaChangesOf } from '../workloads/history.js';
import { podEventsWhere } from './facts.js';

/** The Pods that a Job's deadline stops have their grace period before they end. */
const STOPPED_WITHIN_SECONDS = 60;

const FAILED = `e.kind = 'Finished' AND e.detail ->> 'phase' = 'Failed'`;

/** Of the cause that stood longest within the window. */
async function explanationOf(
  context: QueryContext,
  pod: Pod | undefined,
  window: Window,
  now: Instant,
): Promise<Explanation | undefined> {
  const at = pod && explainedAt(pod, window, now);
  // What its group's queue held has no cause of its own.
  if (!at && pod && pod.groupIds.length > 0 && pod.failedAttempts > 0) {
    const explanation = await explainPod(context, pod, { limit: 1 });
    return explanation.queued ? explanation : undefined;
  }
  // The scheduler writes no failure for a Pod that it has placed, and that waits for its volume.
  if (!at)
    return pod?.outcome === 'Pending' && pod.failedAttempts === 0 && pod.causes.length === 0
      ? explainPod(context, pod, { limit: 1 })
      : undefined;
  return explainPod(context, pod, { at: at === explainedAt(pod, {}, now) ? undefined : at, limit: 1 });
}

async function quotaChangesIn(context: QueryContext, root: Trouble): Promise<Trigger[]> {
  if (root.type !== 'holdup' || root.cause.quotas.length === 0) return [];
  const names = root.cause.quotas.map(({ quota }) => quota);
  return quotaChangesOf(context, root.course.workload, names, { since: root.from, until: root.to ?? undefined });
}

/** The member that failed a gang, since the others are only stopped after it. Else a failed Job's last Pod. */
async function lastFailureIn(
  { sql, access }: QueryContext,
  { root, troubles, cluster }: Case,
): Promise<PodEvent | undefined> {
  const member = ofType(troubles, 'stop').findLast(({ ending }) => ending.reason === 'MemberFailed')?.generation
    .failedMember;
  if (member) {
    const qb = visiblePods(sql, access).among('p.subject', [podKey(cluster, member.uid)]);
    return (await podEventsWhere(qb.andWhere(FAILED), 'e.at DESC', 1))[0];
  }
  if (root.type !== 'failure' || root.ending.reason === 'ProgressDeadlineExceeded') return undefined;
  const { course, ending } = root;
  const qb = visiblePods(sql, access, course.workload)
    .andWhere(FAILED)
    .within('p.created_at', { until: ending.at })
    .within('e.at', { until: addSeconds(ending.at, STOPPED_WITHIN_SECONDS) });
  ownedBy(qb, ending.job ? `Job/${ending.job}` : ownerName(course.workload));
  return (await podEventsWhere(qb, 'e.at DESC', 1))[0];
}

async function preemptorsAmong(
  { sql, access }: QueryContext,
  cluster: string,
  uids: readonly string[],
  nameLookup: NameLookup,
): Promise<Insight['preemptors']> {
  const found = new Map<string, Group | Pod>();
  for (const uid of [...new Set(uids)].slice(0, MAX_SENTENCES)) {
    const known = nameLookup.get(uid);
    if (!known) continue;
    const [preemptor] = await (known.type === 'group'
      ? groupsById(sql, access, [known.id])
      : podsByRef(sql, access, [{ cluster, uid }]));
    if (preemptor) found.set(uid, preemptor);
  }
  return found;
}

export async function insightInto(context: QueryContext, found: Case, window: Window): Promise<Insight> {
  const losses = ofType(found.troubles, 'loss').flatMap(({ pod, entry }) => [pod.uid, entry]);
  const stall = stallOf(found);
  const preemptors = ofType(found.troubles, 'stop').flatMap(({ ending }) => ending.preemptedBy?.uid ?? []);
  const nameLookup = await nameLookupOf(context.sql, context.access, [found.cluster], [...losses, ...preemptors]);
  const groupExplanations = new Map<string, GroupExplanation>();
  for (const { id, group, generation } of waitsToExplain(found))
    groupExplanations.set(id, await explainGroup(context, group, { generation: generation.generation }));
  const explain = (pod: Pod | undefined): Promise<Explanation | undefined> =>
    explanationOf(context, isToldByGroup(pod, found, groupExplanations) ? undefined : pod, window, found.now);
  return {
    explanation: await explain(found.witness),
    bystanderExplanation: await explain(found.bystander),
    groupExplanations,
    preemptors: await preemptorsAmong(context, found.cluster, preemptors, nameLookup),
    history: stall
      ? await historyOfWorkload(context, stall.course.workload, { since: stall.from, until: stall.to ?? undefined })
      : [],
    quotaChanges: await quotaChangesIn(context, found.root),
    lastFailure: await lastFailureIn(context, found),
    nameLookup,
  };
}

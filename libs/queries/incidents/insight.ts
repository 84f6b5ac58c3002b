import type { Explanation, Trigger } from '../../domain/explanation/responses.js';
import { type Case, stallOf } from '../../domain/incident/cases.js';
import type { Insight } from '../../domain/incident/insight.js';
import { ofType, type Trouble } from '../../domain/incident/trouble.js';
import type { PodEvent } from '../../domain/outage/model.js';
import type { Pod, Window } from '../../domain/responses.js';
import { addSeconds, type Instant } from '../../domain/time.js';
import { explainedAt } from '../../domain/wait/main-cause.js';
import { ownerName } from '../../domain/workload/names.js';
import { explainPod } from '../explanation/pod.js';
import { ownedBy, visiblePods } from '../pod-filters.js';
import type { QueryContext } from '../query.js';
import { nameLookupOf } from '../story/name-lookup.js';
import { historyOfWorkload, quotaChangesOf } from '../workloads/history.js';
import { podEventsWhere } from './facts.js';

/** The Pods that a Job's deadline stops have their grace period before they end. */
const STOPPED_WITHIN_SECONDS = 60;

/** Of the cause that stood longest within the window. */
async function explanationOf(
  context: QueryContext,
  pod: Pod | undefined,
  window: Window,
  now: Instant,
): Promise<Explanation | undefined> {
  const at = pod && explainedAt(pod, window, now);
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

async function lastFailureIn({ sql, access }: QueryContext, root: Trouble): Promise<PodEvent | undefined> {
  if (root.type !== 'failure' || root.ending.reason === 'ProgressDeadlineExceeded') return undefined;
  const { course, ending } = root;
  const qb = visiblePods(sql, access, course.workload)
    .andWhere(`e.kind = 'Finished' AND e.detail ->> 'phase' = 'Failed'`)
    .within('p.created_at', { until: ending.at })
    .within('e.at', { until: addSeconds(ending.at, STOPPED_WITHIN_SECONDS) });
  ownedBy(qb, ending.job ? `Job/${ending.job}` : ownerName(course.workload));
  return (await podEventsWhere(qb, 'e.at DESC', 1))[0];
}

export async function insightInto(context: QueryContext, found: Case, window: Window): Promise<Insight> {
  const losses = ofType(found.troubles, 'loss').flatMap(({ pod, entry }) => [pod.uid, entry]);
  const stall = stallOf(found);
  const said = ofType(found.troubles, 'group').flatMap((each) => each.said ?? []);
  return {
    explanation: await explanationOf(context, found.witness, window, found.now),
    bystanderExplanation: await explanationOf(context, found.bystander, window, found.now),
    history: stall
      ? await historyOfWorkload(context, stall.course.workload, { since: stall.from, until: stall.to ?? undefined })
      : [],
    quotaChanges: await quotaChangesIn(context, found.root),
    lastFailure: await lastFailureIn(context, found.root),
    nameLookup: await nameLookupOf(context.sql, context.access, [found.cluster], [...losses, ...said]),
  };
}

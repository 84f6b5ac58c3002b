import type { Explanation } from '../../domain/explanation/responses.js';
import type { Pod, Window } from '../../domain/responses.js';
import { addSeconds } from '../../domain/time.js';
import { touches } from '../../domain/wait/main-blocker.js';
import type { CourseFacts } from '../../domain/workload/course.js';
import type { WorkloadCause, WorkloadCourse } from '../../domain/workload/model.js';
import { focusOf, type WorkloadFacts } from '../../domain/workload/story/facts.js';
import type { Select } from '../../db/select.js';
import { explainPod } from '../explanation/pod.js';
import { podsByRef } from '../pods.js';
import type { QueryContext } from '../query.js';
import { historyOf } from '../story/pod.js';
import { quotaChangesOf } from './history.js';
import { servingAt } from './pods.js';
import { quotaHoldersOf } from './quotas.js';

/** However many Pods waited, only one is explained for each of this many causes. */
const MAX_EXPLAINED = 3;
/** In seconds: a quota that was lowered this long before a refusal is still read. */
const BEFORE_REFUSAL = 60;

type Why = Pick<
  WorkloadFacts,
  'shortfall' | 'cause' | 'typical' | 'unexplained' | 'serving' | 'quotaHolders' | 'quotaChanges'
>;

/** The failure at which this Pod had the workload's cause, if the cause is one of having no node. */
function failureOf(pod: Pod, { kind }: WorkloadCause, window: Window): string | undefined {
  return kind === 'Other' ? undefined : pod.causes.find((span) => span.kind === kind && touches(span, window))?.at;
}

/** A queue holds a Pod by a gate, or with words that give no cause. Its group knows more, though not yet as the Pod is made. */
async function queuedExplanation(
  context: QueryContext,
  pod: Pod,
  { kind }: WorkloadCause,
): Promise<Explanation | undefined> {
  const mayBeQueued =
    pod.groupIds.length > 0 && (kind === 'Gated' || kind === 'Other') && (pod.cause?.kind ?? 'Other') === kind;
  const explanation = mayBeQueued ? await explainPod(context, pod, { limit: 1 }) : undefined;
  return explanation?.queued ? explanation : undefined;
}

export async function whyOf(
  context: QueryContext,
  course: WorkloadCourse,
  own: Select,
  { window }: CourseFacts,
): Promise<Why> {
  const { workload } = course;
  const { shortfall, cause } = focusOf(course);
  const causes = [...new Set([cause ?? [], course.causes].flat())]
    .filter(({ podUid }) => podUid)
    .slice(0, MAX_EXPLAINED);
  const refs = causes.map(({ podUid }) => ({ cluster: workload.cluster, uid: podUid! }));
  const pods = refs.length > 0 ? await podsByRef(context.sql, context.access, refs) : [];
  const typical: Map<string, NonNullable<ReturnType<Why['typical']['get']>>> = new Map();
  for (const [index, pod] of pods.entries()) {
    // One Pod can be typical of two causes, and then the first is explained.
    if (!pod || typical.has(pod.uid)) continue;
    const at = failureOf(pod, causes[index]!, window);
    const queued = await queuedExplanation(context, pod, causes[index]!);
    typical.set(pod.uid, {
      pod,
      explanation: queued ?? (at ? await explainPod(context, pod, { at, limit: 1 }) : undefined),
    });
  }
  const { pod, explanation } = typical.get(cause?.podUid ?? '') ?? {};
  const revisions = pod && workload.kind === 'Deployment' ? await servingAt(own, addSeconds(pod.createdAt, 1)) : [];
  const names = [...new Set(course.causes.flatMap(({ quotas }) => quotas.map(({ quota }) => quota)))];
  const refusals = course.causes.filter(({ kind }) => kind === 'Quota');
  const since = refusals.map(({ from }) => addSeconds(from, -BEFORE_REFUSAL)).sort()[0];
  const until = refusals.every(({ to }) => to)
    ? refusals
        .map(({ to }) => addSeconds(to!, 1))
        .sort()
        .at(-1)
    : window.until;
  return {
    shortfall,
    cause,
    typical,
    unexplained: pod && cause?.kind === 'Other' && !explanation?.queued ? await historyOf(context.sql, pod) : undefined,
    serving: revisions.filter(({ owner }) => owner !== pod?.owner?.name),
    quotaHolders: await quotaHoldersOf(context, workload, cause),
    quotaChanges: names.length > 0 ? await quotaChangesOf(context, workload, names, { since, until }) : [],
  };
}

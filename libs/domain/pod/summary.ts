import { UNDATED } from '../coverage/model.js';
import type { PodVersion } from '../observation.js';
import { later } from '../time.js';
import { causesOf, gatedSpans } from '../wait/cause-spans.js';
import { mainBlocker } from '../wait/main-blocker.js';
import { withMarks, withUnknownCauses } from './doubts.js';
import type { Outcome, PodContext, PodSummary, PodTime } from './model.js';
import { phasesOf } from './phases.js';
import type { PodState } from './state.js';
import { endSpans, resumeOutlasting, type Totals } from './totals.js';

export function workloadOf(pod: Pick<PodVersion, 'owners' | 'labels'> | undefined): string | null {
  const owner = pod?.owners?.[0];
  if (!owner) return null;
  // A Deployment names each ReplicaSet after itself and the template's hash.
  const hash = pod.labels?.['pod-template-hash'];
  if (owner.kind === 'ReplicaSet' && hash && owner.name.endsWith(`-${hash}`)) {
    return `Deployment/${owner.name.slice(0, -hash.length - 1)}`;
  }
  return `${owner.kind}/${owner.name}`;
}

function outcomeOf({ pod }: PodState, { bound, cancelledAt, deletedAt }: Totals): Outcome {
  if (bound) return 'Bound';
  if (cancelledAt) return 'Cancelled';
  return pod && !deletedAt ? 'Pending' : 'Unknown';
}

function estimatesOf({ estimated, endedAt }: Totals, outcome: Outcome, outlived: boolean): PodTime[] {
  const times = new Set(estimated);
  if (outcome === 'Unknown') times.add('waitEndedAt');
  if (outlived && !endedAt) times.add('endedAt');
  return [...times].sort();
}

/** Nothing says when such a Pod waited, so no wait may run from its stand-in for a date up to the present. */
function stopClock(pod: PodSummary): void {
  pod.waitEndedAt ??= UNDATED;
  pod.phases = pod.phases.map((span) => ({ ...span, to: span.from }));
  pod.blockers = [];
  pod.lastSignAt = null;
}

export function summaryOf(state: PodState, totals: Totals, context: PodContext): PodSummary {
  resumeOutlasting(totals);
  const { pod } = state;
  const { bound, nomination, doubts } = totals;
  const outcome = outcomeOf(state, totals);
  // Events alone cannot tell that it still waits, or that it still holds its node.
  const lastSign = bound ? totals.lastStartingAt! : totals.lastWaitingAt!;
  const lastHeard = later(totals.lastKnownAt!, state.lastEventAt ?? '');
  const outlived = !pod && (bound !== undefined || lastHeard > lastSign);
  if (!pod) endSpans(totals, lastSign);
  const phases = phasesOf(withUnknownCauses(totals.spans, doubts), pod?.groups !== undefined);
  const summary: PodSummary = {
    uid: state.uid,
    cluster: state.cluster,
    namespace: state.namespace,
    name: state.name,
    outcome,
    node: pod?.node ?? bound?.node ?? null,
    via: bound?.via ?? null,
    blocker: null,
    cause: null,
    reasons: totals.reasons,
    createdAt: totals.createdAt!,
    boundAt: bound?.at ?? null,
    waitEndedAt: outcome === 'Pending' ? null : (totals.waitEndedAt ?? totals.cancelledAt ?? lastSign),
    endedAt: totals.endedAt ?? (outlived ? lastHeard : null),
    deletedAt: totals.deletedAt ?? null,
    estimated: estimatesOf(totals, outcome, outlived),
    scheduler: pod ? (pod.scheduler ?? 'default-scheduler') : null,
    priority: pod ? (pod.priority ?? 0) : null,
    owner: pod?.owners?.[0] ?? null,
    workload: workloadOf(pod),
    labels: pod?.labels ?? {},
    requests: pod?.requests ?? {},
    features: pod?.features ?? [],
    groups: pod?.groups ?? [],
    phases: withMarks(phases, doubts, pod !== undefined),
    nomination: nomination ? { ...nomination, conflicts: totals.conflicts, result: bound?.nomination ?? null } : null,
    lastBlocker: totals.blocker,
    blockers: withMarks(totals.blockers, doubts, pod !== undefined),
    causes: [],
    failedAttempts: totals.attempts,
    lastSignAt: phases.at(-1)?.to === null ? lastSign : null,
  };
  if (summary.createdAt === UNDATED) stopClock(summary);
  summary.blocker = mainBlocker(summary, {}, totals.lastKnownAt!);
  if (totals.gates) summary.causes = gatedSpans(summary.phases, totals.gates);
  if (totals.gates ?? context.diagnosed ?? context.unclaimed) Object.assign(summary, causesOf(summary, context));
  return summary;
}

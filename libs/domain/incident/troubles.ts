// What counts as trouble, and what ties one trouble to another.
import type { OutageAccount } from '../outage/account.js';
import { isDrain, staysWithNode, wasAskedFor } from '../outage/fates.js';
import type { Overstay } from '../outage/model.js';
import { downtimeOf, impairmentOf, reachOf } from '../outage/outages.js';
import { isOutOfSight } from '../pod/wait.js';
import type { Pod, Window } from '../responses.js';
import { addSeconds, earlier, type Instant, later, NEVER, secondsBetween } from '../time.js';
import { touches } from '../wait/main-blocker.js';
import { blockerKey, causeKey, isTelling } from '../wait/model.js';
import type { HoldupKind, WorkloadCourse } from '../workload/model.js';
import { ownerName, topOwner, workloadName } from '../workload/names.js';
import { groupTroubles } from './group-troubles.js';
import { isQueueEviction } from './members.js';
import { NOTABLE_SECONDS, tied, type Trouble, type TroubleFacts } from './trouble.js';

/** A healthy drain waits for its budgets while replacements start, and a kubelet that restarts is briefly not ready. */
const NOTABLE_OUTAGE_SECONDS = 30;
/** Nodes that go down this close together have a common cause, such as their zone. */
const TOGETHER_SECONDS = 60;

/** These are no Pod's cause, so only the workload tells of them. */
const OWN_HOLDUPS: readonly HoldupKind[] = ['Quota', 'Refused', 'StartBlocked', 'NotReady'];

type Owned = Pick<Pod, 'uid' | 'namespace' | 'workload' | 'createdAt'>;

/** A CronJob's Jobs count as one. */
export const topWorkload = ({ workload, createdAt }: Owned): string | null => workload && topOwner(workload, createdAt);

const ownerOf = (pod: Owned): string => (pod.workload ? `${pod.namespace} ${topWorkload(pod)}` : pod.uid);

/** What other workloads' Pods would have in common with it if they waited for the same thing. */
function sharedCause({ cause, blocker, namespace, scheduler }: Pod): string | undefined {
  // The scheduler's message does not say which nodes a Pod wanted, so two teams' blockers may only look alike.
  if (!isTelling(cause)) return blocker ? `blocker ${namespace} ${blockerKey(blocker)}` : `untried ${scheduler}`;
  switch (cause.kind) {
    case 'NoNodes':
      return cause.kind;
    case 'NoScheduler':
      return `untried ${scheduler}`;
    case 'NoMatchingNode':
    case 'FeatureMissing':
      return `${cause.kind} ${cause.message}`;
    case 'Gated':
    case 'ClaimUnbound':
    case 'DeviceClaim':
    case 'VolumeUnreachable':
      return `${causeKey(cause)} ${namespace} ${cause.message}`;
    case 'NodeDown':
    case 'Cordoned':
      return `node ${cause.node}`;
    case 'Tainted':
    case 'PortTaken':
      return `${causeKey(cause)} ${cause.node}`;
    case 'Full':
    case 'Fragmented':
      return `room ${cause.resource} ${cause.node}`;
    default:
      return undefined;
  }
}

function waitTrouble(pod: Pod): Trouble {
  const { uid, createdAt: from, waitEndedAt, minWaitSeconds, cause, groupIds } = pod;
  const open = pod.outcome === 'Pending' && !isOutOfSight(pod);
  const to = open ? null : (waitEndedAt ?? addSeconds(from, minWaitSeconds));
  const notable =
    minWaitSeconds >= NOTABLE_SECONDS ||
    (pod.outcome !== 'Bound' && pod.outcome !== 'Cancelled' && pod.failedAttempts > 0);
  const shared = notable ? [sharedCause(pod), cause?.kind === 'Tainted' && `taint ${cause.node} ${cause.key}`] : [];
  // A backlog in the scheduler's queue holds everyone briefly, and must not join all their other troubles into one.
  const backlogged = notable && !cause && !pod.blocker && minWaitSeconds < TOGETHER_SECONDS;
  const own = backlogged ? [`backlog ${pod.scheduler}`] : [`pod ${uid}`, `workload ${ownerOf(pod)}`, ...shared];
  const keys = [...own, ...groupIds.map((id) => `group ${id}`)];
  return { type: 'wait', id: uid, from, to, notable, ties: tied(from, to, keys), pod };
}

function lossTrouble(move: TroubleFacts['losses'][number]): Trouble {
  const { pod, entry, replacement, groupIds } = move;
  const { at, kind, preemptorUid, reason } = entry;
  const unasked = kind !== 'Evicted' || !wasAskedFor(entry);
  const keys = [
    `pod ${pod.uid}`,
    `short ${ownerOf(pod)}`,
    preemptorUid && `pod ${preemptorUid}`,
    kind === 'Preempted' && `preempted ${preemptorUid ?? ownerOf(pod)}`,
    ...groupIds.map((id) => `group ${id}`),
  ];
  const ties = [
    ...tied(at, pod.endedAt ? later(at, pod.endedAt) : at, keys),
    ...tied(at, addSeconds(at, TOGETHER_SECONDS), [
      kind !== 'Preempted' && unasked && !isQueueEviction(move) && `expelled ${pod.node}`,
    ]),
    ...(replacement ? tied(replacement.createdAt, replacement.createdAt, [`pod ${replacement.uid}`]) : []),
  ];
  const notable =
    unasked && !(isQueueEviction(move) && groupIds.length > 0) && !(staysWithNode(pod) && reason === 'DeletionByPodGC');
  return { type: 'loss', id: entry.id, from: at, to: at, notable, ties, ...move };
}

function isNotable(account: OutageAccount, partial: boolean): boolean {
  const { outage, fates, vetoes, suspects, now } = account;
  const holds = isDrain(outage, fates) ? [...vetoes, ...suspects] : [];
  const stuck = vetoes.some(({ refusals }) => refusals.some(({ leftAt }) => leftAt === null));
  if (stuck || holds.some(({ from, to }) => secondsBetween(from, to) >= NOTABLE_OUTAGE_SECONDS)) return true;
  const down = impairmentOf(outage, 'Down');
  if (!down) return false;
  if (fates.movable.some(({ leftAt }) => (leftAt ?? NEVER) > down.at)) return true;
  // A node is not ready as it joins, and as it shuts down after a drain.
  const unexpected = down.kind !== 'NodeAdded' && outage.impairments[0]!.entry === down;
  return !partial && unexpected && secondsBetween(down.at, downtimeOf(outage)!.to ?? now) >= NOTABLE_OUTAGE_SECONDS;
}

/** A node can be cordoned long before it is drained, and stay so long after. */
function troubleSpan({ outage, vetoes, suspects }: OutageAccount): Pick<Trouble, 'from' | 'to'> {
  const spans = [
    ...outage.impairments
      .filter(({ kind }) => kind === 'Down')
      .map(({ entry, liftedBy }) => ({ from: entry.firstState?.since ?? entry.at, to: liftedBy?.at ?? NEVER })),
    ...vetoes.flatMap(({ refusals }) =>
      refusals.map(({ entry, leftAt }) => ({ from: entry.at, to: earlier(leftAt ?? NEVER, outage.to ?? NEVER) })),
    ),
    ...suspects.map(({ from, to, lasts }) => ({ from, to: lasts ? NEVER : to })),
  ];
  if (spans.length === 0) return { from: outage.from, to: outage.to };
  const to = spans.map((span) => span.to).reduce(later);
  return { from: spans.map(({ from }) => from).reduce(earlier), to: to === NEVER ? null : to };
}

function outageTrouble(account: OutageAccount, partial: boolean): Trouble {
  const { outage, fates, moves, overstays } = account;
  const { node, from, to, impairments } = outage;
  const down = impairmentOf(outage, 'Down');
  const taints = impairments
    .flatMap(({ entry }) => entry.added ?? [])
    .map((taint) => `taint ${node} ${taint.split(/[=:]/)[0]}`);
  const ties = [
    ...tied(from, to, [`node ${node}`, ...taints]),
    ...moves.flatMap(({ pod, entry }) => tied(entry.at, entry.at, [`pod ${pod.uid}`])),
    ...overstays.flatMap(({ uid, askedAt }) => tied(askedAt, askedAt, [`pod ${uid}`])),
    ...account.vetoes.flatMap((veto) => tied(veto.from, veto.to, [`budget ${veto.namespace} ${veto.budget}`])),
  ];
  const notable = isNotable(account, partial);
  if (down) {
    const soon = addSeconds(down.at, TOGETHER_SECONDS);
    ties.push(...tied(down.at, soon, [notable && 'down', ...fates.movable.map(({ pod }) => `short ${ownerOf(pod)}`)]));
    ties.push(...tied(from, to && reachOf(outage), [`expelled ${node}`]));
  }
  return { type: 'outage', id: impairments[0]!.entry.id, ...troubleSpan(account), notable, ties, account };
}

function overstayTrouble(overstay: Overstay): Trouble {
  const { uid, askedAt: from, goneAt: to, node, nodeDown } = overstay;
  const keys = [
    `pod ${uid}`,
    `short ${ownerOf(overstay)}`,
    nodeDown ? `node ${node}` : `workload ${ownerOf(overstay)}`,
  ];
  return { type: 'overstay', id: uid, from, to, notable: true, ties: tied(from, to, keys), overstay };
}

function workloadTroubles(course: WorkloadCourse, now: Instant): Trouble[] {
  const { namespace, kind, name } = course.workload;
  const owner = `${namespace} ${kind}/${name}`;
  const own = (from: Instant, to: Instant | null, ...more: string[]): Pick<Trouble, 'id' | 'from' | 'to' | 'ties'> => ({
    id: `${owner} ${from}`,
    from,
    to,
    ties: [...tied(from, to, [`workload ${owner}`, ...more]), ...tied(from, from, [`short ${owner}`])],
  });
  const shortfalls = course.shortfalls.filter(({ routine }) => !routine);
  const causes = course.causes.filter((cause) => OWN_HOLDUPS.includes(cause.kind));
  return [
    ...shortfalls.map((shortfall): Trouble => ({
      type: 'shortfall',
      ...own(shortfall.from, shortfall.to),
      notable: false,
      course,
      shortfall,
    })),
    ...causes.map((cause): Trouble => {
      const { from, to, quotas } = cause;
      const refused = cause.kind === 'Quota' || cause.kind === 'Refused';
      const notable = refused || secondsBetween(from, to ?? now) >= NOTABLE_OUTAGE_SECONDS;
      return {
        type: 'holdup',
        ...own(from, to, ...quotas.map(({ quota }) => `quota ${namespace} ${quota}`)),
        notable,
        course,
        cause,
      };
    }),
    ...course.endings
      .filter(({ failed }) => failed)
      .map((ending): Trouble => ({ type: 'failure', ...own(ending.at, ending.at), notable: true, course, ending })),
  ];
}

export function troublesOf(facts: TroubleFacts, window: Window): Trouble[] {
  const { now, partial } = facts;
  const troubles = [
    ...facts.waits.map(waitTrouble),
    ...facts.losses.map(lossTrouble),
    ...facts.outages.map((account) => outageTrouble(account, partial)),
    ...facts.overstays.map(overstayTrouble),
    ...facts.courses.flatMap((course) => workloadTroubles(course, now)),
    ...groupTroubles(facts.groups, now),
    ...facts.findings.map((finding): Trouble => {
      const { id, kind, at, podUid, groupId, node, namespace } = finding;
      const ofNode = namespace === null && (kind === 'DrainBlocked' || kind === 'StuckTerminating');
      // A finding has no field for its workload, but this one's message begins with it.
      const stuck =
        kind === 'WorkloadStuck' &&
        facts.courses.find(({ workload }) => finding.message.startsWith(`${workloadName(workload)} `));
      const keys = [
        podUid && `pod ${podUid}`,
        groupId && `group ${groupId}`,
        ofNode && `node ${node}`,
        stuck && `workload ${namespace} ${ownerName(stuck.workload)}`,
      ];
      return { type: 'finding', id, from: at, to: at, notable: true, ties: tied(at, at, keys), finding };
    }),
  ];
  // What lies outside the window can still be the cause of what lies in it.
  return troubles.map((trouble) => (touches(trouble, window) ? trouble : { ...trouble, notable: false }));
}

// Which of a job's groups tells its story.
import { hasEnded, isWaiting } from '../group/model.js';
import type { Group } from '../group/responses.js';
import { compareText } from '../order.js';

/** These outlive each of their groups, so no group's story is theirs. */
const LASTING_KINDS = ['Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet', 'CronJob'];

export const runsAsJob = (kind: string): boolean => !LASTING_KINDS.includes(kind);

/** A Kueue Workload's wait goes on while another system places its Pods, so the rest of it was the queue's. */
function holder(queued: Group, placed: Group): Group {
  if (isWaiting(queued.state)) return isWaiting(placed.state) && placed.members.live > 0 ? placed : queued;
  if (queued.generation > 1 || (hasEnded(queued.state) && queued.reason !== null && queued.reason !== 'MemberFailed'))
    return queued;
  const wasHeld = placed.queueLatencySeconds > queued.queueLatencySeconds - placed.queueLatencySeconds;
  return wasHeld || placed.preemptedBy ? placed : queued;
}

/**
 * Of the groups of the jobs that had one name, the one that held the newest job. None if that job's Pods were placed one
 * by one, as they are where KAI makes a group for each.
 */
export function leadingGroup(groups: readonly Group[]): Group | undefined {
  const newestFirst = groups.toSorted((a, b) => compareText(b.createdAt, a.createdAt) || compareText(a.id, b.id));
  const uid = newestFirst[0]?.job?.uid;
  const own = newestFirst.filter(
    ({ job }) => !uid || !job?.uid || job.uid === uid || job.kind !== newestFirst[0]!.job!.kind,
  );
  const queued = own.find(({ system }) => system === 'kueue');
  const [first, another] = own.filter(({ system }) => system !== 'kueue');
  const placed = !another && first?.policy === 'gang' ? first : undefined;
  return queued && placed ? holder(queued, placed) : (queued ?? placed);
}

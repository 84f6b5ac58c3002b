// Why a Pod was made, and why one went away.
import type { Entry } from '../entry.js';
import type { PodSummary } from '../pod/model.js';
import { evictorOf } from '../story/causes.js';
import { podLink } from '../story/name-lookup.js';
import { by, podDid } from '../story/sentences.js';
import { nodeLink, type Phrase, say } from '../story/words.js';
import type { Instant } from '../time.js';
import type { WorkloadChange } from '../workload/model.js';
import { topOwner } from '../workload/names.js';
import { ownerWords } from './holders.js';
import type { TriggerKind } from './responses.js';
import { type Happening, happening, isJustBefore, latest, type Neighbour, pastKey, type Pasts } from './turns.js';

type Owned = Pick<PodSummary, 'namespace' | 'workload'>;

/** In seconds, how long after a change its controller may still be acting on it. A rollout goes Pod by Pod. */
const ACTS_WITHIN = 120;
const ROLLS_WITHIN = 600;

const MAKING: readonly TriggerKind[] = ['WorkloadCreated', 'Rollout', 'Rollback', 'ScaledUp', 'Resumed'];
const REMOVING: readonly TriggerKind[] = [
  'Rollout',
  'Rollback',
  'ScaledDown',
  'Suspended',
  'WorkloadChanged',
  'WorkloadDeleted',
];

function kindOf({ kind, fields }: WorkloadChange): TriggerKind {
  if (kind === 'Scaled') return Number(fields[0]?.to) < Number(fields[0]?.from) ? 'ScaledDown' : 'ScaledUp';
  const kinds: Partial<Record<typeof kind, TriggerKind>> = {
    Created: 'WorkloadCreated',
    Revised: 'Rollout',
    RolledBack: 'Rollback',
    Paused: 'Suspended',
    Resumed: 'Resumed',
    Deleted: 'WorkloadDeleted',
  };
  return kinds[kind] ?? 'WorkloadChanged';
}

function changesBefore(pod: Owned, pasts: Pasts, at: Instant, kinds: readonly TriggerKind[]): Happening[] {
  const { namespace, workload } = pod;
  return (pasts.get(pastKey(pod))?.changes ?? [])
    .map((change) =>
      happening(kindOf(change), change, say`${change.message.replace(/\.$/, '')}`, { namespace, workload }),
    )
    .filter(({ kind }) => kinds.includes(kind))
    .filter((each) => isJustBefore(each.at, at, each.kind.startsWith('Roll') ? ROLLS_WITHIN : ACTS_WITHIN));
}

/** The change of its workload for which it was made. */
export function madeBy(pod: Owned & { createdAt: Instant }, pasts: Pasts): Happening | undefined {
  const { namespace, workload, createdAt } = pod;
  const change = latest(changesBefore(pod, pasts, createdAt, MAKING));
  const top = workload && topOwner(workload, createdAt);
  if (change?.kind !== 'WorkloadCreated' || top === workload) return change;
  return {
    ...change,
    words: say`${ownerWords({ namespace, workload: top })} started its ${workload!.replace('/', ' ')}`,
  };
}

/** The change or the failure of its workload for which it was deleted. A rollout that made it did not delete it. */
export function removedBy(pod: Owned & { createdAt: Instant }, pasts: Pasts, at: Instant): Happening | undefined {
  const { namespace, workload } = pod;
  const failures = (pasts.get(pastKey(pod))?.endings ?? [])
    // A Job's controller marks it as failed only once its Pods have gone.
    .filter((end) => end.failed && end.reason !== 'ProgressDeadlineExceeded' && isJustBefore(at, end.at, ACTS_WITHIN))
    .map((end) => happening('WorkloadFailed', end, say`${ownerWords(pod)} ${end.message}`, { namespace, workload }));
  // What is deleted with a CronJob was deleted by whoever deleted that.
  const [deletion] = changesBefore({ namespace, workload: workload && topOwner(workload, at) }, pasts, at, [
    'WorkloadDeleted',
  ]);
  const changes = changesBefore(pod, pasts, at, REMOVING);
  // A queue edits a Job's template as it suspends it.
  const suspension = workload?.startsWith('Job/') ? changes.findLast(({ kind }) => kind === 'Suspended') : undefined;
  return (
    failures[0] ??
    deletion ??
    suspension ??
    latest(changes.filter((each) => each.at.slice(0, 19) > pod.createdAt.slice(0, 19) || !each.kind.startsWith('Roll')))
  );
}

export function neighbourName(pod: Neighbour): Phrase {
  if (pod.hidden) return say`a Pod that you may not see`;
  return say`${podLink(pod)}${pod.workload && ` of ${pod.workload.replace('/', ' ')}`}`;
}

const about = ({ node, namespace, workload, hidden }: Neighbour) => (hidden ? { node } : { node, namespace, workload });

/** The usual reason of an eviction says nothing. */
function expulsion(end: Entry): Phrase {
  const reason = end.reason === 'EvictionByEvictionAPI' ? undefined : end.reason;
  return podDid({ ...end, reason, message: evictorOf(end) ? end.message : undefined }, new Map());
}

export function arrival(pod: Neighbour): Happening {
  return happening(
    'PodBound',
    { at: pod.boundAt! },
    say`Pod ${podLink(pod)} was bound to ${nodeLink(pod.node!)}`,
    about(pod),
  );
}

/** How a Pod came to leave its node. */
export function departure(pod: Neighbour, pasts: Pasts): Happening {
  const [{ end, hidden }, node] = [pod, nodeLink(pod.node!)];
  const left = { at: pod.endedAt! };
  if (hidden) return happening('PodDeleted', left, say`A Pod that you may not see left ${node}`, about(pod));
  const name = say`Pod ${neighbourName(pod)}`;
  if (!end) return happening('PodDeleted', left, say`${name} left ${node}`, about(pod));
  if (end.kind === 'Finished')
    return happening(
      'PodFinished',
      end,
      say`${name} ${end.phase === 'Succeeded' ? 'finished' : 'failed'} on ${node}`,
      about(pod),
    );
  if (end.kind === 'Preempted') return happening('Preemption', end, say`${name} was preempted on ${node}`, about(pod));
  if (end.kind === 'Evicted' || end.kind === 'Rejected')
    return happening('Eviction', end, say`${name} on ${node} ${expulsion(end)}`, about(pod));
  const change = removedBy(pod, pasts, end.at);
  if (change) return { ...change, node: pod.node, words: say`${change.words}, so ${podLink(pod)} left ${node}` };
  return happening('PodDeleted', end, say`${name} was deleted from ${node}${by(end.actor)}`, about(pod));
}

export const isDeletion = (end: Entry | undefined): boolean => end?.kind === 'Terminating' || end?.kind === 'Deleted';

/** A Pod that its controller had to replace. `preemptor` is undefined if it is none, or not on record. */
export interface Loss {
  lost: Neighbour;
  preemptor: Neighbour | undefined;
}

/** `subject` is the Pod that took its place. */
export function lossOf({ lost, preemptor }: Loss, subject: Phrase): Happening {
  const [end, node] = [lost.end!, lost.node && nodeLink(lost.node)];
  const lead = say`${subject} replaced ${podLink(lost)}, which`;
  if (isDeletion(end))
    return happening(
      'PodDeleted',
      end,
      say`${lead} was deleted${node && say` from ${node}`}${by(end.actor)}`,
      about(lost),
    );
  if (end.kind !== 'Preempted') {
    const how = expulsion(end);
    return happening('Eviction', end, say`${lead}${node && say` ran on ${node} and`} ${how}`, about(lost));
  }
  const words = say`${lead} was preempted${node && say` on ${node}`}${preemptor && say` by ${neighbourName(preemptor)}`}`;
  return happening('Preemption', end, words, { ...about(preemptor ?? lost), node: lost.node });
}

// What ended a wait for admission.
import { type Happening, happening, isBy, isJustBefore, latest } from '../explanation/turns.js';
import type { DatedObject } from '../objects/model.js';
import type { QueueObject } from '../queue/model.js';
import { queueStatusOf } from '../queue/status.js';
import { groupPhrase } from '../story/group-name.js';
import { by } from '../story/sentences.js';
import { capital, say } from '../story/words.js';
import type { Instant } from '../time.js';
import type { Hold } from './holds.js';
import { type QueueRecord, type QueueVersions, stateOf } from './queues.js';
import { heldBy, type Occupant } from './rivals.js';
import type { QuotaShortfall, ShutQueue } from './responses.js';

/** In seconds. Admission follows this soon after what allowed it, even if a victim's Pods must terminate first. */
const SOON = 60;

const actorOf = ({ change, actor }: DatedObject): DatedObject['actor'] => (change === 'status' ? undefined : actor);

function reopening(
  { kind, name, state }: ShutQueue,
  versions: QueueVersions,
  at: Instant,
  to: Instant,
): Happening | undefined {
  const opened = versions.find((each) => each.at > at && isBy(each.at, to) && stateOf(each) === 'Open');
  const did = state === 'Missing' ? 'created' : 'opened';
  const actor = opened && actorOf(opened);
  return opened && happening('QueueChanged', { ...opened, actor }, say`${kind} ${name} was ${did}${by(actor)}`);
}

function raising(
  { queue, flavor, resource }: QuotaShortfall,
  versions: readonly DatedObject<QueueObject>[],
  to: Instant,
): Happening | undefined {
  const sizes = versions.map(({ object }) => {
    const row = queueStatusOf(object).quotas.find((quota) => quota.flavor === flavor && quota.resource === resource);
    return row?.limit ?? row?.nominal ?? Infinity;
  });
  const raised = versions.findLast(
    ({ at, change }, index) =>
      change === 'spec' && isJustBefore(at, to, SOON) && sizes[index]! > (sizes[index - 1] ?? Infinity),
  );
  return raised && happening('QuotaChanged', raised, say`The quota of queue ${queue} was raised${by(raised.actor)}`);
}

function release(occupant: Occupant, own: readonly string[]): Happening {
  const { visible, state, ending, endedAt, namespace } = occupant;
  const isVictim = own.includes(ending?.preemptedBy?.uid ?? '');
  const fates: Record<string, string> = {
    Preempted: isVictim ? 'was preempted for it' : 'was preempted',
    Evicted: 'was evicted',
    Deleted: 'was deleted',
    Deactivated: 'was deactivated',
  };
  const fate = state === 'Succeeded' ? 'succeeded' : (fates[ending?.reason ?? ''] ?? 'ended');
  const words = visible
    ? say`${capital(groupPhrase(occupant))} ${fate}, which freed its quota`
    : say`A group that you may not see freed its quota`;
  return happening('QuotaFreed', { at: endedAt! }, words, visible ? { namespace } : {});
}

export interface EndFacts {
  hold: Hold;
  /** The instant that is explained, and the end of its stretch. */
  at: Instant;
  to: Instant;
  /** Whether the group was admitted then, or bound. */
  letIn: boolean;
  queues: QueueRecord;
  /** Those that held quota just before. */
  occupants: readonly Occupant[];
  /** The uids of the group's objects. */
  own: readonly string[];
}

export function admissionEndedBy({ hold, at, to, letIn, queues, occupants, own }: EndFacts): Happening | undefined {
  const { shutQueue, shortfalls, queue } = hold;
  if (shutQueue) {
    const versions = (shutQueue.kind === 'LocalQueue' ? queues.local : queues.wide).get(shutQueue.name);
    return reopening(shutQueue, versions ?? [], at, to);
  }
  if (!letIn) return undefined;
  const freed = occupants
    .filter(({ endedAt }) => endedAt !== null && isJustBefore(endedAt, to, SOON))
    .filter((occupant) => shortfalls.some((shortfall) => shortfall.most === null && heldBy(occupant, shortfall) > 0));
  const raised = shortfalls.map((shortfall) => raising(shortfall, queues.wide.get(queue ?? '') ?? [], to));
  return latest([...freed.map((occupant) => release(occupant, own)), ...raised]);
}

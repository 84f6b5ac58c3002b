import type { Admission } from '../../domain/group/observation.js';
import { kueuePreemptorIn } from '../../domain/messages/evictors.js';
import type { GroupCondition, GroupVersion } from '../../domain/observation.js';
import { parseTimestamp } from '../../domain/time.js';
import { owners } from '../slim/metadata.js';
import { resources } from '../slim/requests.js';
import { boundedList, defined, fields, integer, items, labels, text } from '../slim/values.js';
import { type Adapter, annotation, conditionsOf, count, dig, label, podSetsOf } from './adapter.js';

const PREFIX = 'kueue.x-k8s.io/';
const QUOTA_REASONS = ['WaitingForQuota', 'ExceedsMaxQuota'];
const QUOTA_MESSAGE = /insufficient (?:unused )?quota|borrowing limit/;

function total(podSets: unknown, usual?: number): number | undefined {
  const counts = items(podSets).map((each) => count(dig(each, 'count')) ?? usual);
  if (counts.includes(undefined)) return undefined;
  return count(counts.reduce<number>((sum, each = 0) => sum + each, 0)) || undefined;
}

function admissionOf(reservation: GroupCondition | undefined, admitted: boolean): Admission {
  if (admitted) return 'Admitted';
  const { status, reason = '', message = '' } = reservation ?? {};
  return status === 'False' && (QUOTA_REASONS.includes(reason) || QUOTA_MESSAGE.test(message)) ? 'Quota' : 'Queued';
}

function reservedIn(admission: unknown): GroupVersion['reserved'] {
  return boundedList(dig(admission, 'podSetAssignments'), (each) =>
    defined({
      name: text(dig(each, 'name')) ?? '',
      count: count(dig(each, 'count')),
      flavors: labels(dig(each, 'flavors')),
      usage: resources(dig(each, 'resourceUsage')),
    }),
  );
}

/** Kueue admits, and another scheduler binds. Most Pods do not name their Workload: it names their owner. */
export const kueue: Adapter = {
  link(pod) {
    const name =
      annotation(pod, `${PREFIX}workload`) ??
      label(pod, `${PREFIX}prebuilt-workload-name`) ??
      annotation(pod, `${PREFIX}prebuilt-workload-name`) ??
      label(pod, `${PREFIX}pod-group-name`) ??
      annotation(pod, `${PREFIX}pod-group-name`);
    if (name === undefined) return undefined;
    return { name, size: count(Number(annotation(pod, `${PREFIX}pod-group-total-count`))) };
  },

  fields(object) {
    const spec = dig(object, 'spec');
    const admission = dig(object, 'status', 'admission');
    const conditions = conditionsOf(dig(object, 'status', 'conditions'));
    const find = (type: string) => conditions.find((each) => each.type === type);
    const holding = (type: string) => (find(type)?.status === 'True' ? find(type) : undefined);
    const [reservation, evicted, finished] = [find('QuotaReserved'), holding('Evicted'), holding('Finished')];
    // `Evicted` stays true until the next admission, while the reservation goes on to say why it waits.
    const leading = finished ?? (reservation?.status === 'False' ? reservation : (evicted ?? find('Admitted')));
    const claims = [
      label(object, `${PREFIX}job-uid`),
      ...(owners(fields(dig(object, 'metadata'))) ?? []).map((owner) => owner.uid),
    ];
    return {
      // A partial admission grants fewer than were asked for.
      minCount: total(dig(admission, 'podSetAssignments')) ?? total(dig(spec, 'podSets'), 1),
      podSets: podSetsOf(dig(spec, 'podSets'), (each) => count(dig(each, 'count')) ?? 1),
      reserved: reservedIn(admission),
      checks: boundedList(dig(object, 'status', 'admissionChecks'), (each) =>
        dig(each, 'state') === 'Ready' ? undefined : text(dig(each, 'name')),
      ),
      requeueAt: parseTimestamp(dig(object, 'status', 'requeueState', 'requeueAt')),
      claims: [...new Set(claims.filter((uid) => uid !== undefined))].sort(),
      queue: text(dig(spec, 'queueName')),
      clusterQueue: text(dig(admission, 'clusterQueue')),
      priority: integer(dig(spec, 'priority')),
      priorityClass: text(dig(spec, 'priorityClassRef', 'name') ?? dig(spec, 'priorityClassName')),
      admission: admissionOf(reservation, !!holding('Admitted') && !evicted),
      evicted: evicted && (evicted.reason === 'Preempted' ? 'Preempted' : 'Evicted'),
      preemptorUid: kueuePreemptorIn(evicted?.message),
      deactivated: dig(spec, 'active') === false || undefined,
      phase: finished && (finished.reason === 'Succeeded' ? 'Succeeded' : 'Failed'),
      conditions: leading ? [leading, ...conditions.filter((each) => each !== leading)] : conditions,
    };
  },
};

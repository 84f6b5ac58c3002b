import type { Admission } from '../../domain/group/observation.js';
import { fields, items, text } from '../slim/values.js';
import { type Adapter, annotation, conditionsOf, count, dig, named, newestOf } from './adapter.js';

const QUOTA_REASONS = ['OverLimit', 'NonPreemptibleOverQuota'];

/** Without `minMember`, the fewest Pods that could satisfy it: those of its `minSubGroup` smallest subgroups, or of all. */
function minCountOf(spec: unknown): number | undefined {
  const needed = count(dig(spec, 'minSubGroup'));
  const members = count(dig(spec, 'minMember'));
  if (needed === undefined && members !== undefined) return members;
  const sizes = items(dig(spec, 'subGroups'))
    .filter((each) => !dig(each, 'parent'))
    .map((each) => count(dig(each, 'minMember')) ?? 1)
    .sort((a, b) => a - b);
  return count(sizes.slice(0, needed).reduce((sum, size) => sum + size, 0)) || undefined;
}

/** KAI never takes a refusal back, and stops renewing it once a member has a node. So it holds only while none has. */
function admissionOf(refusal: unknown, status: unknown): Admission | undefined {
  if (Object.keys(fields(dig(status, 'resourcesStatus', 'allocated'))).length > 0) return undefined;
  const reasons = [refusal, ...items(dig(refusal, 'reasons'))].map((each) => text(dig(each, 'reason')) ?? '');
  if (reasons.some((reason) => QUOTA_REASONS.includes(reason))) return 'Quota';
  return reasons.includes('QueueDoesNotExist') ? 'Queued' : undefined;
}

/** KAI reports neither an admission nor an end, and tells of an eviction only in an Event. */
export const kai: Adapter = {
  link: (pod) => named(annotation(pod, 'pod-group-name')),

  fields(object) {
    const [spec, status] = [dig(object, 'spec'), dig(object, 'status')];
    // There is one for each node pool that has tried it, and the latest is put last.
    const refusal = items(dig(status, 'schedulingConditions')).findLast((each) => dig(each, 'status') !== 'False');
    return {
      minCount: minCountOf(spec),
      queue: text(dig(spec, 'queue')),
      priorityClass: text(dig(spec, 'priorityClassName')),
      admission: admissionOf(refusal, status),
      conditions: newestOf(conditionsOf([refusal])),
    };
  },
};

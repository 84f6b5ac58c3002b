// The objects and texts here follow KAI v0.13.0's status updater.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { kai } from '../../../libs/kube/groups/kai.js';

const refusal = (nodePool: string, reason: string, message = reason): object => ({
  type: 'UnschedulableOnNodePool',
  status: 'True',
  nodePool,
  reason: 'Unschedulable',
  message,
  reasons: [{ reason, message }],
});

const read = (schedulingConditions: object[], allocated?: object) =>
  kai.fields(
    { spec: { minMember: 2, queue: 'research' }, status: { schedulingConditions, resourcesStatus: { allocated } } },
    'PodGroup',
  );

const ADMISSIONS = {
  OverLimit: 'Quota',
  NonPreemptibleOverQuota: 'Quota',
  QueueDoesNotExist: 'Queued',
  PodSchedulingErrors: undefined,
};

it('goes by the node pool that tried it last, whatever the others said', () => {
  const reasons = fc.array(fc.constantFrom(...Object.keys(ADMISSIONS)), { minLength: 1, maxLength: 20 });
  fc.assert(
    fc.property(reasons, (said) => {
      const { admission, conditions } = read(said.map((reason, pool) => refusal(`pool-${pool}`, reason)));
      expect(admission).toBe(ADMISSIONS[said.at(-1)!]);
      expect(conditions!.map(({ message }) => message)).toEqual([said.at(-1)]);
    }),
    { seed: 13, numRuns: 100 },
  );
});

it('does not blame the quota for a refusal that was left behind when the group got its nodes', () => {
  const said = [refusal('default', 'OverLimit', 'research quota has reached the allowable limit of GPUs.')];
  expect(read(said, {}).admission).toBe('Quota');
  expect(read(said, { 'nvidia.com/gpu': '4' }).admission).toBeUndefined();
});

it('says nothing of a group that was never refused', () => {
  expect(read([])).toMatchObject({ minCount: 2, queue: 'research', admission: undefined, conditions: [] });
});

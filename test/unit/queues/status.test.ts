import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { kindOf } from '../../../libs/domain/kinds/index.js';
import { queueStatusOf, tightestOf } from '../../../libs/domain/queue/status.js';
import { subjectKey, subjectOf } from '../../../libs/domain/subject.js';
import { frame, jsonLines, read, slimmed } from '../kube/wire.js';
import { clusterQueue, GPU, gpus, kai, kueue, using, volcano } from './objects.js';

const quotaOf = (object) => queueStatusOf(object).quotas.find(({ resource }) => resource === GPU);
const inactive = (reason: string) => ({ conditions: [{ type: 'Active', status: 'False', reason, message: 'why' }] });

describe('a ClusterQueue', () => {
  it.each([
    ['outside a cohort, over a lowered quota', {}, {}, { limit: 8, borrowed: 0 }],
    ['in a cohort', {}, { cohortName: 'all' }, { limit: null, borrowed: 4 }],
    ['in a cohort of v1beta1', { borrowingLimit: '6' }, { cohort: 'all' }, { limit: 14, borrowed: 4 }],
    ['that may borrow nothing', { borrowingLimit: 0 }, { cohortName: 'all' }, { limit: 8, borrowingLimit: 0 }],
  ])('%s', (_name, quota, spec, expected) => {
    const kept = clusterQueue({ nominalQuota: '8', ...quota }, spec, using(12));
    expect(quotaOf(kept)).toMatchObject({ flavor: 'h100', nominal: 8, used: 12, ...expected });
  });

  it('has no known use until its controller reports', () => {
    expect(quotaOf(clusterQueue({ nominalQuota: 8 }))).toMatchObject({ used: null, borrowed: null });
    expect(quotaOf(clusterQueue({ nominalQuota: 8 }, {}, using(0)))).toMatchObject({ used: 0 });
  });

  it.each([
    [{ stopPolicy: 'None' }, {}, 'Open'],
    [{ stopPolicy: 'Hold' }, {}, 'Held'],
    [{ stopPolicy: 'HoldAndDrain' }, inactive('Stopped'), 'Draining'],
    [{ stopPolicy: 'None' }, inactive('Stopped'), 'Open'],
    [{}, inactive('FlavorNotFound'), 'Inactive'],
  ])('with %j and %j is %s', (spec, status, state) => {
    expect(queueStatusOf(clusterQueue({}, spec, status)).state).toBe(state);
  });

  it('does not take use that was cut off for none', () => {
    const resources = Array.from({ length: 3000 }, (_, index) => ({
      name: `a.io/r${index}`,
      nominalQuota: 1,
      total: 1,
    }));
    const flavors = [{ name: 'f', resources }];
    const kept = slimmed(
      kueue('ClusterQueue')(
        { resourceGroups: [{ flavors }] },
        { flavorsReservation: [{ name: 'f', resources: resources.toReversed() }] },
      ),
    );
    expect(JSON.stringify(kept).length).toBeLessThan(140_000);
    expect(queueStatusOf(kept).quotas[0]).toMatchObject({ nominal: 1, used: null });
  });
});

it("reads Volcano's capability as a limit, and its missing counts as unknown", () => {
  const spec = { capability: { [GPU]: '8', cpu: '0' }, deserved: { [GPU]: '4' } };
  const status = queueStatusOf(slimmed(volcano(spec, { state: 'Closing', allocated: { [GPU]: '6', cpu: '1500m' } })));
  expect(status).toMatchObject({ system: 'volcano', state: 'Closed', reason: 'Closing', pending: null });
  expect(status.quotas).toMatchObject([
    { resource: 'cpu', limit: null, used: 1.5 },
    { resource: GPU, nominal: 4, limit: 8, used: 6, borrowed: 2 },
  ]);
  expect(tightestOf(status.quotas)?.resource).toBe(GPU);
  expect(slimmed(volcano({}, { running: 2, inqueue: 1 }))).toMatchObject({ pending: 0, admitted: 3 });
});

it("does not take the sums in Volcano's root for a quota", () => {
  const root = volcano({ deserved: { [GPU]: '0' } }, { allocated: { [GPU]: '6' } }, { name: 'root' });
  expect(quotaOf(slimmed(root))).toMatchObject({ nominal: null, used: 6, borrowed: null });
});

it("converts KAI's units, keeps parts of a GPU, and reads -1 as unlimited", () => {
  const resources = {
    gpu: { quota: 0.5, limit: -1 },
    cpu: { quota: '1500', limit: null },
    memory: { quota: -1, limit: 2000 },
  };
  expect(queueStatusOf(slimmed(kai({ resources }, { allocated: { [GPU]: '700m' } }))).quotas).toMatchObject([
    { resource: 'cpu', nominal: 1.5, limit: 0, used: 0 },
    { resource: 'memory', nominal: null, limit: 2e9, borrowed: null },
    { resource: GPU, nominal: 0.5, limit: null, used: 0.7, borrowed: 0.2 },
  ]);
});

it('keeps apart the queues of one name in different systems', () => {
  const objects = [volcano({}), kai({}), kueue('ClusterQueue')({}), kueue('Cohort')({})];
  expect(new Set(objects.map((object) => subjectKey(subjectOf(slimmed(object))))).size).toBe(4);
});

it('records no update that changes nothing kept', async () => {
  const local = (resourceVersion: string, spec: object, pendingWorkloads: number) =>
    frame(kueue('LocalQueue')(spec, { pendingWorkloads }, { namespace: 'ml', resourceVersion }), 'MODIFIED');
  const share = (resourceVersion: string, total: number, weightedShare: number) =>
    frame(
      kueue('ClusterQueue')({}, { ...using(total), fairSharing: { weightedShare } }, { resourceVersion }),
      'MODIFIED',
    );
  const versionsOf = async (frames: object[]) => (await read(jsonLines(frames))).all.map(({ rv }) => rv);
  expect(await versionsOf([local('1', {}, 0), local('2', {}, 1), local('3', { stopPolicy: 'Hold' }, 1)])).toEqual([
    '1',
    '3',
  ]);
  expect(await versionsOf([share('1', 4, 0), share('2', 4, 9), share('3', 8, 9)])).toEqual(['1', '3']);
});

it('gives a valid observation and no negative amount, whatever stands for an amount', () => {
  const junk = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.double(), fc.constantFrom('8', '500m', '1Ei', '-1', '1e99'));
  fc.assert(
    fc.property(junk, junk, junk, (a, b, c) => {
      const quota = { nominalQuota: a, borrowingLimit: b };
      for (const kept of [
        clusterQueue(quota, { cohortName: c }, { flavorsReservation: gpus({ total: c }) }),
        slimmed(volcano({ capability: { cpu: a }, deserved: b }, { allocated: { cpu: c }, pending: a })),
        slimmed(kai({ resources: { memory: { quota: a, limit: b }, gpu: c } }, { allocated: { memory: c } })),
      ]) {
        expect(kindOf(kept).schema.safeParse(JSON.parse(JSON.stringify(kept))).error).toBeUndefined();
        for (const { flavor, resource, ...amounts } of queueStatusOf(kept).quotas)
          expect(Object.values(amounts).filter((value) => value !== null && !(value >= 0))).toEqual([]);
      }
    }),
    { seed: 15, numRuns: 200 },
  );
});

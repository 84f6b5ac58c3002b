import { describe, expect, it } from 'vitest';
import { storeQueries } from '../../apps/api/queries/store.js';
import { readSamples } from '../../libs/queries/stats/samples.js';
import { useImports } from '../support/files.js';
import { at, event, list, pod, pretty, slimmed } from '../unit/kube/wire.js';

const record = useImports();
const { load, pods } = record;
const ask = () => storeQueries(record.store.db, { keyFile: 'unused' });

const exactly = (clock) => at(`${clock}.000000`);
const FRIDAY = '2026-03-05T10:00:00Z';
const THURSDAY = '2026-03-04T10:00:00.000000Z';
const message = '0/1 nodes are available: 1 Insufficient cpu.';

const pending = (name, time, metadata = {}) =>
  pod(name, {
    metadata: { ownerReferences: [{ kind: 'Job', name: 'etl', controller: true }], ...metadata },
    status: {
      conditions: [
        { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message, lastTransitionTime: time },
      ],
    },
  });
const bound = (name, time, metadata = {}) =>
  pod(name, {
    metadata,
    spec: { nodeName: 'n' },
    status: { conditions: [{ type: 'PodScheduled', status: 'True', lastTransitionTime: time }] },
  });
const dump = (...items) => pretty(list(items));
const watched = (to) => ({
  observation: {
    ...{ v: 1, type: 'mark', cluster: '', at: to },
    spans: [{ resource: 'pods', state: 'Watched', from: exactly('09:00:00'), to }],
  },
  seen: { at: to, via: 'watch', by: 'test' },
});

describe('a Pod that is pending in an old dump', () => {
  const cluster = 'dumps';
  const old = bound('old', at('10:02:00'));

  it('has waited to the end of that dump', async () => {
    await load(cluster, dump(pending('a', at('10:00:00')), old));
    expect(await pods(cluster, { name: 'a' })).toMatchObject([{ waitSeconds: 120, waitEndedAt: null }]);
  });

  it('waits no longer for a later dump that begins alike', async () => {
    const fresh = pending('b', FRIDAY, { creationTimestamp: '2026-03-05T09:59:00Z', ownerReferences: [] });
    await load(cluster, dump(old, fresh));
    const to = exactly('10:02:00');
    expect(await pods(cluster, { outcome: 'Pending' })).toMatchObject([
      { name: 'a', waitSeconds: null, minWaitSeconds: 120, estimated: ['waitEndedAt'], blockers: [{ to }] },
      { name: 'b', waitSeconds: 60 },
    ]);
    const names = async (query) => (await pods(cluster, query)).map(({ name }) => name);
    expect(await names({ sort: '-waitSeconds' })).toEqual(['old', 'b', 'a']);
    expect(await names({ minWait: 121 })).toEqual([]);
    expect(await names({ pendingAt: THURSDAY })).toEqual([]);
    expect(await names({ pendingAt: exactly('10:01:00') })).toEqual(['a', 'old']);
    expect(await names({ since: THURSDAY, waited: true })).toEqual(['b']);
  });

  it('counts for no more in the figures', async () => {
    const { total } = await ask().waitStats('all', { cluster, threshold: 300 });
    expect(total).toMatchObject({ longestWaitingSeconds: 120, beyond: 0, blockers: [{ pods: 2, pending: 1 }] });
    expect(total.phases.find(({ phase }) => phase === 'blocked')!.seconds).toBe(120);
    const { pods: waited, series } = await ask().overview('all', {
      cluster,
      since: THURSDAY,
      until: '2026-03-05T00:00:00Z',
    });
    expect([waited, series]).toEqual([0, []]);
    const samples = await readSamples(record.store.db);
    expect(samples.find(({ gauge }) => gauge === 'podtrail_oldest_waiting_pod_seconds')!.value).toBe(60);
  });

  it('is told as it was last seen', async () => {
    expect((await ask().podStory('all', { cluster, uid: 'uid-a' })).story.headline).toMatch(
      /^shop\/a had waited at least 2m when it was last seen, at 2026-03-01 10:02:00 UTC, blocked by insufficient cpu\.$/,
    );
    const { story } = await ask().workloadStory('all', { cluster, namespace: 'shop', kind: 'Job', name: 'etl' });
    expect(story.headline).toContain('had 1 Pod held up for 2m, up to the end of the record');
    expect(JSON.stringify(story.sections)).toContain('1 pending when last seen');
    expect((await ask().report('all', { cluster })).story.headline).toContain(
      '1 still pending, 1 pending when last seen',
    );
  });

  it('has waited until its own last Event', async () => {
    await load(cluster, dump(event({ lastTimestamp: at('10:20:00'), firstTimestamp: at('10:00:00'), count: 5 })));
    expect(await pods(cluster, { name: 'a' })).toMatchObject([{ waitSeconds: null, minWaitSeconds: 1200 }]);
  });
});

it('measures a wait to where the watch stopped, and on once it is back', async () => {
  const cluster = 'stopped';
  const seen = { at: exactly('10:00:00'), via: 'watch', by: 'test' } as const;
  await record.record(
    cluster,
    { observation: slimmed(pending('a', at('10:00:00'))), seen },
    watched(exactly('11:00:00')) as any,
  );
  await load(cluster, dump(bound('b', FRIDAY, { creationTimestamp: FRIDAY })));
  expect(await pods(cluster, { name: 'a' })).toMatchObject([{ waitSeconds: null, minWaitSeconds: 3600 }]);
  await record.record(cluster, watched('2026-03-05T10:00:00.000000Z') as any);
  expect(await pods(cluster, { name: 'a' })).toMatchObject([{ waitSeconds: 4 * 86_400 }]);
});

it('neither lets a gang of an old dump wait on, nor finds that it held nodes for long', async () => {
  const cluster = 'gang';
  const metadata = { labels: { 'scheduling.x-k8s.io/pod-group': 'g' }, ownerReferences: [] };
  const gang = {
    ...{ apiVersion: 'scheduling.x-k8s.io/v1alpha1', kind: 'PodGroup', spec: { minMember: 2 } },
    metadata: { name: 'g', namespace: 'shop', uid: 'uid-g', resourceVersion: '1', creationTimestamp: at('10:00:00') },
  };
  const members = [bound('a', at('10:00:01'), metadata), pending('b', at('10:00:01'), metadata)];
  await load(cluster, dump(gang, ...members, bound('other', at('10:02:00'))));
  await load(cluster, dump(bound('later', FRIDAY, { creationTimestamp: FRIDAY })));
  const { items } = await ask().groups('all', { cluster });
  expect(items).toMatchObject([{ queueLatencySeconds: 120, lastSeenAt: exactly('10:02:00') }]);
  expect((await ask().groupStats('all', { cluster })).total.longestWaitingSeconds).toBe(120);
  const { story } = await ask().groupStory('all', { id: items[0]!.id });
  expect(story.headline).toContain('had waited at least 2m when it was last seen');
  expect((await ask().findings('all', { cluster })).items).toEqual([]);

  const involvedObject = { kind: 'Pod', namespace: 'shop', name: 'b', uid: 'uid-b' };
  await load(
    cluster,
    dump(event({ involvedObject, firstTimestamp: at('10:00:01'), lastTimestamp: at('10:20:00'), count: 5 })),
  );
  expect((await ask().findings('all', { cluster })).items).toMatchObject([{ kind: 'PartialGang' }]);
});

import { describe, expect, it } from 'vitest';
import type { Access } from '../../libs/domain/responses.js';
import { storeQueries } from '../../apps/api/queries/store.js';
import { allPages } from '../support/asking.js';
import { IMPORTED } from '../support/builders.js';
import { useImports } from '../support/files.js';
import { at, audit, event, frame, jsonLines, node, pod, slimmed } from '../unit/kube/wire.js';

const record = useImports();
const { load, pods, timeline } = record;
const ask = () => storeQueries(record.store.db, { keyFile: 'unused' });

const exactly = (clock) => at(`${clock}.000000`);
const condition = (type, status, clock, more = {}) => ({ type, status, lastTransitionTime: at(clock), ...more });
const NO_CPU = '0/1 nodes are available: 1 Insufficient cpu.';
const KUBELET = { source: { component: 'kubelet', host: 'n' } };

const told = (name, reason, message, clock, { uid = `uid-${name}`, ...more }: any = {}) =>
  event({
    metadata: { uid: `${name} ${reason} ${clock}`, namespace: 'shop' },
    involvedObject: { kind: 'Pod', namespace: 'shop', name, uid },
    ...{ reason, message, lastTimestamp: at(clock), ...more },
  });
const scheduled = (name, clock) => told(name, 'Scheduled', `Successfully assigned shop/${name} to n`, clock);
const bound = (name, clock, { metadata = {}, conditions = [], ...status }: any = {}) =>
  pod(name, {
    metadata,
    spec: { nodeName: 'n' },
    status: { ...status, conditions: [condition('PodScheduled', 'True', clock), ...conditions] },
  });

async function storyOf(cluster, uid = 'uid-a') {
  const { headline, sections } = (await ask().podStory('all', { cluster, uid })).story;
  return [headline, ...sections.flatMap(({ lines }) => lines.map(({ text }) => text))].join('\n');
}

describe('a Pod known only from Events', () => {
  const cluster = 'events';
  const [seen, quick, slow] = ['aaaaa', 'q2x7k', 'zz9hw'].map((suffix) => `web-6d5f7c9b8d-${suffix}`);
  const metadata = {
    labels: { 'pod-template-hash': '6d5f7c9b8d' },
    ownerReferences: [{ kind: 'ReplicaSet', name: 'web-6d5f7c9b8d', controller: true }],
  };
  const names = (items) => items.map(({ name }) => name);

  it('has no wait, and holds its node until its last Event', async () => {
    await load(
      cluster,
      jsonLines([
        bound(seen, '10:00:20', { metadata }),
        scheduled(quick, '10:00:05'),
        told(quick, 'Killing', 'Stopping container secret-name', '10:40:00', KUBELET),
        told(slow, 'FailedScheduling', NO_CPU, '10:00:00'),
        scheduled(slow, '10:05:00'),
        told('web-api-0', 'Unhealthy', 'Readiness probe failed', '10:30:00', KUBELET),
      ]),
    );
    expect(await pods(cluster)).toMatchObject([
      { name: seen, waitSeconds: 20, minWaitSeconds: 20, estimated: [] },
      { name: quick, waitSeconds: null, minWaitSeconds: 0, endedAt: exactly('10:40:00'), phases: [] },
      { name: slow, waitSeconds: null, minWaitSeconds: 300, estimated: ['createdAt', 'endedAt'] },
      { name: 'web-api-0', outcome: 'Bound', node: 'n', waitSeconds: null },
    ]);
    const { items } = await record.ask.placements('all', { cluster, node: 'n', at: exactly('10:35:00') });
    expect(items.map(({ podName }) => podName).sort()).toEqual([seen, quick]);
    expect(await storyOf(cluster, `uid-${slow}`)).toContain('waited at least 5m, blocked by insufficient cpu');
    expect(slimmed(told(quick, 'Killing', 'secret', '10:40:00', KUBELET), { signsOfLife: true }).message).toBe('');
  });

  it.each(['waitSeconds', '-waitSeconds'] as const)('comes last by %s, on every page', async (sort) => {
    const query = { cluster, sort, namePrefix: 'web-6', limit: 1 };
    const pages = await allPages((cursor) => record.ask.pods('all', { ...query, cursor }));
    const unknown = sort === 'waitSeconds' ? [quick, slow] : [slow, quick];
    expect(names(pages.flatMap(({ items }) => items))).toEqual([seen, ...unknown]);
  });

  it('counts in filters and statistics only for what is certain', async () => {
    expect(names(await pods(cluster, { minWait: 60 }))).toEqual([slow]);
    const { total } = await ask().waitStats('all', { cluster, threshold: 30 });
    expect(total).toMatchObject({ bound: 4, unmeasured: 3, p50: 20, max: 20, within: 1, beyond: 1 });
  });

  it('is counted to the workload that it is named after, and to no other', async () => {
    const { pods, story } = await ask().workloadStory('all', {
      cluster,
      namespace: 'shop',
      kind: 'deploy',
      name: 'web',
    });
    expect(names(pods).sort()).toEqual([seen, quick, slow]);
    expect(story.sections.find(({ topic }) => topic === 'summary')!.lines[0]!.text).toContain(
      '2 known only from Events, and inferred from the name',
    );
    const { matches } = await ask().lookup('all', { cluster, target: 'shop/web-api' });
    expect(matches).toMatchObject([{ type: 'workload', kind: 'StatefulSet', name: 'web-api' }]);
  });
});

describe('a Pod known only from its last state', () => {
  const running = (restartCount, startedAt, readyAt) =>
    bound('a', '10:22:00', {
      phase: 'Running',
      startTime: at('10:22:00'),
      containerStatuses: [{ name: 'main', restartCount, state: { running: { startedAt: at(startedAt) } } }],
      conditions: [condition('Ready', 'True', readyAt)],
    });

  it('waited for a cause that is not on record', async () => {
    await load('dump', jsonLines([running(0, '10:22:03', '10:22:08')]));
    expect((await timeline('dump')).pod.phases.map(({ phase }) => phase)).toEqual(['unknown', 'starting']);
    const story = await storyOf('dump');
    expect(story).toContain('22m for a cause that is not on record');
    expect(story).toContain('Started 3s later and was ready 8s later');
  });

  it('was ready then, and is only inferred not to have been before', async () => {
    await load('prompt', jsonLines([running(0, '10:22:03', '10:22:04')]));
    const readiness = async (cluster) => (await timeline(cluster)).entries.find(({ kind }) => kind === 'Ready')!;
    expect(await readiness('dump')).toMatchObject({ at: exactly('10:22:08'), timeSource: 'cluster', inferred: true });
    expect((await readiness('prompt')).inferred).toBeUndefined();
  });

  it.each([
    ['restarted', running(3, '23:00:00', '23:00:05'), 'Started and was ready at a time not on record'],
    ['relapsed', running(0, '10:22:03', '23:00:05'), 'Started 3s later and was ready at a time not on record'],
  ])('has no first readiness if it may have %s', async (cluster, version, sentence) => {
    await load(cluster, jsonLines([version]));
    expect(await storyOf(cluster)).toContain(sentence);
  });

  it("does not take years to start by a kubelet's wrong clock", async () => {
    const version = JSON.stringify(running(0, '11:11:11', '11:11:11')).replaceAll('2026-03-01T11', '2096-03-01T11');
    const heartbeat = { type: 'Ready', status: 'True', lastHeartbeatTime: '2096-03-01T11:00:00Z' };
    const host = node('n', { metadata: { creationTimestamp: at('09:00:00') }, status: { conditions: [heartbeat] } });
    await load('ahead', jsonLines([JSON.parse(version), host]));
    expect(await storyOf('ahead')).toContain('Started and was ready at a time not on record');
    const { total } = await ask().waitStats('all', { cluster: 'ahead' });
    expect(total.phases.map(({ phase, seconds }) => [phase, seconds])).toEqual([['unknown', 1320]]);
    const { items } = await ask().nodes('all', { cluster: 'ahead' });
    expect(items).toMatchObject([{ since: exactly('09:00:00'), ready: true }]);
  });

  it('has not waited since 1970 if it holds no time', async () => {
    const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: NO_CPU }];
    const undated = pod('a', { metadata: { creationTimestamp: undefined }, status: { conditions } });
    await load('undated', jsonLines([undated, bound('b', '10:00:01')]));
    expect((await timeline('undated')).pod).toMatchObject({ outcome: 'Pending', waitSeconds: null, minWaitSeconds: 0 });
    expect((await ask().waitStats('all', { cluster: 'undated' })).total).toMatchObject({ beyond: 0, waiting: 1 });
    const { story } = await ask().podStory('all', { cluster: 'undated', uid: 'uid-a' });
    expect(story.headline).toBe('shop/a was pending, and had waited an unknown time, blocked by insufficient cpu.');
    expect(JSON.stringify(story)).not.toContain('1970');
  });
});

describe('Events that name no version', () => {
  const NO_MEMORY = NO_CPU.replace('cpu', 'memory');
  const conditions = [condition('PodScheduled', 'False', '10:00:00', { reason: 'Unschedulable', message: NO_CPU })];
  const repeated = (message, from, to) =>
    told('a', 'FailedScheduling', message, to, { firstTimestamp: at(from), count: 9 });
  const memory = repeated(NO_MEMORY, '10:00:00', '10:18:00');
  const blockersIn = async (cluster) =>
    (await timeline(cluster)).pod.blockers.map(({ resource, from }) => `${resource} ${from.slice(11, 19)}`);

  it.each([
    ['with-event', [told('a', 'FailedScheduling', NO_CPU, '10:19:00')], 'cpu 10:19:00'],
    ['without-event', [], 'cpu 10:18:00'],
  ])("come before the last words of a dump's condition (%s)", async (cluster, more, last) => {
    await load(cluster, jsonLines([pod('a', { status: { conditions } }), memory, ...more, bound('b', '10:20:00')]));
    expect(await blockersIn(cluster)).toEqual(['memory 10:00:00', last]);
    expect(await storyOf(cluster)).toContain('mostly blocked by insufficient memory, now blocked by insufficient cpu');
  });

  it('blame the cause that went on, not the one that came between', async () => {
    await load('between', jsonLines([bound('a', '10:19:00'), memory, repeated(NO_CPU, '10:02:00', '10:03:00')]));
    expect(await blockersIn('between')).toEqual(['memory 10:00:00', 'cpu 10:02:00', 'memory 10:03:00']);
    expect(await storyOf('between')).toContain('waited 19m, mostly blocked by insufficient memory');
  });

  it('tell of the cordon that stood for most of the wait', async () => {
    const affinity = "0/3 nodes are available: 2 node(s) didn't match Pod's node affinity/selector, 1 node(s) ";
    const cordoned = repeated(`${affinity}were unschedulable.`, '10:00:00', '10:15:00');
    const tainted = told('a', 'FailedScheduling', `${affinity}had untolerated taint(s).`, '10:18:59');
    await load('cordon', jsonLines([bound('a', '10:19:00'), cordoned, tainted]));
    expect(await storyOf('cordon')).toContain(
      'waited 19m, blocked by node affinity, or cordons on the nodes that match',
    );
  });

  it('take back an announced eviction if a container starts long after', async () => {
    const announced = told('a', 'ScaleDown', 'deleting pod for node scale down', '10:10:00');
    await load(
      'lives',
      jsonLines([scheduled('a', '10:00:01'), announced, told('a', 'Started', '', '11:00:00', KUBELET)]),
    );
    expect((await timeline('lives')).kinds).toEqual(['Created', 'Bound']);
  });
});

describe('a static Pod', () => {
  const [before, after] = ['a', 'b'].map((digit) => digit.repeat(32));
  const mirror = (uid, hash, clock, resourceVersion) =>
    pod('a', {
      metadata: {
        uid,
        resourceVersion,
        creationTimestamp: at(clock),
        annotations: { 'kubernetes.io/config.mirror': hash },
      },
      spec: { nodeName: 'n' },
    });
  const trouble = (hash, reason, clock) => told('a', reason, 'no luck', clock, { uid: hash, ...KUBELET });
  const lines = [
    frame(mirror('old', before, '10:00:00', '1')),
    trouble(before, 'FailedMount', '10:00:03'),
    // The kubelet acts on a changed manifest before it replaces the mirror.
    trouble(after, 'FailedCreatePodSandBox', '10:09:58'),
    frame(mirror('new', after, '10:10:00', '2')),
  ];

  it.each([
    ['at once', [jsonLines(lines)]],
    ['a line at a time, backwards', lines.toReversed().map((line) => jsonLines([line]))],
  ])('is one with the mirror that has its hash (%s)', async (cluster, files) => {
    await load(cluster, ...files);
    expect(await pods(cluster)).toMatchObject([{ uid: 'old' }, { uid: 'new', deletedAt: null, waitSeconds: 0 }]);
    const reasons = async (uid) => (await timeline(cluster, uid)).entries.flatMap(({ reason }) => reason ?? []);
    expect([await reasons('old'), await reasons('new')]).toEqual([['FailedMount'], ['FailedCreatePodSandBox']]);
  });

  it('is no second Pod where an earlier release stored the hash as a uid', async () => {
    const { configHash, regarding, ...rest } = slimmed(trouble(before, 'FailedMount', '10:00:03'));
    const observations = [slimmed(lines[0].object), { ...rest, regarding: { ...regarding, uid: configHash } }];
    await record.record('released', ...observations.map((observation) => ({ observation, seen: IMPORTED })));
    expect(await pods('released')).toMatchObject([{ uid: 'old', deletedAt: null }]);
  });
});

describe('a name without a Pod', () => {
  const by = (username, verb, resource, clock, more = {}) =>
    audit(verb, resource, {
      auditID: clock,
      user: { username },
      requestReceivedTimestamp: at(clock),
      stageTimestamp: at(clock),
      ...more,
    });
  const traces = async (access: Access = 'all') =>
    (await ask().lookup(access, { cluster: 'names', target: 'shop/a' })).traces;

  it('tells who evicted it and when, and what the log lacks', async () => {
    await load(
      'names',
      jsonLines([
        by('maker', 'create', 'pods', '10:00:00'),
        by('drainer', 'create', 'pods/eviction', '10:30:00'),
        by('system:node:n', 'delete', 'pods', '10:30:04'),
        by('too-late', 'create', 'pods/eviction', '10:30:02', { responseStatus: { code: 429 } }),
      ]),
    );
    const { gaps } = (await record.ask.pods('all', { cluster: 'names', namespace: 'shop' })).coverage;
    expect(gaps.map(({ reason }) => reason)).not.toContain('NeverRecorded');
    const [{ story }] = (await traces())!;
    expect(story.headline).toBe('At 2026-03-01 10:30:00 UTC, a Pod named shop/a was evicted by drainer.');
    expect(story.sections[0].lines[1].text).toContain('at the level Metadata');
    expect(story.sections[1].lines.map(({ text }) => text)).toEqual([
      'It was created by maker.',
      'It was evicted by drainer.',
      'It was not evicted: a request by too-late was refused with 429.',
      'It was deleted by system:node:n.',
    ]);
  });

  it('is told only to those who may see the namespace that it was in', async () => {
    expect(await traces([{ cluster: 'names', namespace: 'bank' }])).toBeUndefined();
    expect(await traces([{ cluster: 'names', namespace: 'shop' }])).toHaveLength(1);
    const metadata = { name: 'shop', uid: 'anew', resourceVersion: '9', creationTimestamp: at('11:00:00') };
    await load('names', jsonLines([{ apiVersion: 'v1', kind: 'Namespace', metadata }]));
    expect(await traces([{ cluster: 'names', namespace: 'shop' }])).toBeUndefined();
  });
});

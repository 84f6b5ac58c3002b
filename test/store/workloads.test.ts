import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { limitSettings } from '../../libs/domain/limit-settings.js';
import type { Envelope, Observation, PodVersion } from '../../libs/domain/observation.js';
import type { Access, Window } from '../../libs/domain/responses.js';
import { verifyStore } from '../../libs/evidence/verify/index.js';
import { useRecord } from '../support/asking.js';
import {
  at,
  boundTo,
  NO_CPU,
  podEvent,
  podVersion,
  recorded,
  second,
  unschedulable,
  watched,
} from '../support/builders.js';
import { mark, nodeVersion, span } from '../support/node-builders.js';

const shared = useRecord();

const QUOTA = 'pods "x" is forbidden: exceeded quota: compute, requested: pods=1, used: pods=1, limited: pods=1';
const OF_WEB = {
  owners: [{ kind: 'ReplicaSet', name: 'web-5d6f4', uid: 'rs' }],
  labels: { 'pod-template-hash': '5d6f4' },
};

const until = (seconds: number) => mark(seconds, span('Watched', -10, seconds));
const web = (seconds: number, fields: object = {}): Envelope => {
  const named = {
    v: 1,
    cluster: '',
    type: 'deployment',
    namespace: 'shop',
    name: 'web',
    uid: 'web',
    created: second(0),
  };
  return watched(
    recorded({ ...named, rv: String(seconds + 1), generation: 1, desired: 2, ...fields } as Observation),
    seconds,
  );
};
const serving = (ready: number, current = ready) => ({ ready, current, updated: current });
const pod = (name: string, created: number, fields: Partial<PodVersion> = {}, rv = 1) =>
  podVersion(created * 10 + rv, { ...OF_WEB, name, uid: name, created: second(created), ...fields });
const pending = (name: string, created: number, fields: Partial<PodVersion> = {}) =>
  pod(name, created, { scheduled: unschedulable(NO_CPU, created), ...fields });
const bound = (name: string, created: number, seconds: number) => pod(name, created, boundTo('node-a', seconds), 2);
const refusal = (seconds: number) =>
  podEvent('FailedCreate', QUOTA, seconds, { regarding: { ...OF_WEB.owners[0]!, namespace: 'shop' } });

const stuck = async (cluster: string, access: Access = 'all') =>
  (await shared.ask.findings(access, { cluster, kind: 'WorkloadStuck' })).items;
const times = async (cluster: string) => (await stuck(cluster)).map((finding) => finding.at).reverse();
const tell = (cluster: string, window: Window = {}, access: Access = 'all') =>
  shared.ask.workloadStory(access, { cluster, namespace: 'shop', kind: 'deploy', name: 'web', ...window });

describe('WorkloadStuck', () => {
  it('shows once the limit has passed, once for all Pods, to their tenant, until later evidence disproves it', async () => {
    const cluster = 'stuck';
    await shared.record(cluster, pending('a', 0), pending('b', 5), until(299));
    expect(await stuck(cluster)).toEqual([]);
    await shared.record(cluster, until(400));
    const message = expect.stringMatching(
      /^Deployment shop\/web was stuck for more than 5m, with 2 Pods held up: .*cpu/,
    );
    expect(await stuck(cluster, [{ cluster, namespace: 'shop' }])).toMatchObject([
      { at: at(300), podUid: 'a', message },
    ]);
    expect(await stuck(cluster, [{ cluster, namespace: 'other' }])).toEqual([]);
    await shared.record(cluster, bound('a', 0, 200), bound('b', 5, 250));
    expect(await stuck(cluster)).toEqual([]);
    await shared.record(cluster, ...limitSettings({ stuckAfter: 100 }, [cluster], Date.parse(at(0))));
    expect(await times(cluster)).toEqual([at(100)]);
  });

  it('keeps the limit under which a wait was watched, and is not judged again after a restart', async () => {
    const cluster = 'limited';
    const limit = (stuckAfter, time) => limitSettings({ stuckAfter }, [cluster], Date.parse(at(time)));
    const [started] = limit(1, -10).map((each) => ({
      ...each,
      observation: { ...each.observation, name: 'recording' },
    }));
    const waits = [pending('a', 0), bound('a', 0, 400), pending('b', 1000), bound('b', 1000, 1150), until(2000)];
    await shared.record(cluster, ...waits, ...limit(100, 900));
    expect(await times(cluster)).toEqual([at(100), at(1100)]);
    await shared.record(cluster, started);
    expect(await times(cluster)).toEqual([at(300), at(1100)]);
    const written = () =>
      shared.store.db.query('SELECT xmin::text FROM findings WHERE cluster = $1 ORDER BY at', [cluster]);
    const before = await written();
    await shared.record(cluster, ...limit(100, 950));
    expect(await written()).toEqual(before);
    await shared.record(cluster, ...limit(5000, 1900));
    expect(await times(cluster)).toEqual([at(300), at(1100)]);
  });

  it('spares Pods that get through one after another, and those that a queue holds', async () => {
    const inTurn = [1, 2, 3, 4].flatMap((turn) => [pending(`p${turn}`, 0), bound(`p${turn}`, 0, turn * 250)]);
    const queued = pod('queued', 0, { owners: [{ kind: 'Job', name: 'queued' }], gates: ['kueue.x-k8s.io/admission'] });
    const gated = pod('gated', 0, { owners: [{ kind: 'Job', name: 'gated' }], gates: ['example.com/approval'] });
    await shared.record('spared', ...inTurn, queued, gated, until(2000));
    expect(await stuck('spared')).toMatchObject([{ podUid: 'gated' }]);
  });

  it('is raised for a Pod that was pending before recording began, but not beyond the end of a file', async () => {
    await shared.record('before', pending('a', -5000, { rv: '1' }), until(0));
    expect(await times('before')).toEqual([at(-4700)]);
    await shared.record(
      'ended',
      pending('a', 0),
      until(100),
      mark(9000, span('Watched', 8000, 9000, { resource: 'nodes' })),
    );
    expect(await stuck('ended')).toEqual([]);
  });

  it('takes a refusal to stand until a Pod is made, whatever the order of arrival', async () => {
    const first = [web(0, serving(1)), refusal(10), web(500, serving(2))];
    const again = [web(900, { desired: 3, ...serving(2) }), refusal(901), web(1000, serving(2))];
    const blocked = pod('pull', 2000, { ...boundTo('node-a', 2000), blocked: ['ImagePullBackOff'] });
    const all = [...first, ...again, watched(blocked, 2000), until(3000)];
    const orders = fc.sample(fc.shuffledSubarray(all, { minLength: all.length }), { seed: 3, numRuns: 2 });
    for (const [index, order] of orders.entries()) {
      for (const each of order) await shared.record(`order${index}`, each);
      expect(await stuck(`order${index}`)).toMatchObject([
        { at: at(2300), message: expect.stringContaining('could not start: ImagePullBackOff') },
        { at: at(310), message: expect.stringContaining('quota compute') },
      ]);
    }
  });

  it('is not said to be absent where workloads could not be read', async () => {
    const watching = ['pods', 'events', 'nodes'].map((resource) => span('Watched', 0, 100, { resource }));
    await shared.record(
      'forbidden',
      mark(100, ...watching, span('Forbidden', 0, 100, { resource: 'deployments.apps' })),
    );
    const { coverage } = await shared.ask.findings('all', {
      cluster: 'forbidden',
      kind: 'WorkloadStuck',
      since: at(10),
      until: at(90),
    });
    expect(coverage.gaps).toContainEqual(
      expect.objectContaining({ resource: 'deployments.apps', reason: 'Forbidden' }),
    );
  });

  it('tells of Pods that run and never become ready, once the controller gives up on them', async () => {
    const conditions = [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded', at: second(600) }];
    const unready = { current: 2, updated: 2, progressDeadlineSeconds: 600 };
    await shared.record('unready', web(0, unready), until(590));
    expect(await stuck('unready')).toEqual([]);
    await shared.record('unready', web(600, { ...unready, conditions }), until(700));
    expect(await times('unready')).toEqual([at(300)]);
    expect((await tell('unready')).story.headline).toContain('0 of 2 Pods ready for 11m40s');
  });
});

describe("a workload's story", () => {
  const cluster = 'story';

  it('is of the window that is asked for', async () => {
    const scaled = { generation: 2, desired: 5 };
    const versions = [
      web(0, serving(2)),
      web(100, { ...scaled, ...serving(2) }),
      web(400, { ...scaled, ...serving(5) }),
    ];
    await shared.record(cluster, ...versions, refusal(101), until(1000));
    const whole = await tell(cluster);
    expect(whole.story.headline).toMatch(/^Deployment shop\/web had 2 of 5 Pods ready for 5m: quota compute/);
    const part = await tell(cluster, { since: at(200), until: at(260) });
    expect(part).toMatchObject({ changes: [], shortfalls: [{ seconds: 60, missing: 3 }], causes: [{ kind: 'Quota' }] });
    expect(part.coverage.complete).toBe(true);
    expect(part.replicas).toEqual([{ at: at(200), desired: 5, ready: 2, updated: 2 }]);
    const after = await tell(cluster, { since: at(500) });
    expect(after).toMatchObject({ shortfalls: [], causes: [] });
    expect(after.story.headline).toMatch(
      /^Nothing on record held up Deployment shop\/web, which had 5 of 5 Pods ready/,
    );
  });

  it("is not another tenant's, nor that of whoever has the namespace's name later", async () => {
    const notFound = { code: 'NOT_FOUND' };
    await expect(tell(cluster, {}, [{ cluster, namespace: 'other' }])).rejects.toMatchObject(notFound);
    const tenant = [{ cluster, namespace: 'shop' }];
    expect((await tell(cluster, {}, tenant)).recorded).toBe(true);
    const reborn = {
      v: 1,
      cluster,
      type: 'namespace',
      name: 'shop',
      uid: 'new',
      rv: '900',
      created: second(900),
    } as const;
    await shared.record(cluster, recorded(reborn));
    await expect(tell(cluster, {}, tenant)).rejects.toMatchObject(notFound);
    await shared.record(cluster, web(950, { uid: 'new', created: second(950), ...serving(2) }));
    expect(await tell(cluster, {}, tenant)).toMatchObject({ causes: [], changes: [{ kind: 'Created', at: at(950) }] });
  });

  it("tells a CronJob's missed runs, though it never made a Job", async () => {
    const named = { namespace: 'shop', name: 'sync', uid: 'sync' };
    const sync = recorded({
      v: 1,
      cluster: '',
      type: 'cronJob',
      ...named,
      rv: '1',
      created: second(0),
      schedule: '@hourly',
    });
    const missed = podEvent('MissSchedule', 'Missed scheduled time to start a job', 60, {
      regarding: { kind: 'CronJob', ...named },
    });
    await shared.record('missed', sync, missed, until(100));
    const ask = (window: Window) =>
      shared.ask.workloadStory('all', { cluster: 'missed', namespace: 'shop', kind: 'cj', name: 'sync', ...window });
    const { story } = await ask({});
    expect(story.headline).toBe('CronJob shop/sync missed a run.');
    expect(story.sections[0]!.lines[0]!.text).toContain('last at 2026-03-01 10:01:00 UTC: "Missed scheduled time');
    expect((await ask({ since: at(70) })).story.headline).not.toContain('missed');
  });

  it('takes no more statements for many pending Pods than for one', async () => {
    const statements = [];
    for (const count of [1, 60]) {
      const pods = Array.from({ length: count }, (_, index) => pending(`p${index}`, 0, { requests: { cpu: 2 } }));
      const nodes = ['a', 'b', 'c'].map((name) =>
        nodeVersion(1, { name, uid: name, allocatable: { cpu: 1, pods: 9 } }),
      );
      await shared.record(`many${count}`, ...nodes, ...pods, until(60));
      const spy = vi.spyOn(shared.store.db, 'query');
      expect((await tell(`many${count}`)).causes).toMatchObject([{ kind: 'TooLarge', pods: count }]);
      statements.push(spy.mock.calls.length);
      spy.mockRestore();
    }
    expect(statements[0]).toBeGreaterThan(0);
    expect(statements[1]).toBe(statements[0]);
  });
});

it('derives all this again to the same', async () => {
  expect(await verifyStore(shared.store.db, {})).toMatchObject({ problems: [] });
});

import { afterAll, beforeAll, expect, it } from 'vitest';
import type { Access } from '../../libs/domain/responses.js';
import { CONCEALED } from '../../libs/domain/coverage/concealing.js';
import { readVerifier } from '../../libs/ledger/keys.js';
import { verifyBundle } from '../../libs/ledger/verify-bundle.js';
import type { Store } from '../../libs/projections/store.js';
import { type Api, startApi } from '../support/api.js';
import { boundTo, podEvent, podVersion } from '../support/builders.js';
import { mark, nodeVersion, span } from '../support/node-builders.js';
import { openTestStore } from '../support/store.js';

const TENANT: Access = [{ cluster: 'default', namespace: 'shop' }];
const owner = { kind: 'Job', name: 'web', uid: 'j1' };
const ofPod = (uid: string) => ({ regarding: { kind: 'Pod', namespace: 'shop', name: uid, uid } });
const named = podEvent('Preempted', 'Preempted by hush/hush-0 on node node-a', 5, { relatedUid: 'p1' });

let store: Store;
let api: Api;

beforeAll(async () => {
  store = await openTestStore();
  await store.append([
    nodeVersion(1),
    podVersion(1, { owner, ...boundTo('node-a', 1) }),
    named,
    podVersion(2, { uid: 'u2', name: 'u2', ...boundTo('node-a', 1) }),
    podEvent('Evict', 'Pod shop/u2 was preempted by higher priority workload hush/pg-hush', 6, ofPod('u2')),
    podVersion(3, { uid: 'u3', name: 'u3', ...boundTo('node-a', 1) }),
    podEvent('Preempted', 'Preempted by shop/friend on node node-a', 7, ofPod('u3')),
    podVersion(4, { uid: 'u4', name: 'u4', ...boundTo('node-a', 1) }),
    podEvent('Preempted', 'Preempted by pod hush/hush-1 on node node-a', 8, ofPod('u4')),
    podVersion(5, { uid: 'u2', name: 'u2', ...boundTo('node-a', 1), removed: true }),
    podVersion(6, { uid: 'u5', name: 'u5', ...boundTo('node-a', 1) }),
    podEvent('Evicted', 'Evicted in favour of hush/hush-2', 9, ofPod('u5')),
    podVersion(7, { uid: 'u5', name: 'u5', ...boundTo('node-a', 1), removed: true }),
    mark(100, span('Imported', 0, 100)),
  ]);
  await store.drain();
  api = await startApi(store);
});
afterAll(() => api.close().then(() => store.close()));

it.each([
  ['podTimeline', { uid: 'u1' }],
  ['podStory', { uid: 'u5' }],
  ['entries', {}],
  ['feed', {}],
  ['nodeStory', { name: 'node-a' }],
  ['report', {}],
  ['timelinesByRef', [{ cluster: 'default', uid: 'u1' }]],
  ['exportBundle', { namespace: 'shop' }],
])("%s does not give a tenant another namespace's preemptor", async (question, query) => {
  const limit = question === 'timelinesByRef' ? 10 : undefined;
  const answer = async (access: Access) => JSON.stringify(await (api.queries as any)[question](access, query, limit));
  expect(await answer(TENANT)).not.toContain('hush');
  if (question === 'report') return;
  expect(await answer(TENANT)).toContain(CONCEALED);
  expect(await answer('all')).toContain('hush');
});

it('shows the rest of the observation, without the bytes that were hashed', async () => {
  const { entries } = await api.queries.podTimeline(TENANT, { uid: 'u1' });
  const id = entries.find(({ kind }) => kind === 'Preempted')!.observations[0]!;
  expect(await api.queries.observation(TENANT, { id })).toMatchObject({
    canonical: null,
    observation: { message: `Preempted by ${CONCEALED} on node node-a` },
  });
  expect((await api.queries.observation('all', { id })).canonical).toContain('hush/hush-0');
});

it("gives a bundle that verifies, says what it leaves out, and keeps the tenant's own names", async () => {
  const bundle = await api.queries.exportBundle(TENANT, { namespace: 'shop' });
  const { key } = await api.queries.ledger(TENANT, {});
  const verdict = verifyBundle(Buffer.from(JSON.stringify(bundle)), [readVerifier(key)!]);
  expect(verdict.problems).toEqual([]);
  expect(verdict.notes.join()).toMatch(/shop\/web-0 \(u1\) were withheld.*Derived 1 Pod timeline/);
  expect(bundle.content.coverage.gaps).toContainEqual(expect.objectContaining({ reason: 'Restricted' }));
  expect(JSON.stringify(bundle)).toContain('shop/friend');
});

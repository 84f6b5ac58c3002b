import { beforeAll, expect, it } from 'vitest';
import { FEED_TYPES } from '../../libs/domain/feed.js';
import type { Access } from '../../libs/domain/responses.js';
import { useRecord } from '../support/asking.js';
import { boundTo, podEvent, podVersion, recorded, second } from '../support/builders.js';
import { declaring, mark, nodeEvent, nodeVersion, span } from '../support/node-builders.js';

// All that the tenant must not see has "secret" in a name, and all that it must see has "mine".

const shared = useRecord();
const TENANT: Access = [{ cluster: 'mine', namespace: 'shop' }];
const REFS = [
  { cluster: 'mine', uid: 'mine' },
  { cluster: 'mine', uid: 'secret-neighbour' },
  { cluster: 'mine', uid: 'secret-predecessor' },
  { cluster: 'secret-cluster', uid: 'secret-namesake' },
];

const pod = (uid: string, fields = {}) =>
  podVersion(9, { uid, name: uid, requests: { cpu: 1 }, features: ['F'], ...boundTo('node-a', 1), ...fields });
const refusal = (namespace: string, name: string, seconds: number) =>
  podEvent('FailedCreate', 'Error creating: exceeded quota', seconds, {
    regarding: { kind: 'Job', namespace, name, uid: name },
  });

beforeAll(async () => {
  await shared.record(
    'mine',
    mark(100, span('Imported', -100, 100)),
    recorded({ v: 1, cluster: '', type: 'namespace', name: 'shop', uid: 'ns2', rv: '5', created: second(0) }),
    nodeVersion(1, declaring(['G'], -50, 'secret-writer')),
    nodeEvent('Cannot disrupt: Pod other/secret-neighbour blocks it', 2),
    pod('mine'),
    pod('secret-neighbour', { namespace: 'other' }),
    pod('secret-predecessor', { created: second(-10) }),
    pod('secret-elsewhere', { namespace: 'other', node: 'node-x' }),
    refusal('other', 'secret-job', 3),
    refusal('shop', 'secret-old-job', -3),
  );
  await shared.record('secret-cluster', nodeVersion(1), pod('secret-namesake'));
});

const QUESTIONS: Record<string, (access: Access) => Promise<unknown>> = {
  clusters: (access) => shared.ask.clusters(access, {}),
  pods: (access) => shared.ask.pods(access, {}),
  entries: (access) => shared.ask.entries(access, {}),
  findings: (access) => shared.ask.findings(access, {}),
  coverage: (access) => shared.ask.coverage(access, {}),
  nodes: (access) => shared.ask.nodes(access, {}),
  nodeTimeline: (access) => shared.ask.nodeTimeline(access, { cluster: 'mine', name: 'node-a' }),
  placements: (access) => shared.ask.placements(access, {}),
  feed: (access) => shared.ask.feed(access, { types: [...FEED_TYPES] }),
  podsByRef: (access) => shared.ask.podsByRef(access, REFS),
  timelinesByRef: (access) => shared.ask.timelinesByRef(access, REFS, 10),
  findingsByRef: (access) => shared.ask.findingsByRef(access, REFS),
};

it.each(Object.entries(QUESTIONS))("%s gives a tenant its own and nobody else's", async (_name, ask) => {
  expect(JSON.stringify(await ask('all'))).toContain('secret');
  for (const access of [TENANT, [...TENANT, { cluster: 'mine', namespace: 'empty' }]]) {
    const answer = JSON.stringify(await ask(access));
    expect(answer).toContain('mine');
    expect(answer).not.toContain('secret');
  }
});

it('answers for what is hidden as for what does not exist', async () => {
  const notFound = { code: 'NOT_FOUND', message: expect.not.stringMatching(/one of.*secret/) };
  for (const { uid } of REFS.slice(1)) {
    await expect(shared.ask.podTimeline(TENANT, { uid })).rejects.toMatchObject(notFound);
    await expect(shared.ask.placements(TENANT, { sharedWith: uid })).rejects.toMatchObject(notFound);
  }
  await expect(shared.ask.pods(TENANT, { cluster: 'secret-cluster' })).rejects.toMatchObject(notFound);
  await expect(shared.ask.nodeTimeline(TENANT, { name: 'node-x' })).rejects.toMatchObject(notFound);
  expect((await shared.ask.pods([], {})).items).toEqual([]);
});

it("gives the others' share of a node as one sum, and keeps a node's findings for the whole cluster's callers", async () => {
  const whole: Access = [{ cluster: 'mine' }];
  expect((await shared.ask.nodes(TENANT, {})).items).toMatchObject([
    { requested: { cpu: 3 }, requestedByOthers: { cpu: 2 }, pods: [{ requests: { cpu: 1 } }] },
  ]);
  expect((await shared.ask.nodes(whole, {})).items).toMatchObject([
    { requested: { cpu: 3 } },
    { name: 'node-x', onRecord: false },
  ]);
  expect((await shared.ask.findings(TENANT, { kind: 'DeclarationTampered' })).items).toEqual([]);
  expect((await shared.ask.findings(whole, { kind: 'DeclarationTampered' })).items).toHaveLength(1);
});

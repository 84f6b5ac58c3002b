import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { addDeadLetters } from '../../libs/eventstore/dead-letters.js';
import { openStore } from '../../libs/projections/store.js';
import { run } from '../stack/services/install.js';
import { scratchDirectory } from '../stack/services/process.js';
import { installPythonGenerator } from '../stack/services/tools.js';
import { binding, story } from '../store/api/story.js';
import { departures, operations } from '../support/api.js';
import { isolatedEnv, startServer, type TestServer } from '../support/cli.js';
import { importFiles } from '../support/import.js';
import { recordingsIn } from '../support/recordings.js';

const AUDIT_TOKEN = 'a-token-for-the-audit-webhook';
const cluster = 'demo';
const POLICY = JSON.stringify({
  apiVersion: 'podtrail/v1',
  kind: 'Policy',
  metadata: { name: 'shop' },
  spec: { namespaces: ['shop'], rules: [{ runsOnlyOn: 'pci=true' }, { sharesNodesOnlyWith: ['kube-system'] }] },
});
const MANIFEST = `
kind: Pod
metadata: { name: new, namespace: shop }
spec: { containers: [{ name: main, resources: { requests: { cpu: '64' } } }] }`;

/** Some reads need a write before them, and what destroys comes last. */
const FIRST = ['addHold'];
const LAST = ['verify', 'releaseHold', 'dismiss', 'erase', 'prune', 'rebuild'];
const rank = ({ operationId }: any) => LAST.indexOf(operationId) + 1 || -Number(FIRST.includes(operationId));
const OPERATIONS = [...operations(), ...operations('post')].sort((a, b) => rank(a) - rank(b));

const cwd = scratchDirectory('python-client').path;
let server: TestServer;
let results: any[];

async function filledStore(): Promise<string> {
  const data = scratchDirectory('python-client-data').path;
  const store = await openStore({ data });
  await importFiles(store, recordingsIn('apps/cli/demo'), cluster);
  await importFiles(store, recordingsIn('test/fixtures/recordings/kueue'), 'batch');
  await addDeadLetters(store.db, [{ source: 'topic', partition: 0, offset: 0, cause: 'It is empty.', value: null }]);
  await store.close();
  return data;
}

/** By operation. One that is not here is called with only `cluster`, so a new one that needs more fails until it is. */
async function argumentsByOperation(): Promise<Record<string, object>> {
  const first = async (route: string) => (await server.get(route)).items[0];
  const pod = await first(`/pods?cluster=${cluster}&cause=Full&outcome=Bound`);
  const [uid, node] = [{ uid: pod.uid }, { name: pod.node }];
  const group = { cluster: 'batch', id: (await first('/groups?cluster=batch&state=Succeeded')).id };
  const { observations } = await first(`/entries?cluster=${cluster}&kind=FilterFailed&namespace=shop`);
  const [kind, name] = (await first(`/entries?cluster=${cluster}&kind=Bound&namespace=search`)).owner.split('/');
  const hold = { kind: 'namespace', target: 'shop' };
  const compared = { compareUntil: '2100-01-01T00:00:00+02:00' };
  const audit = { body: { kind: 'EventList', items: [binding('cart', pod.createdAt)] } };
  return {
    ...Object.fromEntries(['pod', 'podTimeline', 'podExplanation', 'podStory'].map((one) => [one, uid])),
    ...Object.fromEntries(['Timeline', 'Members', 'Explanation', 'Story'].map((one) => [`group${one}`, group])),
    pods: { namespace: ['shop', 'ml'], outcome: ['Bound', 'Pending'], sort: '-waitSeconds', minWait: 0.5 },
    entries: { about: 'all', limit: 1000, since: '2020-01-01T00:00:00Z' },
    finding: { id: (await first(`/findings?cluster=${cluster}`)).id },
    nodeTimeline: node,
    nodeStory: node,
    workloadStory: { namespace: 'search', kind, name },
    lookup: { target: pod.name },
    queues: { cluster: 'batch' },
    queueTimeline: { cluster: 'batch', name: (await first('/queues?cluster=batch')).name },
    waitStats: { groupBy: 'cause', ...compared },
    nominationStats: { groupBy: 'source', ...compared },
    groupStats: { cluster: 'batch', groupBy: 'queue', ...compared },
    usageStats: { groupBy: 'namespace', ...compared },
    rollout: { feature: (await first(`/features?cluster=${cluster}`)).name, ignoreGates: ['A', 'B'] },
    observation: { id: observations[0] },
    consistency: { from: 5 },
    exportBundle: { namespace: 'shop' },
    fit: { body: MANIFEST },
    check: { body: POLICY },
    attest: { body: POLICY },
    import: { cluster: 'more', name: 'story.jsonl', body: story() },
    audit: { cluster: 'audited', ...audit },
    auditCluster: { cluster: 'audited', ...audit },
    addHold: { ...hold, reason: 'case 7' },
    releaseHold: hold,
    dismiss: { id: (await first('/set-aside')).id, reason: 'stray' },
    erase: { id: observations[0], reason: 'a name', dryRun: true },
    prune: { before: '2100-01-01T00:00:00Z', allowShortRetention: true },
  };
}

beforeAll(async () => {
  writeFileSync(path.join(cwd, 'policy.json'), POLICY);
  const flags = ['--no-watch', '--anonymous-admin', '--cluster', cluster, '--policy', path.join(cwd, 'policy.json')];
  server = await startServer([...flags, '--data', await filledStore()], { env: { PODTRAIL_AUDIT_TOKEN: AUDIT_TOKEN } });

  const env = isolatedEnv({ PATH: `${await installPythonGenerator()}${path.delimiter}${process.env.PATH}` });
  const generate = ['generate', '--url', `${server.url}/api/v1/openapi.json`, '--meta', 'none', '--fail-on-warning'];
  await run('openapi-python-client', generate, { cwd, env });

  const known = await argumentsByOperation();
  const calls = OPERATIONS.map(({ operationId: name, 'x-audience': audience }) => ({
    name,
    token: audience === 'webhook' ? AUDIT_TOKEN : 'unused',
    arguments: { cluster, ...known[name] },
  }));
  const refused = { name: 'pod', token: 'unused', arguments: { uid: 'none' } };
  writeFileSync(path.join(cwd, 'calls.json'), JSON.stringify([...calls, refused]));
  copyFileSync(path.join(import.meta.dirname, 'python/call.py'), path.join(cwd, 'call.py'));
  await run('python', ['call.py', server.url], { cwd, env });
  results = JSON.parse(readFileSync(path.join(cwd, 'results.json'), 'utf8'));
}, 600_000);
afterAll(() => server?.stop());

/** Python writes a time with an offset, and leaves out decimals that are all zero. */
const withPythonTimes = (value: unknown) =>
  JSON.parse(JSON.stringify(value).replace(/(T\d\d:\d\d:\d\d)(?:\.000000|(\.\d{6}))?(?:Z|\+00:00)"/g, '$1$2"'));

describe.each(OPERATIONS)('a generated Python client calls $operationId', (operation) => {
  const result = () => results.find(({ name }) => name === operation.operationId);

  it('and reads all of the answer into its models', () => {
    const { status, sent, read, unparsed } = result();
    expect(status, JSON.stringify(sent)).toBe(200);
    expect(departures(operation, sent)).toEqual([]);
    expect(sent.items ?? sent.entries ?? sent.nodes ?? sent.matches ?? sent.incidents ?? sent.gaps).not.toEqual([]);
    expect(unparsed).toEqual([]);
    expect(withPythonTimes(read)).toEqual(withPythonTimes(sent));
  });

  it('and survives new values and fields in it', () => {
    const { sent, laterSent, laterRead } = result();
    expect(laterSent).not.toEqual(sent);
    expect(withPythonTimes(laterRead)).toEqual(withPythonTimes(laterSent));
  });
});

it('was given unknown values where lists of them are known', () => {
  const [pod] = results.find(({ name }) => name === 'pods').laterRead.items;
  expect(pod).toMatchObject({ outcome: 'FromALaterRelease', cause: { kind: 'FromALaterRelease' }, novelty: 1 });
});

it('reads a refusal as a Problem', () => {
  expect(results.at(-1)).toMatchObject({ status: 404, model: 'Problem', read: { code: 'NOT_FOUND' } });
});

it('has no model with a made-up name', () => {
  const names = readdirSync(path.join(cwd, 'podtrail_client/models'));
  expect(names).toContain('pod.py');
  expect(names.filter((name) => /type_\d|response_\d|additional_property/.test(name))).toEqual([]);
});

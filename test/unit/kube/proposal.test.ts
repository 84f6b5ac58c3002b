import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { readProposal, slimmedText } from '../../../libs/kube/proposal.js';

const read = (text: string | Buffer, namespace?: string) => readProposal([Buffer.from(text)], 2 ** 20, namespace);

const container = {
  name: 'main',
  image: 'canary',
  env: [{ name: 'A', value: 'canary' }],
  resources: { limits: { cpu: '2' } },
};
const deployment = (more: object = {}, own: object = container) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { replicas: 3, template: { spec: { containers: [own] } }, ...more },
});
const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'web' }, stringData: { key: 'canary' } };
const { kind, apiVersion, ...untyped } = deployment();

it.each([
  ['YAML', stringify(deployment())],
  ['JSON', JSON.stringify(deployment(), null, 2)],
  ['several documents', `---\n# Source: chart\n${stringify(secret)}---\n---\n${stringify(deployment())}`],
  ['a List', stringify({ apiVersion: 'v1', items: [secret, deployment()], kind: 'List' })],
  ['a typed list', JSON.stringify({ items: [untyped], kind: `${kind}List`, apiVersion })],
  ['UTF-16 with CRLF', Buffer.from(`\ufeff${stringify(deployment()).replaceAll('\n', '\r\n')}`, 'utf16le')],
])('reads %s, and keeps only what bears on placement', async (_form, text) => {
  const proposal = await read(text, 'shop');
  expect(proposal.workloads).toMatchObject([
    { kind: 'Deployment', replicas: 3, pod: { namespace: 'shop', requests: { cpu: 2 }, usualTolerations: true } },
  ]);
  expect(slimmedText(proposal)).not.toContain('canary');
  expect(await read(slimmedText(proposal))).toEqual(proposal);
});

it('frees a Pod that was saved from a cluster of its node, and not one that was written with it', async () => {
  const pod = (metadata: object) =>
    JSON.stringify({ kind: 'Pod', metadata, spec: { nodeName: 'a', containers: [container] } });
  expect((await read(pod({ name: 'web', uid: 'u' }))).workloads[0]!.pod.node).toBeUndefined();
  expect((await read(pod({ name: 'web' }))).workloads[0]!.pod.node).toBe('a');
});

it.each([
  [stringify(secret), /nothing to place/],
  [stringify({ ...deployment(), kind: 'daemonset' }), /misspelt kind. Write DaemonSet/],
  [stringify(untyped), /has no kind/],
  [stringify(deployment({}, { resources: { requests: { memory: '2GB' } } })), /"2GB" of memory, which is no quantity/],
  [stringify(deployment({ replicas: 'many' })), /Give a whole number/],
  [stringify(deployment({ replicas: 1e6 })), /may ask for 100000 Pods/],
  [stringify({ ...deployment(), metadata: { name: 'web', namespace: 'lab' } }), /in the namespace lab, not shop/],
  [`${stringify(secret)}---\nkind: [Pod\n`, /^line 8: .*not valid YAML/],
  [`${stringify(deployment())}---\n`.repeat(51), /50 workloads/],
  [`kind: Pod\n${'# filler\n'.repeat(120_000)}`, /may be 1 MiB long/],
])('refuses what it cannot place (%#)', async (text, message) => {
  await expect(read(text, 'shop')).rejects.toThrow(message);
});

it('reads or refuses any values, and reads back what it slimmed', async () => {
  const names = [
    'affinity',
    'tolerations',
    'volumes',
    'topologySpreadConstraints',
    'resources',
    'nodeSelector',
    'initContainers',
  ];
  const spec = fc.dictionary(fc.constantFrom(...names), fc.jsonValue({ maxDepth: 3 }));
  const property = fc.asyncProperty(spec, fc.jsonValue({ maxDepth: 2 }), async (odd, volumeClaimTemplates) => {
    const text = JSON.stringify(
      deployment({ volumeClaimTemplates, template: { spec: { containers: [container], ...odd } } }),
    );
    const proposal = await read(text).catch((error: unknown) => expect(error).toBeInstanceOf(PodtrailError));
    if (proposal) expect(await read(slimmedText(proposal))).toEqual(proposal);
  });
  await fc.assert(property, { seed: 14, numRuns: 100 });
});

import fc from 'fast-check';
import { expect, it } from 'vitest';
import { obstacleText } from '../../../libs/domain/explanation/obstacles.js';
import { stateWith } from '../replay/builders.js';
import { candidate, explained, GI, node, rule, spreadOver, tenant, ZONE } from './builders.js';

const some = <Value>(...values: Value[]) => fc.constantFrom(...values);
const maybe = <Value>(...values: Value[]) => some<Value | undefined>(undefined, undefined, ...values);

const tenants = fc.oneof(
  fc.record({
    requests: some({ cpu: 0.7 }, { cpu: 1.9, memory: 9 * GI }),
    labels: some({ app: 'web' }, { app: 'db' }),
  }),
  fc.record({
    namespace: some('secret'),
    workload: some('Deployment/secret'),
    labels: some({ app: 'secret' }),
    requests: some({ cpu: 1.3 }),
    hostPorts: some([], ['80/TCP']),
    affinity: maybe({
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          {
            topologyKey: ZONE,
            namespaces: ['shop'],
            labelSelector: { matchExpressions: [{ key: 'secret', operator: 'DoesNotExist' }] },
          },
        ],
      },
    }),
  }),
);

const nodes = fc
  .array(
    fc.record({
      labels: fc.record({ pool: some('a', 'b'), [ZONE]: some('x', 'y') }, { requiredKeys: ['pool'] }),
      taints: some([], [], [], ['gpu:NoSchedule'], ['node.kubernetes.io/not-ready:NoSchedule']),
      cordoned: some(false, false, false, true),
      allocatable: some({ cpu: 2 }, { cpu: 4, pods: 2 }, { cpu: 4 }),
      tenants: fc.array(tenants.map(tenant), { maxLength: 3 }),
    }),
    { minLength: 1, maxLength: 5 },
  )
  .map((all) => all.map((more, index) => node(`n${index}`, more)));

const pods = fc
  .record({
    requests: some({ cpu: 0.3 }, { cpu: 1.5 }, { cpu: 3, memory: 8 * GI }),
    nodeSelector: maybe({ pool: 'a' }, { pool: 'a', [ZONE]: 'x' }),
    affinity: maybe(rule('podAffinity', 'db'), rule('podAntiAffinity', 'web', ZONE)),
    spread: maybe(spreadOver(ZONE)),
    hostPorts: maybe(['80/TCP']),
  })
  .map(candidate);

const forAll = (check: (pod: ReturnType<typeof candidate>, all: ReturnType<typeof node>[]) => void) =>
  fc.assert(fc.property(pods, nodes, check), { seed: 14, numRuns: 500 });

it('has a cause exactly when the funnel leaves no node, and then names a node that reached its last step', () => {
  const kinds = new Set();
  forAll((pod, all) => {
    const { cause, funnel, verdicts } = explained(pod, stateWith(all));
    const fitting = verdicts.filter(({ obstacles }) => obstacles.length === 0).length;
    expect(funnel.at(-1)!.nodes).toBe(fitting);
    expect(cause === null).toBe(fitting > 0);
    if (!cause) return;
    kinds.add(cause.kind);
    expect(verdicts.slice(0, funnel.at(-2)!.nodes).map((verdict) => verdict.node.name)).toContain(cause.node);
  });
  expect(kinds.size).toBeGreaterThanOrEqual(10);
});

it('says the same whatever the order of the nodes', () => {
  forAll((pod, all) => {
    const [one, other] = [all, all.toReversed()]
      .map((order) => explained(pod, stateWith(order)))
      .map(({ cause, funnel, remedies }) => [cause, funnel, remedies.map(({ message }) => message)]);
    expect(other).toEqual(one);
  });
});

it('writes whole sentences, with nothing of another namespace in them', () => {
  forAll((pod, all) => {
    const { cause, funnel, remedies, verdicts } = explained(pod, stateWith(all));
    const obstacles = verdicts.flatMap((verdict) => verdict.obstacles.map(obstacleText));
    const words = [
      cause?.message ?? '',
      ...funnel.map(({ text }) => text),
      ...remedies.map(({ message }) => message),
      ...obstacles,
    ];
    expect(words.join('\n')).not.toMatch(/secret|undefined|null|NaN| {2}|,,|, *$|\d\.\d{4}|-\d/m);
  });
});

it('offers the largest request that fits', () => {
  let offered = 0;
  forAll((pod, all) => {
    const lower = explained(pod, stateWith(all)).remedies.find(({ kind }) => kind === 'LowerRequest');
    if (lower?.amounts?.cpu === undefined) return;
    offered++;
    const there = (more: number) => {
      const requests = { ...pod.requests, ...lower.amounts, cpu: lower.amounts!.cpu! + more };
      return explained({ ...pod, requests }, stateWith(all)).verdicts.find(
        (verdict) => verdict.node.name === lower.node,
      )!;
    };
    expect([there(0).obstacles.length, there(0.001).obstacles.length]).toEqual([0, 1]);
  });
  expect(offered).toBeGreaterThan(10);
});

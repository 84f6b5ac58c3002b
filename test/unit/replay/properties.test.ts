import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseFailure } from '../../../libs/domain/messages/parse.js';
import { checkOf } from '../../../libs/domain/replay/check.js';
import type { Candidate, ClusterState, Replay, StatePart, Tenant } from '../../../libs/domain/replay/model.js';
import { replay } from '../../../libs/domain/replay/replay.js';
import { slim } from '../../../libs/kube/kinds/index.js';
import { NAMESPACES, RandomObjects, STORAGE_CLASSES } from '../../support/random-objects.js';
import { countsOf } from '../../support/scheduler-message.js';
import { byName, nodeWith, podWith, required, stateWith, tenantWith } from './builders.js';

function slimmed(kind: string, object: any, apiVersion = 'v1'): any {
  const metadata = { ...object.metadata, uid: object.metadata.name, resourceVersion: '1' };
  return slim({ ...object, apiVersion, kind, metadata }, { cluster: 'test' })[0];
}

function randomCase(seed: number): { pod: Candidate; state: ClusterState } {
  const random = new RandomObjects(seed);
  const nodes = random.several([2, 4, 6], () => slimmed('Node', random.node()));
  const names = nodes.map(({ name }) => name);
  const storage = random.storage(names);
  const claims = storage.flatMap(({ claim }) => claim ?? []);
  const pod = () => ({ ...slimmed('Pod', random.pod(names, claims)), priority: random.pick([-1, 0, 1]) });
  const tenant = (shape = pod()): Tenant =>
    tenantWith({ hostPorts: [], ...shape }, { terminating: random.chance(0.2), claims: shape.volumeClaims });
  const named = (objects: any[]) => new Map(objects.map((object) => [object.name, object]));
  const state = stateWith(
    nodes.map(({ name, ...node }) =>
      nodeWith(name, {
        ...node,
        tenants: random.several([0, 1, 3], tenant),
        nominated: random.several([0, 0, 1], tenant),
      }),
    ),
    {
      namespaces: new Map(Object.entries(NAMESPACES)),
      claims: named(claims.map((claim) => slimmed('PersistentVolumeClaim', claim))),
      volumes: named(storage.flatMap(({ volume }) => (volume ? slimmed('PersistentVolume', volume) : []))),
      storageClasses: named(STORAGE_CLASSES.map((each) => slimmed('StorageClass', each, 'storage.k8s.io/v1'))),
    },
  );
  return { pod: pod(), state };
}

const CASES = Array.from({ length: 300 }, (_, seed) => randomCase(seed));

/** Everything that a replay says, as a set. */
const factsOf = ({ refusals, verdicts }: Replay): string[] =>
  [
    ...refusals.map((refusal) => JSON.stringify(refusal)),
    ...verdicts.flatMap(({ node, obstacles }) =>
      obstacles.map(({ tenants, ...facts }) => `${node.name} ${JSON.stringify(facts)} ${tenants?.length}`),
    ),
  ].sort();

it('does not depend on the order of nodes, tenants or volumes', () => {
  for (const { pod, state } of CASES) {
    const nodes = state.nodes.toReversed().map((node) => ({ ...node, tenants: node.tenants.toReversed() }));
    const volumes = new Map([...state.volumes].reverse());
    expect(factsOf(replay(pod, { ...state, nodes, volumes }))).toEqual(factsOf(replay(pod, state)));
  }
});

const without = (part: StatePart, state: ClusterState): Partial<ClusterState> => {
  const withTenants = (change: (tenants: Tenant[]) => Tenant[]) => ({
    nodes: state.nodes.map((node) => ({ ...node, tenants: change(node.tenants), nominated: change(node.nominated) })),
  });
  if (part === 'pods') return withTenants(() => []);
  if (part !== 'hostPorts') return { [part]: new Map() };
  return withTenants((tenants) => tenants.map((one) => ({ ...one, shape: { ...one.shape, hostPorts: null } })));
};

it.each<StatePart>(['pods', 'hostPorts', 'namespaces', 'claims', 'volumes', 'storageClasses'])(
  'finds nothing new without the %s, and says so whenever it finds less',
  (part) => {
    const gist = ({ refusals, verdicts }: Replay): string[] => [
      ...refusals.map(({ reason, claim }) => `${reason} ${claim}`),
      ...verdicts.flatMap(({ node, obstacles }) =>
        obstacles.map(({ category, resource, key, claim, port }) =>
          [node.name, category, resource, key, claim, port].join(),
        ),
      ),
    ];
    let vaguer = 0;
    for (const { pod, state } of CASES) {
      const whole = gist(replay(pod, state));
      const less = replay(pod, { ...state, ...without(part, state), lacks: [{ part, reason: 'NotRecorded' }] });
      expect(whole).toEqual(expect.arrayContaining(gist(less)));
      if (gist(less).length === whole.length) continue;
      vaguer++;
      expect(less.notReplayed.filter((plugin) => plugin !== 'NodeVolumeLimits')).not.toEqual([]);
    }
    expect(vaguer).toBeGreaterThan(0);
  },
);

it('agrees with the message that its own counts make, and with no other', () => {
  const failures = CASES.map(({ pod, state }) => replay(pod, state))
    .filter(
      ({ refusals, verdicts }) => refusals.length === 0 && verdicts.every(({ obstacles }) => obstacles.length > 0),
    )
    .map((own) => ({ own, message: `0/${own.verdicts.length} nodes are available: ${countsOf(own).join(', ')}.` }));
  expect(failures.length).toBeGreaterThan(50);
  for (const { own, message } of failures) {
    const agreed = failures.filter((other) => checkOf(own, parseFailure(other.message)).check === 'agrees');
    expect(new Set(agreed.map((other) => other.message))).toEqual(new Set([message]));
  }
});

it('takes any value in any field of a rule', () => {
  const key = fc.constantFrom(
    ...['nodeSelectorTerms', 'matchExpressions', 'matchFields', 'matchLabels', 'key', 'operator', 'values'],
    ...['labelSelector', 'namespaceSelector', 'namespaces', 'topologyKey', 'maxSkew', 'minDomains', 'matchLabelKeys'],
  );
  const { value } = fc.letrec<{ value: any }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(null, true, -1, '', 'host', 'In', 'Gt', '__proto__', 'toString'),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, tie('value'), { maxKeys: 5 }),
    ),
  }));
  const holds = fc.property(value, (rule) => {
    const affinity = { nodeAffinity: required(rule), podAffinity: required([rule]), podAntiAffinity: required([rule]) };
    const spread = [{ ...rule, whenUnsatisfiable: 'DoNotSchedule' }];
    const state = stateWith([nodeWith('a', { tenants: [tenantWith({ affinity })] })], {
      claims: byName('claim', { data: { volume: 'disk', phase: 'Bound' } }),
      volumes: byName('volume', { disk: { nodeAffinity: rule } }),
    });
    const result = replay(podWith({ affinity, spread, volumeClaims: ['data'] }), state);
    // Nothing such as NaN, which JSON would lose.
    expect(JSON.parse(JSON.stringify(result))).toMatchObject({
      verdicts: [{ obstacles: result.verdicts[0]!.obstacles }],
    });
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
});

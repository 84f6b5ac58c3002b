import { describe, expect, it } from 'vitest';
import { replay } from '../../../libs/domain/replay/replay.js';
import { fitting, nodeWith, obstaclesOf, podWith, required, stateWith, tenantWith, term } from './builders.js';

const nodeTerms = (...nodeSelectorTerms: object[]) => ({ nodeAffinity: required({ nodeSelectorTerms }) });
const named = (name: string) => ({ matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }] });

it("finds every obstacle of a node, in the scheduler's order, and counts it under the first", () => {
  const node = nodeWith('a', { cordoned: true, taints: ['gpu=true:NoSchedule'], labels: { pool: 'etl' } });
  const pod = podWith({ nodeSelector: { pool: 'shop' }, requests: { cpu: 2 }, features: ['Restart'] });
  const [verdict] = replay(pod, stateWith([node])).verdicts;
  expect(verdict!.obstacles).toEqual([
    { category: 'NodeUnschedulable', resource: null },
    { category: 'Taint', resource: null, taint: 'gpu=true:NoSchedule', key: 'gpu' },
    { category: 'NodeAffinity', resource: null, key: 'pool', wanted: 'pool=shop', found: 'etl' },
    { category: 'InsufficientResource', resource: 'cpu', requested: 2, free: 1, allocatable: 1 },
    { category: 'DeclaredFeature', resource: null, feature: 'Restart' },
  ]);
  expect(verdict!.clauses).toEqual([{ category: 'NodeUnschedulable', resource: null, detail: null }]);
});

it('keeps a Pod that names its node off the others', () => {
  expect(obstaclesOf({ node: 'a' }, [nodeWith('a'), nodeWith('b')])).toEqual([
    [],
    [{ category: 'NodeName', resource: null, wanted: 'a', found: 'b' }],
  ]);
});

it.each([
  ['example.com/gpu=a:NoSchedule', 'example.com/gpu', true],
  ['example.com/gpu=a:NoSchedule', '', true],
  ['example.com/gpu=a:NoSchedule', ':NoExecute', false],
  ['example.com/gpu=a:NoExecute', 'example.com/gpu=a:NoExecute/60', true],
  ['gpu=a:NoSchedule', 'gpu=:NoSchedule', false],
  ['gpu:NoSchedule', 'gpu=:NoSchedule', true],
  ['gpu=a:PreferNoSchedule', 'other', true],
  ['sla=950:NoSchedule', 'sla>900', true],
  ['sla=900:NoSchedule', 'sla>900', false],
  ['sla=-5:NoSchedule', 'sla<0:NoSchedule', true],
  ['sla=0950:NoSchedule', 'sla>900', false],
  ['sla=9223372036854775808:NoSchedule', 'sla>900', false],
])('the taint %s and the toleration "%s": %s', (taint, toleration, fits) => {
  expect(fitting({ tolerations: [toleration] }, [nodeWith('a', { taints: [taint] })])).toEqual(fits ? ['a'] : []);
});

it('lets the usual tolerations pass only the taints that evict', () => {
  const nodes = ['NoExecute', 'NoSchedule'].map((effect) =>
    nodeWith(effect, { taints: [`node.kubernetes.io/unreachable:${effect}`] }),
  );
  expect(fitting({ usualTolerations: true }, nodes)).toEqual(['NoExecute']);
});

describe('node affinity', () => {
  it('gives what is unmet of the nearest term', () => {
    const zone = { key: 'zone', operator: 'In', values: ['a', 'b'] };
    const affinity = nodeTerms(
      { matchExpressions: [zone, { key: 'gpu', operator: 'Exists' }] },
      { matchExpressions: [{ key: 'generation', operator: 'Gt', values: ['7'] }] },
    );
    expect(obstaclesOf({ affinity }, [nodeWith('a', { labels: { generation: '07' } })])).toEqual([
      [{ category: 'NodeAffinity', resource: null, key: 'generation', wanted: 'generation>7', found: '07' }],
    ]);
  });

  it('matches no node with an empty term, and takes no inherited property for a label', () => {
    expect(fitting({ affinity: nodeTerms({}) }, [nodeWith('a')])).toEqual([]);
    const exists = { matchExpressions: [{ key: 'constructor', operator: 'Exists' }] };
    expect(fitting({ affinity: nodeTerms(exists) }, [nodeWith('a')])).toEqual([]);
  });

  it("counts the nodes that a DaemonSet's Pod does not name apart, whatever else is wrong with them", () => {
    const nodes = ['a', 'b'].map((name) => nodeWith(name, { cordoned: true }));
    const details = (affinity: any) =>
      replay(podWith({ affinity }), stateWith(nodes)).verdicts.map(({ clauses }) => clauses[0]!.detail);
    expect(details(nodeTerms(named('a')))).toEqual([null, 'notNamed']);
    expect(details(nodeTerms(named('a'), {}))).toEqual([null, null]);
  });
});

it.each([
  ['80/TCP', '80/TCP@192.0.2.1', false],
  ['80/TCP@192.0.2.1', '80/TCP', false],
  ['80/TCP@192.0.2.1', '80/TCP@192.0.2.10', true],
  ['80/TCP', '80/UDP', true],
  ['80/TCP', '8080/TCP', true],
])('the host port %s beside %s: %s', (port, held, fits) => {
  const tenants = [tenantWith({ hostPorts: [held] })];
  expect(obstaclesOf({ hostPorts: [port] }, [nodeWith('a', { tenants })])).toEqual([
    fits ? [] : [{ category: 'HostPort', resource: null, port, tenants }],
  ]);
});

it('takes ports that were not recorded for unknown', () => {
  const state = stateWith([nodeWith('a', { tenants: [tenantWith({ hostPorts: null })] })]);
  expect(replay(podWith({ hostPorts: ['80/TCP'] }), state)).toMatchObject({
    verdicts: [{ obstacles: [] }],
    notReplayed: ['NodePorts'],
  });
  expect(replay(podWith(), state).notReplayed).toEqual([]);
  const older = { ...state, lacks: [{ part: 'hostPorts', reason: 'NotRecorded' } as const] };
  expect(replay(podWith(), older).notReplayed).toEqual(expect.arrayContaining(['NodePorts', 'VolumeBinding']));
});

describe('resources', () => {
  it('adds tenths of a core exactly', () => {
    const tenants = [0.1, 0.2].map((cpu) => tenantWith({ requests: { cpu } }));
    expect(fitting({ requests: { cpu: 0.7 } }, [nodeWith('a', { tenants })])).toEqual(['a']);
    expect(obstaclesOf({ requests: { cpu: 0.701 } }, [nodeWith('a', { tenants })])).toMatchObject([[{ free: 0.7 }]]);
  });

  it('names each one that is short, and none that the Pod does not ask for', () => {
    const tenants = [tenantWith({ requests: { cpu: 2, memory: 2000 } }, { terminating: true })];
    const node = nodeWith('a', { tenants, allocatable: { cpu: 1, memory: 1000, pods: 1 } });
    expect(obstaclesOf({ requests: { cpu: 0.5, 'example.com/gpu': 1 } }, [node])).toMatchObject([
      [
        { resource: 'pods', free: 0 },
        { resource: 'cpu', free: -1 },
        { resource: 'example.com/gpu', allocatable: 0 },
      ],
    ]);
  });

  it('keeps room for nominated Pods of equal or higher priority', () => {
    const nodes = [-1, 0, 1].map((priority) =>
      nodeWith(`${priority}`, { nominated: [tenantWith({ priority, requests: { cpu: 1 } })] }),
    );
    expect(fitting({ requests: { cpu: 1 } }, nodes)).toEqual(['-1']);
  });
});

describe('spread', () => {
  const over = (more = {}) => [
    term('zone', { app: 'web' }, { maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...more }),
  ];
  const inZone = (zone: string, tenants = [tenantWith()], more = {}) =>
    nodeWith(zone, { labels: { zone }, tenants, ...more });

  it('gives the skew and the Pods that make it, or the label that is missing', () => {
    const full = inZone('a');
    const facts = { category: 'TopologySpread', resource: null, key: 'zone', wanted: 'app=web', maxSkew: 1 };
    expect(obstaclesOf({ spread: over() }, [full, inZone('b', []), nodeWith('c')])).toEqual([
      [{ ...facts, found: 'a', skew: 2, tenants: full.tenants }],
      [],
      [{ ...facts, found: null }],
    ]);
  });

  it('counts no Pod that is terminating, of another namespace or of another revision', () => {
    const others = [
      tenantWith({ labels: { app: 'web', hash: '2' } }, { terminating: true }),
      tenantWith({ labels: { app: 'web', hash: '2' }, namespace: 'etl' }),
      tenantWith({ labels: { app: 'web', hash: '1' } }),
    ];
    const pod = { labels: { app: 'web', hash: '2' }, spread: over({ matchLabelKeys: ['hash'] }) };
    expect(fitting(pod, [inZone('a', others), inZone('b', [])])).toEqual(['a', 'b']);
  });

  it('takes the fewest for zero while there are too few domains', () => {
    expect(fitting({ spread: over({ minDomains: 2 }) }, [inZone('a'), inZone('b')])).toEqual(['a', 'b']);
    expect(fitting({ spread: over({ minDomains: 3 }) }, [inZone('a'), inZone('b')])).toEqual([]);
  });

  it('counts a tainted domain unless told not to, and an unselected one only if told to', () => {
    const tainted = [inZone('a'), inZone('b', [], { taints: ['down:NoSchedule'] })];
    expect(fitting({ spread: over() }, tainted)).toEqual([]);
    expect(fitting({ spread: over({ nodeTaintsPolicy: 'Honor' }) }, tainted)).toEqual(['a']);
    const [nodes, nodeSelector] = [[inZone('a'), inZone('b', [])], { zone: 'a' }];
    expect(fitting({ nodeSelector, spread: over() }, nodes)).toEqual(['a']);
    expect(fitting({ nodeSelector, spread: over({ nodeAffinityPolicy: 'Ignore' }) }, nodes)).toEqual([]);
  });

  it('counts nominated Pods only on their own node', () => {
    const nominated = (count: number) => ({ nominated: Array.from({ length: count }, () => tenantWith()) });
    expect(fitting({ spread: over() }, [inZone('a', [], nominated(1)), inZone('b')])).toEqual(['a']);
    expect(fitting({ spread: over() }, [inZone('a', [], nominated(2)), inZone('b')])).toEqual([]);
  });
});

describe('Pod affinity', () => {
  const near = (...terms: object[]) => ({ affinity: { podAffinity: required(terms) } });
  const db = tenantWith({ labels: { app: 'db' } });

  it('wants one Pod that matches all terms, in each of their domains', () => {
    const nodes = [
      nodeWith('a', { labels: { zone: '1' }, tenants: [db, tenantWith()] }),
      nodeWith('b', { labels: { zone: '1' } }),
      nodeWith('c', { labels: { zone: '2' } }),
    ];
    expect(obstaclesOf(near(term('zone', { app: 'db' })), nodes)).toEqual([
      [],
      [],
      [{ category: 'PodAffinity', resource: null, key: 'zone', wanted: 'app=db', found: '2' }],
    ]);
    expect(fitting(near(term('zone', { app: 'db' }), term('zone', { app: 'web' })), nodes)).toEqual([]);
  });

  it('lets the first of a set go wherever the label is', () => {
    const nodes = [nodeWith('a', { labels: { zone: '1' } }), nodeWith('b')];
    expect(fitting(near(term('zone', { app: 'web' })), nodes)).toEqual(['a']);
  });

  it('is not met by a Pod that is only nominated, though the first pass decides what is counted', () => {
    const pod = podWith({ ...near(term('host', { app: 'db' })), features: ['Restart'] });
    expect(replay(pod, stateWith([nodeWith('a', { nominated: [db] })])).verdicts).toMatchObject([
      {
        obstacles: [{ category: 'PodAffinity' }, { category: 'DeclaredFeature' }],
        clauses: [{ category: 'DeclaredFeature' }],
      },
    ]);
  });
});

describe('anti-affinity', () => {
  const against = (...terms: object[]) => ({ affinity: { podAntiAffinity: required(terms) } });

  it('names the Pods in the way, terminating ones and those on other nodes of the domain too', () => {
    const tenants = [tenantWith({}, { terminating: true })];
    const nodes = [nodeWith('a', { labels: { zone: '1' }, tenants }), nodeWith('b', { labels: { zone: '1' } })];
    const obstacle = {
      category: 'PodAntiAffinity',
      resource: null,
      key: 'zone',
      wanted: 'app=web',
      found: '1',
      tenants,
    };
    expect(obstaclesOf(against(term('zone', { app: 'web' })), [...nodes, nodeWith('c')])).toEqual([
      [obstacle],
      [obstacle],
      [],
    ]);
  });

  it("holds the other way round, and does not give another namespace's selector", () => {
    const rule = against(term('host', { app: 'web' }, { namespaces: ['shop'] }));
    const nodes = ['shop', 'etl'].map((namespace) =>
      nodeWith(namespace, { tenants: [tenantWith({ ...rule, namespace })] }),
    );
    const [own, foreign] = obstaclesOf({}, nodes).flat();
    expect(own).toMatchObject({ theirs: true, key: 'host', wanted: 'app=web' });
    expect(foreign).toMatchObject({ theirs: true, key: 'host', tenants: nodes[1]!.tenants });
    expect(foreign).not.toHaveProperty('wanted');
  });

  it("heeds a nominated Pod's rule only if the scheduler has some other affinity to check", () => {
    const nodes = [nodeWith('a', { nominated: [tenantWith(against(term('host', { app: 'web' })))] })];
    expect(fitting({}, nodes)).toEqual(['a']);
    expect(fitting(against(term('host', { app: 'db' })), nodes)).toEqual([]);
  });

  it("says so where it turns on a namespace's labels that were not recorded", () => {
    const nodes = [nodeWith('a', { tenants: [tenantWith({ namespace: 'etl' })] })];
    const within = (matchLabels: object) =>
      against(term('host', { app: 'web' }, { namespaceSelector: { matchLabels } }));
    expect(replay(podWith(within({ team: 'red' })), stateWith(nodes))).toMatchObject({
      verdicts: [{ obstacles: [] }],
      notReplayed: ['InterPodAffinity'],
    });
    expect(fitting(within({ team: 'red' }), nodes, { namespaces: new Map([['etl', { team: 'red' }]]) })).toEqual([]);
    expect(fitting(within({ 'kubernetes.io/metadata.name': 'etl' }), nodes)).toEqual([]);
  });
});

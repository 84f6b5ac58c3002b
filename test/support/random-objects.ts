// Seeded random nodes, Pods and volumes, as manifests. The vocabulary is small, so that rules often meet each other.

const ZONE = 'topology.kubernetes.io/zone';
const HOST = 'kubernetes.io/hostname';
const GPU = 'example.com/gpu';
const FEATURE = 'RestartAllContainersOnContainerExits';
const ZONES = ['a', 'b', 'c'];
const APPS = ['web', 'web', 'web', 'db', 'cache'];
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

export const NAMESPACES = { shop: { team: 'red' }, etl: { team: 'red', tier: 'batch' }, lab: { team: 'blue' } };

export const PRIORITY_CLASSES = [
  { metadata: { name: 'low' }, value: -10, preemptionPolicy: 'Never' },
  { metadata: { name: 'usual' }, value: 0, preemptionPolicy: 'Never' },
  { metadata: { name: 'high' }, value: 10, preemptionPolicy: 'Never' },
  { metadata: { name: 'preempting' }, value: 10 },
];

const WAITS = { volumeBindingMode: 'WaitForFirstConsumer' };
export const STORAGE_CLASSES = [
  { metadata: { name: 'immediate' }, provisioner: 'disk.example.com', volumeBindingMode: 'Immediate' },
  { metadata: { name: 'local' }, provisioner: 'kubernetes.io/no-provisioner', ...WAITS },
  {
    metadata: { name: 'zonal' },
    provisioner: 'disk.example.com',
    allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['c'] }] }],
    ...WAITS,
  },
];

export const BIND_COMPLETED = { 'pv.kubernetes.io/bind-completed': 'yes' };
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

const TOPICS = [
  ...['cpu', 'memory', 'disk', 'gpus', 'ports', 'feature', 'preemption', 'nodeAffinity', 'podAffinity'],
  ...['podAntiAffinity', 'podAntiAffinity', 'spread', 'spread', 'spread', 'spread'],
  ...['claims', 'claims', 'claims', 'claims', 'claims', 'claims'],
];

type Manifest = any;

/** How likely a Pod is to have a kind of need. */
type Odds = (topic: string, usual: number) => number;

/** A claim, with its volume if it has one, or a volume that is free. Their `status` is to be written apart. */
export interface Storage {
  claim?: Manifest;
  volume?: Manifest;
}

export class RandomObjects {
  private count = 0;

  constructor(private seed: number) {}

  /** Mulberry32. */
  private next(): number {
    let bits = (this.seed = (this.seed + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 15), bits | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.next() * choices.length)]!;
  }

  maybe<T>(probability: number, make: () => T): T | undefined {
    return this.chance(probability) ? make() : undefined;
  }

  several<T>(counts: readonly number[], make: () => T): T[] {
    return Array.from({ length: this.pick(counts) }, make);
  }

  name(prefix: string): string {
    return `${prefix}-${++this.count}`;
  }

  taints(): Manifest[] {
    const effect = () => this.pick(['NoSchedule', 'NoSchedule', 'NoExecute', 'PreferNoSchedule']);
    const values = { dedicated: ['gpu', 'etl', undefined], 'example.com/sla': ['900', '950', '0950'] };
    return Object.entries(values).flatMap(
      ([key, choices]) => this.maybe(0.14, () => ({ key, value: this.pick(choices), effect: effect() })) ?? [],
    );
  }

  /** A null is a label that it does not have. */
  nodeLabels(): Record<string, string | null> {
    return {
      [ZONE]: this.maybe(0.85, () => this.pick(ZONES)) ?? null,
      disk: this.pick(['ssd', 'ssd', 'hdd', '', null]),
      generation: this.pick(['3', '07', '12', 'new', null]),
    };
  }

  allocatable(): Record<string, string> {
    return {
      cpu: this.pick(['900m', '1500m', '2', '3300m']),
      memory: this.pick(['2Gi', '4G', '6Gi']),
      pods: this.pick(['3', '6', '110', '110', '110', '110']),
      'ephemeral-storage': this.pick(['2Gi', '50Gi']),
      [GPU]: this.pick(['0', '1', '2']),
    };
  }

  node(): Manifest {
    const name = this.name('node');
    const labels = Object.entries({ [HOST]: name, ...this.nodeLabels() }).filter(([, value]) => value !== null);
    const allocatable = this.allocatable();
    return {
      metadata: { name, labels: Object.fromEntries(labels) },
      spec: { taints: this.taints(), unschedulable: this.chance(0.1) },
      status: { allocatable, capacity: allocatable, declaredFeatures: this.maybe(0.25, () => [FEATURE]) },
    };
  }

  private nodeExpression(): Manifest {
    return this.pick([
      { key: ZONE, operator: 'In', values: [this.pick(ZONES)] },
      { key: ZONE, operator: 'In', values: ['a', 'b'] },
      { key: 'disk', operator: 'NotIn', values: [this.pick(['hdd', 'ssd', ''])] },
      { key: 'disk', operator: this.pick(['Exists', 'DoesNotExist']) },
      { key: 'generation', operator: this.pick(['Gt', 'Lt']), values: [this.pick(['3', '7', '10'])] },
    ]);
  }

  private nodeTerms(nodes: readonly string[]): Manifest[] {
    const expressions = () => this.several([1, 1, 2], () => this.nodeExpression());
    const field = (operator: string) => ({ key: 'metadata.name', operator, values: [this.pick([...nodes, 'gone'])] });
    const naming = () => ({
      matchFields: this.several([1, 1, 1, 1, 2], () => field('In')),
      matchExpressions: this.maybe(0.2, expressions),
    });
    if (this.chance(0.35)) return this.several([1, 1, 2], naming);
    const plain = () => ({ matchExpressions: expressions() });
    const others = [naming, () => ({ matchFields: [field('NotIn')] }), () => ({})];
    return this.several([1, 2, 3], () => (this.chance(0.75) ? plain : this.pick(others))());
  }

  podLabels(): Record<string, string> {
    return { app: this.pick(APPS), revision: this.pick(['1', '2']) };
  }

  private podSelector(ownApp: string): Manifest {
    if (this.chance(0.55)) return { matchLabels: { app: ownApp } };
    return this.pick([
      { matchLabels: { app: this.pick(APPS) } },
      { matchLabels: this.podLabels() },
      { matchExpressions: [{ key: 'app', operator: this.pick(['In', 'NotIn']), values: ['web', 'db'] }] },
      { matchExpressions: [{ key: 'canary', operator: this.pick(['Exists', 'DoesNotExist']) }] },
      {},
      undefined,
    ]);
  }

  private podTerms(ownApp: string): Manifest {
    const term = () => {
      const labelSelector = this.podSelector(ownApp);
      const mayAddKeys = labelSelector && !labelSelector.matchLabels?.revision;
      const byName = { 'kubernetes.io/metadata.name': 'etl' };
      return {
        topologyKey: this.pick([HOST, HOST, HOST, ZONE, ZONE, 'disk']),
        labelSelector,
        ...(mayAddKeys &&
          this.maybe(0.25, () => ({ [this.pick(['matchLabelKeys', 'mismatchLabelKeys'])]: ['revision'] }))),
        namespaces: this.maybe(0.2, () => [this.pick(Object.keys(NAMESPACES))]),
        namespaceSelector: this.maybe(0.25, () => ({ matchLabels: this.pick([undefined, { team: 'red' }, byName]) })),
      };
    };
    return { [REQUIRED]: this.several([1, 1, 1, 2], term) };
  }

  private spread(ownApp: string): Manifest[] {
    return this.pick([[ZONE], [ZONE], [HOST], [ZONE, HOST], ['disk', ZONE]]).map((topologyKey) => {
      const [labelSelector, required] = [this.podSelector(ownApp), this.chance(0.9)];
      const mayAddKeys = labelSelector && !labelSelector.matchLabels?.revision;
      return {
        topologyKey,
        labelSelector,
        maxSkew: this.pick([1, 1, 1, 1, 2]),
        whenUnsatisfiable: required ? 'DoNotSchedule' : 'ScheduleAnyway',
        minDomains: this.maybe(required ? 0.3 : 0, () => this.pick([2, 4, 9])),
        matchLabelKeys: this.maybe(mayAddKeys ? 0.2 : 0, () => ['revision', 'absent']),
        nodeAffinityPolicy: this.pick([undefined, 'Honor', 'Ignore']),
        nodeTaintsPolicy: this.pick([undefined, 'Honor', 'Ignore']),
      };
    });
  }

  private toleration(): Manifest {
    return this.pick([
      { operator: 'Exists', effect: this.pick([undefined, 'NoSchedule', 'NoExecute']) },
      { key: 'dedicated', operator: 'Exists' },
      { key: 'dedicated', value: this.pick(['gpu', 'etl', undefined]), effect: this.pick([undefined, 'NoSchedule']) },
      { key: 'example.com/sla', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 60 },
      { key: 'example.com/sla', operator: this.pick(['Gt', 'Lt']), value: this.pick(['900', '920', '950']) },
      { key: 'node.kubernetes.io/unschedulable', operator: 'Exists', effect: 'NoSchedule' },
    ]);
  }

  private container(hostPort: number, odds: Odds): Manifest {
    const gpus = this.maybe(odds('gpus', 0.08), () => ({ [GPU]: this.pick(['1', '2']) }));
    const requests = {
      cpu: this.pick(this.chance(odds('cpu', 0.5)) ? ['200m', '0.3', '700m', '1'] : [undefined, '100m']),
      memory: this.maybe(odds('memory', 0.5), () => this.pick(['256Mi', '0.5Gi', '1G', '2Gi'])),
      'ephemeral-storage': this.maybe(odds('disk', 0.06), () => this.pick(['2Gi', '30Gi', '51Gi'])),
    };
    const port = () => ({
      containerPort: 80,
      hostPort,
      protocol: this.pick([undefined, 'TCP', 'TCP', 'UDP']),
      hostIP: this.pick([undefined, undefined, '0.0.0.0', '192.0.2.1', '192.0.2.2']),
    });
    return {
      name: this.name('c'),
      image: 'registry.example/app:1',
      resources: { requests: { ...requests, ...gpus }, limits: gpus },
      ports: this.maybe(odds('ports', 0.2), () => [port()]),
    };
  }

  /**
   * `claims` are those that it may mount. Most Pods are sure to have one kind of need and seldom have others, or the
   * late filters would hardly ever be the first that a node fails.
   */
  pod(nodes: readonly string[], claims: readonly Manifest[]): Manifest {
    const focus = this.maybe(0.75, () => this.pick(TOPICS));
    const odds: Odds = (topic, usual) => (topic === focus ? 1 : focus ? usual / 3 : usual);
    const claimNames = claims.map(({ metadata }) => metadata.name);
    const mounted = this.maybe(claims.length > 0 ? odds('claims', 0.15) : 0, () =>
      this.several([1, 1, 1, 2], () => this.pick([...claimNames, 'missing'])),
    );
    const labels = this.podLabels();
    const app = labels.app!;
    const [ports, initPorts] = [
      [80, 8080],
      this.pick([
        [80, 8080],
        [8080, 80],
      ]),
    ];
    const containers = this.several([1, 1, 1, 2], () => this.container(ports.shift()!, odds));
    if (this.chance(odds('feature', 0.08))) {
      const rule = { action: 'RestartAllContainers', exitCodes: { operator: 'In', values: [88] } };
      Object.assign(containers[0], { restartPolicy: 'Never', restartPolicyRules: [rule] });
    }
    if (focus === 'preemption') containers[0].resources.requests.cpu = '1400m';
    const init = () => ({ ...this.container(initPorts.pop()!, odds), restartPolicy: this.maybe(0.5, () => 'Always') });
    const priorities = ['low', 'usual', 'usual', 'usual', 'high'];
    const namespace = mounted ? 'shop' : this.pick(['shop', 'shop', 'shop', 'shop', 'etl', 'lab']);
    const selectors = [{ disk: 'ssd' }, { disk: '' }, { disk: 'ssd', [ZONE]: 'a' }];
    const nodeAffinity = () => ({ [REQUIRED]: { nodeSelectorTerms: this.nodeTerms(nodes) } });
    return {
      metadata: { name: this.name('pod'), namespace, labels },
      spec: {
        priorityClassName: this.chance(odds('preemption', 0.15)) ? 'preempting' : this.pick(priorities),
        containers,
        initContainers: this.maybe(0.2, () => this.several([1, 2], init)),
        resources: this.maybe(focus ? 0 : 0.1, () => ({ requests: { cpu: '4' } })),
        tolerations: this.several([0, 0, 1, 2], () => this.toleration()),
        nodeSelector: this.maybe(0.15, () => this.pick(selectors)),
        affinity: {
          nodeAffinity: this.maybe(odds('nodeAffinity', 0.5), nodeAffinity),
          podAffinity: this.maybe(odds('podAffinity', 0.2), () => this.podTerms(app)),
          podAntiAffinity: this.maybe(odds('podAntiAffinity', 0.3), () => this.podTerms(app)),
        },
        topologySpreadConstraints: this.maybe(odds('spread', 0.4), () => this.spread(app)),
        volumes: [...new Set(mounted)].map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
      },
    };
  }

  volume(storageClassName: string, spec: object = {}, labels?: object): Manifest {
    const name = this.name('volume');
    const source = { csi: { driver: 'disk.example.com', volumeHandle: name } };
    const usual = { storageClassName, accessModes: ['ReadWriteOnce'], capacity: { storage: '2Gi' }, ...source };
    return { metadata: { name, labels }, spec: { ...usual, ...spec }, status: { phase: 'Available' } };
  }

  private claim(storageClassName: string, spec: object = {}, annotations?: object): Manifest {
    const usual = { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } };
    return { metadata: { name: this.name('claim'), namespace: 'shop', annotations }, spec: { ...usual, ...spec } };
  }

  bound(spec: Manifest = {}, labels?: object): Required<Storage> {
    const volume = this.volume('immediate', spec, labels);
    const { accessModes } = volume.spec;
    const claim = this.claim('immediate', { volumeName: volume.metadata.name, accessModes }, BIND_COMPLETED);
    volume.spec.claimRef = { namespace: 'shop', name: claim.metadata.name };
    return { claim: { ...claim, status: { phase: 'Bound' } }, volume: { ...volume, status: { phase: 'Bound' } } };
  }

  /** Some of each kind that a filter tells apart. */
  storage(nodes: readonly string[]): Storage[] {
    const within = (...terms: Manifest[]) => ({
      nodeAffinity: { required: { nodeSelectorTerms: terms.map((term) => ({ matchExpressions: [term] })) } },
    });
    const free = () => ({
      volume: this.volume('local', {
        ...within({ key: HOST, operator: 'In', values: [this.pick(nodes)] }),
        capacity: { storage: this.pick(['1Gi', '2Gi', '5Gi']) },
        accessModes: [this.pick(['ReadWriteOnce', 'ReadWriteOnce', 'ReadOnlyMany'])],
        volumeMode: this.pick(['Filesystem', 'Filesystem', 'Block']),
      }),
    });
    const refused = this.pick([
      () => this.claim('immediate'),
      () => this.claim(this.pick(['no-such-class', ''])),
      () => this.claim('local', { volumeName: 'not-yet' }),
    ]);
    const zoneKey = this.pick([ZONE, 'failure-domain.beta.kubernetes.io/zone']);
    return [
      this.bound(within({ key: ZONE, operator: 'In', values: [this.pick(['a', 'd'])] })),
      this.bound(within({ key: HOST, operator: 'In', values: [this.pick(nodes)] })),
      this.bound(within(this.nodeExpression(), this.nodeExpression())),
      this.bound({}, { [zoneKey]: this.pick(['a', 'b__d', 'd']) }),
      this.bound({ accessModes: ['ReadWriteOncePod'] }),
      { claim: { ...this.bound().claim, status: { phase: this.pick(['Lost', 'Bound']) } } },
      { claim: refused() },
      { claim: this.claim('local') },
      {
        claim: this.claim(
          'zonal',
          {},
          this.maybe(0.3, () => ({ [SELECTED_NODE]: this.pick(nodes) })),
        ),
      },
      ...this.several([1, 2, 3], free),
    ];
  }
}

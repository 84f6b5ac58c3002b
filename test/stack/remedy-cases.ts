// One wait for each kind of remedy, each in a pool and a namespace of its own, and how a person would apply each remedy.
import type { CauseKind, Remedy, RemedyKind } from '../../libs/domain/explanation/model.js';
import type { Kube, KubeObject, NodeOptions, PodOptions } from './kube.js';
import type { Kubelets } from './kubelets.js';

export interface Scene {
  nodes: NodeOptions[];
  /** They are on the first node before the Pod comes. */
  tenants?: PodOptions[];
  pod: PodOptions;
  /** It has a claim of this name, which no volume fits. */
  claim?: string;
}

export interface RemedyCase extends Scene {
  remedy: RemedyKind;
  cause: CauseKind;
}

const HOSTNAME = 'kubernetes.io/hostname';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const labels = { app: 'a' };
const rule = { topologyKey: HOSTNAME, labelSelector: { matchLabels: labels } };
const spreadOver = (topologyKey: string): object => ({
  topologySpreadConstraints: [{ ...rule, topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
});
const port = { container: { ports: [{ containerPort: 80, hostPort: 8080 }] } };

export const TAINTED: NodeOptions = { spec: { taints: [{ key: 'team', value: 'ml', effect: 'NoSchedule' }] } };

const full = { cause: 'Full', nodes: [{}], tenants: [{ cpu: '2700m' }, { cpu: '550m' }], pod: { cpu: '1' } } as const;
const typo = {
  cause: 'NoMatchingNode',
  nodes: [{ labels: { disk: 'ssd' } }],
  pod: { spec: { nodeSelector: { disk: 'sdd' } } },
} as const;
// A toleration without an operator is for the empty value only.
const tainted = { cause: 'Tainted', nodes: [TAINTED], pod: { spec: { tolerations: [{ key: 'team' }] } } } as const;
const repelled = {
  cause: 'PodAntiAffinity',
  nodes: [{}],
  tenants: [{ labels }],
  pod: { spec: { affinity: { podAntiAffinity: { [REQUIRED]: [rule] } } } },
} as const;
const clash = { cause: 'PortTaken', nodes: [{}], tenants: [port], pod: port } as const;

export const CASES = [
  { ...full, remedy: 'LowerRequest' },
  { ...full, remedy: 'FreeRoom' },
  { ...full, remedy: 'AddNode' },
  { remedy: 'LowerRequest', cause: 'TooLarge', nodes: [{}], tenants: [{ memory: '1500M' }], pod: { memory: '20Gi' } },
  { ...typo, remedy: 'ChangeSelector' },
  { ...typo, remedy: 'LabelNode', pod: { spec: { nodeSelector: { disk: 'nvme' } } } },
  { ...tainted, remedy: 'Tolerate' },
  { ...tainted, remedy: 'RemoveTaint' },
  { remedy: 'Uncordon', cause: 'Cordoned', nodes: [{ spec: { unschedulable: true } }], pod: {} },
  {
    remedy: 'RaiseMaxSkew',
    cause: 'Spread',
    nodes: [{}, { cpu: '1' }],
    tenants: [{ labels }, { labels }],
    pod: { labels, cpu: '2', spec: spreadOver(HOSTNAME) },
  },
  { remedy: 'RelaxRule', cause: 'Spread', nodes: [{}], pod: { labels, spec: spreadOver('rack') } },
  {
    remedy: 'RelaxRule',
    cause: 'PodAffinity',
    nodes: [{}],
    pod: { spec: { affinity: { podAffinity: { [REQUIRED]: [rule] } } } },
  },
  { ...repelled, remedy: 'RelaxRule' },
  { ...repelled, remedy: 'RemovePods' },
  { ...clash, remedy: 'RemovePods' },
  { ...clash, remedy: 'DropPort' },
  {
    remedy: 'BindClaim',
    cause: 'ClaimUnbound',
    nodes: [{}],
    claim: 'data',
    pod: { spec: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] } },
  },
  { remedy: 'RemoveGates', cause: 'Gated', nodes: [{}], pod: { gates: ['example.com/approval'] } },
] as RemedyCase[];

/** `pod` is the waiting Pod as the cluster has it. Changing it makes a successor, as a rollout would. */
export interface Hands {
  kube: Kube;
  kubelets: Kubelets;
  pod: KubeObject;
}

const nodePath = (name: string): string => `/api/v1/nodes/${name}`;
const podsPath = ({ metadata }: KubeObject): string => `/api/v1/namespaces/${metadata.namespace}/pods`;
const quantities = (amounts: Remedy['amounts']): Record<string, string> =>
  Object.fromEntries(Object.entries(amounts!).map(([name, amount]) => [name, String(amount)]));

async function replace({ kube, pod }: Hands, edit: (spec: KubeObject) => unknown): Promise<KubeObject> {
  const spec = structuredClone(pod.spec);
  edit(spec);
  await kube.deletePod(pod, 0);
  return kube.post(podsPath(pod), { metadata: { name: 'remedied', labels: pod.metadata.labels }, spec });
}

async function remove({ kube, pod }: Hands, chosen: (other: KubeObject) => boolean): Promise<KubeObject[]> {
  const going = (await kube.get(podsPath(pod))).items.filter(chosen);
  return Promise.all(going.map((other: KubeObject) => kube.deletePod(other, 0)));
}

/** Each reads only the remedy and the cluster. One that replaces the Pod gives the new one. */
export const APPLY: Record<RemedyKind, (remedy: Remedy, hands: Hands) => Promise<KubeObject | void>> = {
  LowerRequest: ({ amounts }, hands) =>
    replace(hands, ({ containers }) => Object.assign(containers[0].resources.requests, quantities(amounts))),
  async FreeRoom({ node, amounts }, { kube, pod }) {
    // The largest tenant gives up that much, and no more.
    const tenant = await kube.get(`${podsPath(pod)}/tenant-0`);
    const cpu = `${parseInt(tenant.spec.containers[0].resources.requests.cpu) - Math.round(amounts!.cpu! * 1000)}m`;
    await kube.createPod(pod.metadata.namespace, 'smaller', { cpu, spec: { nodeName: node } });
    await kube.deletePod(tenant, 0);
  },
  async AddNode({ node }, { kube, kubelets }) {
    const { metadata, status } = await kube.get(nodePath(node));
    await kubelets.join(`${node}-2`, {
      labels: { ...metadata.labels, [HOSTNAME]: `${node}-2` },
      resources: status.allocatable,
    });
  },
  ChangeSelector: ({ key, value }, hands) => replace(hands, ({ nodeSelector }) => (nodeSelector[key!] = value)),
  async LabelNode({ node, key, value }, { kube }) {
    await kube.patch(nodePath(node), { metadata: { labels: { [key!]: value } } });
  },
  Tolerate: ({ taints }, hands) =>
    replace(hands, ({ tolerations }) => {
      for (const [key, value, effect] of taints!.map((taint) => taint.split(/[=:]/)))
        tolerations.push({ key, value, effect });
    }),
  async RemoveTaint({ node, taints }, { kube }) {
    const { spec } = await kube.get(nodePath(node));
    const kept = spec.taints.filter(
      ({ key, value, effect }: KubeObject) => !taints!.includes(`${key}=${value}:${effect}`),
    );
    await kube.patch(nodePath(node), { spec: { taints: kept } });
  },
  async Uncordon({ node }, { kube }) {
    await kube.patch(nodePath(node), { spec: { unschedulable: null } });
  },
  RaiseMaxSkew: ({ key, maxSkew }, hands) =>
    replace(hands, (spec) => {
      for (const each of spec.topologySpreadConstraints) if (each.topologyKey === key) each.maxSkew = maxSkew;
    }),
  RelaxRule: ({ rule, key }, hands) =>
    replace(hands, ({ affinity, topologySpreadConstraints = [] }) => {
      const isMeant = ({ topologyKey }: KubeObject): boolean => topologyKey === key;
      if (rule === 'Spread') {
        for (const each of topologySpreadConstraints.filter(isMeant)) each.whenUnsatisfiable = 'ScheduleAnyway';
        return;
      }
      const terms = affinity[rule === 'PodAffinity' ? 'podAffinity' : 'podAntiAffinity'];
      terms.preferredDuringSchedulingIgnoredDuringExecution = terms[REQUIRED].filter(isMeant).map(
        (podAffinityTerm: object) => ({ weight: 1, podAffinityTerm }),
      );
      terms[REQUIRED] = terms[REQUIRED].filter((term: object) => !isMeant(term));
    }),
  async RemovePods({ podUids }, hands) {
    await remove(hands, ({ metadata }) => podUids!.includes(metadata.uid));
  },
  DropPort: ({ port }, hands) =>
    replace(hands, ({ containers }) => {
      for (const each of containers[0].ports) if (`${each.hostPort}/${each.protocol}` === port) delete each.hostPort;
    }),
  async BindClaim({ claim }, { kube, pod }) {
    const { namespace } = pod.metadata;
    const { spec } = await kube.get(`/api/v1/namespaces/${namespace}/persistentvolumeclaims/${claim}`);
    const { accessModes, storageClassName, resources } = spec;
    await kube.post('/api/v1/persistentvolumes', {
      metadata: { name: namespace },
      spec: { accessModes, storageClassName, capacity: resources.requests, hostPath: { path: '/data' } },
    });
  },
  async RemoveGates(_remedy, { kube, pod }) {
    await kube.ungate(pod);
  },
};

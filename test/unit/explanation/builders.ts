import { diagnose } from '../../../libs/domain/explanation/diagnose.js';
import { remediesOf } from '../../../libs/domain/explanation/remedies.js';
import { blockerOf, parseFailure } from '../../../libs/domain/messages/index.js';
import type { Candidate, ClusterState, NodeInfo, Tenant, TenantShape } from '../../../libs/domain/replay/model.js';

export const GI = 1024 ** 3;
export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';

export const tenant = (shape: Partial<TenantShape>): Tenant => ({
  shape: { namespace: 'shop', workload: null, owner: null, hostPorts: [], ...shape },
  terminating: false,
});

export const using = (cpu: number): Tenant[] => [tenant({ requests: { cpu } })];

export const node = (name: string, more: Partial<NodeInfo> = {}): NodeInfo => ({
  name,
  taints: [],
  cordoned: false,
  ready: true,
  declaredFeatures: [],
  tenants: [],
  nominated: [],
  ...more,
  labels: { [HOST]: name, ...more.labels },
  allocatable: { cpu: 4, memory: 16 * GI, pods: 110, ...more.allocatable },
});

export const candidate = (more: Partial<Candidate> = {}): Candidate => ({
  v: 1,
  type: 'pod',
  cluster: 'test',
  namespace: 'shop',
  name: 'web-0',
  uid: 'web-0',
  labels: { app: 'web' },
  requests: { cpu: 1 },
  ...more,
});

export const rule = (kind: 'podAffinity' | 'podAntiAffinity', app: string, topologyKey = HOST) => ({
  [kind]: {
    requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels: { app } } }],
  },
});

export const spreadOver = (topologyKey: string) => [
  { topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: { app: 'web' } } },
];

export function explained(pod: Candidate, state: ClusterState, message?: string) {
  const parsed = message === undefined ? null : parseFailure(message);
  const failure = parsed && { ...parsed, message, blocker: blockerOf(parsed.reasons) };
  const diagnosis = diagnose(pod, state, { failure });
  return { ...diagnosis, remedies: remediesOf(pod, state, diagnosis) };
}

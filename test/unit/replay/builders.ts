import type { Labels, ObservationOf } from '../../../libs/domain/observation.js';
import type { Candidate, ClusterState, NodeInfo, Tenant, TenantShape } from '../../../libs/domain/replay/model.js';
import { replay } from '../../../libs/domain/replay/replay.js';
import { at } from '../../support/builders.js';

const BASE = { v: 1, cluster: 'test', uid: 'uid', rv: '1' } as const;

export const podWith = (fields: Partial<Candidate> = {}): Candidate => ({
  ...BASE,
  type: 'pod',
  namespace: 'shop',
  name: 'web-1',
  labels: { app: 'web' },
  ...fields,
});

export const nodeWith = (name: string, fields: Partial<NodeInfo> = {}): NodeInfo => ({
  name,
  taints: [],
  cordoned: false,
  ready: true,
  allocatable: { cpu: 1, memory: 1000, pods: 110 },
  declaredFeatures: [],
  tenants: [],
  nominated: [],
  ...fields,
  labels: { host: name, ...fields.labels },
});

export const tenantWith = (shape: Partial<TenantShape> = {}, more: Partial<Tenant> = {}): Tenant => ({
  shape: { namespace: 'shop', labels: { app: 'web' }, workload: null, owner: null, hostPorts: [], ...shape },
  terminating: false,
  ...more,
});

export const stateWith = (nodes: NodeInfo[], fields: Partial<ClusterState> = {}): ClusterState => ({
  at: at(0),
  nodes,
  namespaces: new Map(),
  claims: new Map(),
  resourceClaims: new Map(),
  volumes: new Map(),
  storageClasses: new Map(),
  lacks: [],
  ...fields,
});

type Kept = 'claim' | 'volume' | 'storageClass' | 'resourceClaim';

export const byName = <Type extends Kept>(type: Type, objects: Record<string, Partial<ObservationOf<Type>>>) =>
  new Map(
    Object.entries(objects).map(([name, fields]) => [
      name,
      { ...BASE, type, name, namespace: 'shop', ...fields } as ObservationOf<Type>,
    ]),
  );

export const required = (rules: object) => ({ requiredDuringSchedulingIgnoredDuringExecution: rules }) as any;

export const term = (topologyKey: string, matchLabels: Labels, more = {}) => ({
  topologyKey,
  labelSelector: { matchLabels },
  ...more,
});

export const obstaclesOf = (pod: Partial<Candidate>, nodes: NodeInfo[], state?: Partial<ClusterState>) =>
  replay(podWith(pod), stateWith(nodes, state)).verdicts.map(({ obstacles }) => obstacles);

/** The names of the nodes that have no obstacle. */
export const fitting = (pod: Partial<Candidate>, nodes: NodeInfo[], state?: Partial<ClusterState>) =>
  obstaclesOf(pod, nodes, state).flatMap((obstacles, index) => (obstacles.length > 0 ? [] : nodes[index]!.name));

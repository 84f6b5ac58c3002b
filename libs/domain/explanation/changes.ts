// The small changes that might let a Pod in. None is offered until the replay has tried it.
import type { Json, Resources } from '../observation.js';
import type { Candidate, NodeInfo, Obstacle, Tenant } from '../replay/model.js';
import { fieldsOf, objectsOf, REQUIRED, requiredOf } from '../replay/rules.js';
import { plural } from '../text.js';
import type { Remedy } from './model.js';
import { FAREWELLS, type Step, stepOfTaint, taintKey } from './steps.js';
import { allOf, distinct, domainsName, domainWord, exactly, rounded } from './terms.js';

export interface Change {
  remedy: Omit<Remedy, 'node'>;
  /** The Pod or the node as it would be. */
  pod?: Candidate;
  node?: NodeInfo;
  /** A node that would join. */
  added?: NodeInfo;
  /** Pods that would go, from whichever node. */
  without?: Tenant[];
}

/** For a node whose obstacles are all of one step. */
type Proposer = (obstacles: readonly Obstacle[], pod: Candidate, node: NodeInfo) => (Change | false)[];

/** To ask for less than this share of a request is no small change. */
const SMALLEST_SHARE = 1 / 8;
const MOST_PODS_REMOVED = 3;
const HOSTNAME = 'kubernetes.io/hostname';

/** Kubernetes' own labels and taints state facts about a node, which editing them would not change. */
const isKubernetes = (key: string): boolean => /(^|\.)(kubernetes|k8s)\.io\//.test(key) || key === 'metadata.name';

const written = (amounts: Resources): string => allOf(Object.entries(amounts).map((each) => exactly(...each)));

function amountsOf(
  obstacles: readonly Obstacle[],
  of: (obstacle: Obstacle) => number,
  round: (value: number) => number,
): Resources {
  return Object.fromEntries(obstacles.map((each) => [each.resource!, rounded(each.resource!, of(each), round)]));
}

const lowerRequest: Proposer = (obstacles, pod) => {
  const amounts = amountsOf(obstacles, ({ free = 0 }) => free, Math.floor);
  const small = obstacles.every(({ resource, requested = 0 }) => amounts[resource!]! >= requested * SMALLEST_SHARE);
  const message = `request ${written(amounts)} or less`;
  return [
    small && {
      remedy: { kind: 'LowerRequest', message, amounts },
      pod: { ...pod, requests: { ...pod.requests, ...amounts } },
    },
  ];
};

const freeRoom: Proposer = (obstacles, _pod, node) => {
  // Room that is promised to nominated Pods is not there to be freed.
  if (obstacles.some(({ requested = 0, free = 0, allocatable = 0 }) => requested - free > allocatable)) return [];
  const amounts = amountsOf(obstacles, ({ requested = 0, free = 0 }) => requested - free, Math.ceil);
  // To the filters, room that was freed is the same as a node that much larger.
  const allocatable = { ...node.allocatable };
  for (const [resource, amount] of Object.entries(amounts)) allocatable[resource]! += amount;
  const message = `free ${written(amounts)} on ${node.name}`;
  return [{ remedy: { kind: 'FreeRoom', message, amounts }, node: { ...node, allocatable } }];
};

/** A new node is up and uncordoned, and gets the same DaemonSets. */
export function addNode(node: NodeInfo): Change {
  const name = `${node.name}-like`;
  const added: NodeInfo = {
    ...node,
    name,
    labels: { ...node.labels, [HOSTNAME]: name },
    cordoned: false,
    taints: node.taints.filter((taint) => stepOfTaint(taint) === 'Tainted' && !taint.startsWith('node.kubernetes.io/')),
    tenants: node.tenants.filter(({ shape }) => shape.workload?.startsWith('DaemonSet/')),
    nominated: [],
  };
  return { remedy: { kind: 'AddNode', message: `add a node like ${node.name}` }, added };
}

const relabel: Proposer = ([obstacle, ...others], pod, node) => {
  const { key, found, wanted = '' } = obstacle!;
  if (!key || others.length > 0) return [];
  const { [key]: selected, ...rest } = pod.nodeSelector ?? {};
  const value = /^[^ =!]+(?:=| in \()([^,()]+)/.exec(wanted)?.[1];
  const message = found ? `select ${key}=${found}` : `drop ${key} from its node selector`;
  return [
    selected !== undefined && {
      remedy: { kind: 'ChangeSelector', message, key, value: found ?? undefined },
      pod: { ...pod, nodeSelector: found ? { ...rest, [key]: found } : rest },
    },
    value !== undefined &&
      !isKubernetes(key) && {
        remedy: { kind: 'LabelNode', message: `label ${node.name} ${key}=${value}`, key, value },
        node: { ...node, labels: { ...node.labels, [key]: value } },
      },
  ];
};

const taintsOf = (obstacles: readonly Obstacle[]): string[] => distinct(obstacles.map(({ taint }) => taint));

const untainted = (node: NodeInfo, taints: readonly string[]): NodeInfo => ({
  ...node,
  taints: node.taints.filter((taint) => !taints.includes(taint)),
});

const untaint: Proposer = (obstacles, pod, node) => {
  const taints = taintsOf(obstacles);
  if (taints.map(taintKey).some((key) => isKubernetes(key) || FAREWELLS.includes(key))) return [];
  const removal = `remove the taint ${allOf(taints.map(taintKey))} from ${node.name}`;
  return [
    {
      remedy: { kind: 'Tolerate', message: `tolerate ${allOf(taints)}`, taints },
      pod: { ...pod, tolerations: [...(pod.tolerations ?? []), ...taints] },
    },
    { remedy: { kind: 'RemoveTaint', message: removal, taints }, node: untainted(node, taints) },
  ];
};

const uncordon: Proposer = (obstacles, _pod, node) => [
  {
    remedy: { kind: 'Uncordon', message: `uncordon ${node.name}` },
    node: { ...untainted(node, taintsOf(obstacles)), cordoned: false },
  },
];

const revive: Proposer = (obstacles, _pod, node) => {
  const taints = taintsOf(obstacles);
  return [
    { remedy: { kind: 'RemoveTaint', message: `bring ${node.name} back up`, taints }, node: untainted(node, taints) },
  ];
};

const soleKey = (obstacles: readonly Obstacle[]): string | undefined => {
  const keys = distinct(obstacles.map(({ key }) => key));
  return keys.length === 1 ? keys[0] : undefined;
};

const loosenSpread: Proposer = (obstacles, pod) => {
  const key = soleKey(obstacles);
  if (!key) return [];
  const rules = objectsOf(pod.spread);
  if (obstacles.some(({ skew }) => skew === undefined)) {
    const message = `make its spread over ${domainsName(key)} a preference`;
    const spread = rules.filter((rule) => rule.topologyKey !== key) as Json;
    return [{ remedy: { kind: 'RelaxRule', rule: 'Spread', message, key }, pod: { ...pod, spread } }];
  }
  const maxSkew = Math.max(...obstacles.map(({ skew }) => skew!));
  const spread = rules.map((rule) => (rule.topologyKey === key ? { ...rule, maxSkew } : rule)) as Json;
  const message = `allow a maxSkew of ${maxSkew}${rules.length > 1 ? ` over ${domainsName(key)}` : ''}`;
  return [{ remedy: { kind: 'RaiseMaxSkew', message, key, maxSkew }, pod: { ...pod, spread } }];
};

function relaxAffinity(rule: 'PodAffinity' | 'PodAntiAffinity'): Proposer {
  const [field, name] =
    rule === 'PodAffinity'
      ? (['podAffinity', 'Pod affinity'] as const)
      : (['podAntiAffinity', 'anti-affinity'] as const);
  return (obstacles, pod) => {
    const key = soleKey(obstacles);
    if (!key || obstacles.some(({ theirs }) => theirs)) return [];
    const kept = objectsOf(requiredOf(pod.affinity, field)).filter((term) => term.topologyKey !== key);
    const message = `make its ${name} by ${domainWord(key) ?? key} a preference`;
    return [
      {
        remedy: { kind: 'RelaxRule', rule, message, key },
        pod: { ...pod, affinity: { ...fieldsOf(pod.affinity), [field]: { [REQUIRED]: kept } } as Json },
      },
    ];
  };
}

const removePods: Proposer = (obstacles, _pod, node) => {
  const without = distinct(obstacles.flatMap(({ tenants = [] }) => tenants));
  // A DaemonSet would put its Pod straight back.
  const lasts = without.every(({ shape }) => !shape.workload?.startsWith('DaemonSet/'));
  const pods = without.length === 1 ? 'Pod that keeps' : `${plural(without.length, 'Pod')} that keep`;
  const message = `remove the ${pods} it off ${node.name}`;
  return [
    without.length > 0 &&
      without.length <= MOST_PODS_REMOVED &&
      lasts && { remedy: { kind: 'RemovePods', message }, without },
  ];
};

const dropPort: Proposer = (obstacles, pod) => {
  const [port, ...others] = distinct(obstacles.map((each) => each.port));
  const hostPorts = pod.hostPorts?.filter((own) => own !== port);
  return [
    others.length === 0 && {
      remedy: { kind: 'DropPort', message: `do without host port ${port}`, port },
      pod: { ...pod, hostPorts },
    },
  ];
};

export const PROPOSERS: Record<Step, readonly Proposer[]> = {
  NoMatchingNode: [relabel],
  TooLarge: [lowerRequest],
  VolumeUnreachable: [removePods],
  DeviceClaim: [],
  FeatureMissing: [],
  NodeDown: [revive],
  Cordoned: [uncordon],
  Tainted: [untaint],
  PodAffinity: [relaxAffinity('PodAffinity')],
  PodAntiAffinity: [removePods, relaxAffinity('PodAntiAffinity')],
  Spread: [loosenSpread],
  PortTaken: [removePods, dropPort],
  Full: [lowerRequest, freeRoom],
};

import type { RowOf } from '../client/api.js';
import type { NodeAt, Pod } from '../domain/responses.js';
import { UNDATED } from '../domain/coverage/model.js';
import { isWaiting } from '../domain/group/model.js';
import type { Labels } from '../domain/observation.js';
import { sentencesOf } from '../domain/story/sentences.js';
import { waitWords } from '../domain/story/waits.js';
import { amount, lasting } from '../domain/story/words.js';
import { type CauseIdentity, isTelling } from '../domain/wait/model.js';

export type ListName = 'pods' | 'groups' | 'findings' | 'entries' | 'placements' | 'nodes';

export type Cell = string | number | null | undefined;

/** By heading. */
export type Columns<Row> = Record<string, (row: Row) => Cell>;

export interface List<Row> {
  columns: Columns<Row>;
  wide: Columns<Row>;
}

const time = (at: string | null): Cell => (at === null || at === UNDATED ? null : `${at.slice(0, 19)}Z`);
const pairs = (labels: Labels | null): Cell =>
  Object.entries(labels ?? {})
    .map((pair) => pair.join('='))
    .join(',');
const blocker = ({ blocker }: Pod): Cell => blocker && [blocker.category, blocker.resource].filter(Boolean).join(':');
export const causeCell = ({ kind, resource, key, claim }: CauseIdentity): Cell =>
  [kind, resource ?? key ?? claim].filter(Boolean).join(':');
const used = (resource: string) => (node: NodeAt) =>
  `${amount(resource, node.requested[resource] ?? 0)}/${node.allocatable ? amount(resource, node.allocatable[resource] ?? 0) : '?'}`;

const NAMESPACE = { NAMESPACE: (row: { namespace: string | null }) => row.namespace };
const CLUSTER = { CLUSTER: (row: { cluster: string }) => row.cluster };

export const LISTS: { [Name in ListName]: List<RowOf<Name>> } = {
  pods: {
    columns: {
      ...NAMESPACE,
      NAME: (pod) => pod.name,
      OUTCOME: (pod) => pod.outcome,
      WAITED: (pod) => (pod.waitSeconds !== null || pod.minWaitSeconds >= 1 ? waitWords(pod) : 'unknown'),
      NODE: (pod) => pod.node,
      CAUSE: (pod) => (isTelling(pod.cause) ? causeCell(pod.cause) : blocker(pod)),
      CREATED: (pod) => time(pod.createdAt),
    },
    wide: {
      ENDED: (pod) => time(pod.endedAt),
      WORKLOAD: (pod) => pod.workload,
      PRIORITY: (pod) => pod.priority,
      BLOCKER: blocker,
      VIA: (pod) => pod.via,
      ...CLUSTER,
      UID: (pod) => pod.uid,
    },
  },
  groups: {
    columns: {
      ...NAMESPACE,
      NAME: (group) => group.name,
      SYSTEM: (group) => group.system,
      STATE: (group) => `${group.state}${group.inferred ? ' (inferred)' : ''}`,
      REASON: (group) => group.reason,
      BOUND: (group) => `${group.members.bound}/${group.minCount ?? '?'}`,
      WAITED: ({ queueLatencySeconds, lastSeenAt, state, estimated }) =>
        `${lastSeenAt && isWaiting(state) ? 'at least ' : estimated.includes('queueLatencySeconds') ? 'about ' : ''}${lasting(queueLatencySeconds)}`,
      CREATED: (group) => time(group.createdAt),
    },
    wide: {
      MEMBERS: (group) => group.members.total,
      GENERATION: (group) => group.generation,
      TENANT: (group) => group.tenant,
      ...CLUSTER,
      ID: (group) => group.id,
    },
  },
  findings: {
    columns: {
      TIME: (finding) => time(finding.at),
      ...NAMESPACE,
      SEVERITY: (finding) => finding.severity,
      KIND: (finding) => finding.kind,
      MESSAGE: (finding) => finding.message,
    },
    wide: {
      NODE: (finding) => finding.node,
      ...CLUSTER,
      POD: (finding) => finding.podUid,
      GROUP: (finding) => finding.groupId,
    },
  },
  entries: {
    columns: {
      TIME: (entry) => time(entry.at),
      ...NAMESPACE,
      NAME: (entry) => entry.podName ?? entry.owner ?? `node/${entry.node}`,
      KIND: (entry) => entry.kind,
      MESSAGE: (entry) => sentencesOf([entry], new Map())[0],
    },
    wide: {
      'TIME-SOURCE': (entry) => entry.timeSource,
      NODE: (entry) => entry.node,
      USER: (entry) => entry.actor?.user,
      ...CLUSTER,
      UID: (entry) => entry.podUid,
    },
  },
  placements: {
    columns: {
      ...NAMESPACE,
      POD: (placement) => placement.podName,
      NODE: (placement) => placement.node,
      FROM: (placement) => time(placement.from),
      TO: (placement) => time(placement.to),
    },
    wide: {
      ...CLUSTER,
      UID: (placement) => placement.podUid,
      'NODE-LABELS': (placement) => (placement.nodeLabels ? pairs(placement.nodeLabels) : '<not on record>'),
    },
  },
  nodes: {
    columns: {
      NAME: (node) => node.name,
      STATUS: ({ onRecord, ready, cordoned }) =>
        !onRecord
          ? 'NotOnRecord'
          : `${ready === null ? 'Unknown' : ready ? 'Ready' : 'NotReady'}${cordoned ? ',SchedulingDisabled' : ''}`,
      PODS: (node) => node.pods.length,
      CPU: used('cpu'),
      MEMORY: used('memory'),
      VERSION: (node) => node.kubeletVersion,
    },
    wide: { ...CLUSTER, TAINTS: (node) => node.taints?.join(','), LABELS: (node) => pairs(node.labels) },
  },
};

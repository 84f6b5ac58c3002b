import type { Reason, ReasonCategory } from '../entry.js';

// Every pattern here is a choice of literal texts and bounded names, so matching takes linear time on any input.

const GANG = [
  'can possibly be assigned to',
  'was pipelined to node',
  'at plugin GangScheduling',
  'at plugin Coscheduling',
  'optimistic rejection in PostFilter',
  'rejection in Unreserve',
  'waiting for minCount pods from a gang',
  'pod group is waiting for preemption',
  'tasks in gang unschedulable',
  'enough sibling pods',
  '^pod with pgName',
  'no candidate topology nodes',
  'pod group is (?:unschedulable|not ready)',
  'pod group preemption',
  'all pods in a single pod group',
  'placements are available',
  'minCount \\(',
  'for gang.scheduling',
  'in the same PodGroup',
  '^podgroup ',
  'can not find pod group',
  '^resource gap:',
  'Job is not ready for scheduling',
  'composite pod group',
  'no feasible placements',
  // KAI places a gang within one domain of a topology.
  "couldn't be satisfied for job",
  '^Requested topology ',
  '^topology constraint error',
  'can allocate only ',
];

const anyOf = (...texts: string[]): RegExp => new RegExp(texts.join('|'), 'i');

/** KAI's words for a node that does not offer the kind of device that is asked for at all. */
export const WRONG_KIND_OF_NODE = anyOf(
  'MIG jobs? (?:cannot be scheduled|cant run) on',
  'only whole gpu jobs can run',
  'cannot be scheduled on DRA-only nodes',
  "can't run on non [cg]pu nodes",
);

const LACKING = "didn't have enough (?:resources?|of mig profile): ";
/** KAI's words for a request that exceeds every node. */
const TOO_LARGE = /node-pool has (.{1,317}?) resources|Max (.{1,317}?) resources available in a single node/;

/** The first that matches holds. */
const PATTERNS: readonly (readonly [ReasonCategory, RegExp])[] = [
  ['BindError', anyOf('^binding rejected', 'prebind plugin', 'running bind plugin', '^failed to bind (?:volumes|pod)')],
  ['NoNodes', anyOf('^no nodes available to schedule pods')],
  ['Gang', anyOf(...GANG)],
  [
    'Quota',
    anyOf(
      "^couldn't assign flavors",
      'is overused',
      'instance types exceed',
      'ElasticQuota',
      'resource quota insufficient',
      'quota has reached',
      'is over quota',
      'OverQuota',
      '^OverLimit',
    ),
  ],
  [
    'InsufficientResource',
    anyOf(
      '^Insufficient .',
      LACKING,
      TOO_LARGE.source,
      WRONG_KIND_OF_NODE.source,
      '^not enough resources ',
      '^Too many pods',
      'resource fit failed',
      'pod number exceeded',
    ),
  ],
  // Karpenter does not say whether resources or requirements failed.
  ['Other', anyOf('no instance type satisfied')],
  ['Taint', anyOf('had (?:untolerated )?taint', 'did not tolerate', '^PodToleratesNodeTaints')],
  [
    'DeviceClaim',
    anyOf(
      'cannot allocate all claims',
      'resource ?claim',
      'DynamicResources',
      'device class ',
      'allocat(?:e|ing) devices',
      '^cannot fit resource',
      ' DRA ',
      '^DRA claim',
    ),
  ],
  [
    'Volume',
    anyOf(
      'volume',
      'pvc\\(s\\)',
      'enough free storage',
      'no available disk',
      'CSI driver is not installed',
      'storageclass',
    ),
  ],
  [
    'NodeAffinity',
    anyOf(
      'node affinity',
      'node selector',
      'plugin(?:\\(s\\) \\[| )NodeAffinity',
      'incompatible requirements',
      // Despite its words, this comes from the NodeAffinity plugin.
      'pod affinity terms conflict',
    ),
  ],
  ['PodAntiAffinity', anyOf('pods? anti-affinity rules')],
  ['PodAffinity', anyOf('pod affinity')],
  ['TopologySpread', anyOf('topology spread constraints')],
  ['HostPort', anyOf('free ports')],
  ['NodeUnschedulable', anyOf('were unschedulable', '^node is unschedulable')],
  ['DeclaredFeature', anyOf('required features')],
  ['NodeName', anyOf('requested node name', 'requested hostname')],
  [
    'NodeCondition',
    anyOf(
      '^NodeUnder\\w{1,20}Pressure',
      'node\\(s\\) were not ready',
      '^node has \\w{1,40} condition',
      'had unknown conditions',
    ),
  ],
  ['Gang', anyOf('pod ?group')],
];

/** What users name: a taint, an object in quotes, or anything with a namespace or a domain. It may spell any pattern. */
const NAMES = /\{[^{}]{0,1024}\}|(?<=tolerate )\S+|"[a-z\d.-]{1,253}"|(?<!\S)(?!affinity\/)[\w.-]+\/\S+/g;

/** A count in brackets, as the oldest schedulers wrote it, a further sentence, or the mark of an unstorable character. */
const AFTER_RESOURCE = / \(\d{1,9}\)$|\.\s|, requested: |\.?\ufffd/;

const BEFORE_RESOURCE = anyOf('^Insufficient ', LACKING);

function resourceOf(text: string): string | null {
  if (/^Too many pods|pod number exceeded/i.test(text)) return 'pods';
  const tooLarge = TOO_LARGE.exec(text);
  if (tooLarge) return tooLarge[1] ?? tooLarge[2]!;
  const lead = BEFORE_RESOURCE.exec(text);
  return lead && text.slice(lead.index + lead[0].length).split(AFTER_RESOURCE, 1)[0]!;
}

/** `onlyAntiAffinity` settles the old clause "pod affinity/anti-affinity", which comes beside the precise one. */
export function reasonOf(text: string, nodes: number | null, onlyAntiAffinity: boolean): Reason {
  const words = text.replace(NAMES, '_');
  const category = PATTERNS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'Other';
  if (category === 'InsufficientResource') return { category, nodes, resource: resourceOf(text), text };
  if (category === 'PodAffinity' && onlyAntiAffinity) return { category: 'PodAntiAffinity', nodes, text };
  return { category, nodes, text };
}

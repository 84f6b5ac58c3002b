import type { EntryFields, PreemptionResult, Reason, ReasonCategory } from '../entry.js';
import type { Json, PodVersion, Resources } from '../observation.js';
import { plural } from '../text.js';
import type { BlockerKind } from '../wait/model.js';
import type { StoryLine } from './responses.js';
import { mixedPreemptionWords } from './causes.js';
import { amounts, capital, detail, joined, line, listed, type Phrase, quoted, repeated, say } from './words.js';

export type Failure = Pick<EntryFields, 'blocker' | 'reasons' | 'totalNodes' | 'preemption' | 'message'>;

/** What a Pod asks of a node. */
export type Needs = Pick<PodVersion, 'nodeSelector' | 'affinity' | 'spread' | 'claims' | 'features'> & {
  requests?: Resources;
};

/** Each follows "blocked by". */
export const OBSTACLES: Record<ReasonCategory, string> = {
  NodeUnschedulable: 'cordoned nodes',
  NodeName: 'the requested node name',
  NodeCondition: 'unhealthy nodes',
  Taint: 'untolerated taints',
  NodeAffinity: 'node selector or affinity',
  HostPort: 'a host port in use',
  InsufficientResource: 'insufficient resources',
  Volume: 'volumes',
  TopologySpread: 'topology spread constraints',
  PodAffinity: 'Pod affinity',
  PodAntiAffinity: 'Pod anti-affinity',
  DeviceClaim: 'resource claims',
  DeclaredFeature: 'missing node features',
  Quota: 'quota',
  Gang: 'the rest of the gang',
  NoNodes: 'a cluster with no nodes',
  BindError: 'a failed bind',
  Other: 'a reason that podtrail does not know',
};

const PREEMPTION: Record<Exclude<PreemptionResult, 'Mixed'>, string> = {
  NotEligible: 'It was not eligible to preempt',
  Found: 'Preemption found a node for it',
  NotHelpful: 'Preemption could not help',
  NoVictims: 'Preemption found no Pods of lower priority to remove',
};

/** Here "not eligible" means only that it has preempted already. */
const AWAITS_VICTIM = /not eligible due to a terminating pod/i;

export function obstacle({ category, resource }: BlockerKind): string {
  if (category !== 'InsufficientResource' || !resource) return OBSTACLES[category];
  return resource === 'pods' ? 'the limit of Pods per node' : `insufficient ${resource}`;
}

/** Taints and cordons are checked before affinity, so they may have hidden the very nodes that it wants. */
export const MASKING = { blocker: 'NodeAffinity', by: { Taint: 'taints', NodeUnschedulable: 'cordons' } } as const;

function hiddenBy(blocker: BlockerKind | null | undefined, others: readonly string[]): string[] {
  if (blocker?.category !== MASKING.blocker) return [];
  return Object.entries(MASKING.by).flatMap(([category, words]) => (others.includes(category) ? words : []));
}

const categoriesOf = ({ reasons = [] }: Failure): ReasonCategory[] => reasons.map(({ category }) => category);
const hiding = (failure: Failure): string[] => hiddenBy(failure.blocker, categoriesOf(failure));

/** An obstacle, as far as it can be told from the `others` that ruled out nodes. */
export function obstacleAmong(blocker: BlockerKind, others: readonly ReasonCategory[]): string {
  const hidden = hiddenBy(blocker, others);
  return hidden.length > 0 ? `node affinity, or ${hidden.join(' or ')} on the nodes that match` : obstacle(blocker);
}

/** Each of these covers faults with quite different remedies, which only the scheduler's words tell apart. */
export const BROAD_CATEGORIES: readonly ReasonCategory[] = ['Volume', 'DeviceClaim', 'Quota', 'BindError'];

/** What really blocked a Pod, to follow "blocked by". */
export function causeOf(failure: Failure): string {
  const { blocker, message } = failure;
  if (!blocker) return message ? quoted(message) : 'a cause that the scheduler did not give';
  if (blocker.category === 'Other') return quoted(blocker.text);
  if (BROAD_CATEGORIES.includes(blocker.category)) return `${obstacle(blocker)}: ${quoted(blocker.text)}`;
  return obstacleAmong(blocker, categoriesOf(failure));
}

/** The same, with the number of nodes where that is the whole cause. */
export function countedCauseOf(failure: Failure): string {
  const { blocker, totalNodes } = failure;
  if (!blocker?.nodes || !totalNodes || hiding(failure).length > 0) return causeOf(failure);
  return `${causeOf(failure)} (${blocker.nodes} of ${plural(totalNodes, 'node')})`;
}

const field = (value: Json | undefined, name: string): Json | undefined =>
  value && typeof value === 'object' && !Array.isArray(value) ? value[name] : undefined;
const items = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
const word = (value: Json | undefined): string => (typeof value === 'object' ? '' : String(value ?? ''));
const required = (affinity: Json | undefined, kind: string): Json | undefined =>
  field(field(affinity, kind), 'requiredDuringSchedulingIgnoredDuringExecution');

function expressions(list: Json | undefined): string[] {
  return items(list).map((each) => {
    const values = items(field(each, 'values')).map(word).join(', ');
    return `${word(field(each, 'key'))} ${word(field(each, 'operator'))}${values && ` (${values})`}`;
  });
}

const pairs = (labels: Json | undefined): string[] =>
  Object.entries(labels ?? {}).map(([key, value]) => `${key}=${word(value as Json)}`);

function nodesWanted({ nodeSelector, affinity }: Needs): string {
  const terms = items(field(required(affinity, 'nodeAffinity'), 'nodeSelectorTerms')).map((term) =>
    [...expressions(field(term, 'matchExpressions')), ...expressions(field(term, 'matchFields'))].join(' and '),
  );
  const either = terms.length > 1 ? [`(${terms.join(' or ')})`] : terms;
  return [...pairs(nodeSelector), ...either].join(' and ');
}

function podsWanted({ affinity }: Needs, kind: string): string {
  const terms = items(required(affinity, kind)).map((term) => {
    const selector = field(term, 'labelSelector');
    const labels = [...pairs(field(selector, 'matchLabels')), ...expressions(field(selector, 'matchExpressions'))];
    return `a ${word(field(term, 'topologyKey'))} with Pods${labels.length > 0 ? ` that have ${labels.join(' and ')}` : ''}`;
  });
  return terms.join(', and ');
}

/** The part of its spec that explains the blocker. */
function needOf({ category }: Reason, needs: Needs): Phrase | undefined {
  const told = (lead: string, what: string): Phrase | undefined => (what ? say`${lead} ${repeated(what)}` : undefined);
  switch (category) {
    case 'InsufficientResource':
    case 'Quota':
      return told('It requests', listed(amounts(needs.requests ?? {})).text);
    case 'NodeAffinity':
      return told('It needs a node with', nodesWanted(needs));
    case 'PodAffinity':
      return told('It must share', podsWanted(needs, 'podAffinity'));
    case 'PodAntiAffinity':
      return told('It must not share', podsWanted(needs, 'podAntiAffinity'));
    case 'TopologySpread': {
      const hard = items(needs.spread).filter((each) => field(each, 'whenUnsatisfiable') !== 'ScheduleAnyway');
      const rules = hard.map((each) => `${word(field(each, 'topologyKey'))} (maxSkew ${word(field(each, 'maxSkew'))})`);
      return told('It must spread over', rules.join(' and '));
    }
    case 'DeviceClaim':
      return told('It claims', listed(needs.claims ?? []).text);
    case 'DeclaredFeature':
      return told('It needs a node that declares', listed(needs.features ?? []).text);
    default:
      return undefined;
  }
}

const MAX_REASONS_SHOWN = 8;

/** The cause, what the Pod asked for, and the scheduler's count of the nodes. */
export function explainFailure(failure: Failure, needs: Needs): StoryLine[] {
  const { blocker, reasons = [], preemption } = failure;
  const hidden = hiding(failure);
  const doubt = say`The message cannot tell which: ${hidden.join(' and ')} are checked first, and may hide a node that matches`;
  const need = blocker && needOf(blocker, needs);
  const others = reasons.filter(({ text }) => text !== blocker?.text);
  const clauses =
    blocker && (others.length > 0 || !causeOf(failure).includes(quoted(blocker.text))) ? [blocker, ...others] : [];
  return [
    line(joined([capital(say`${countedCauseOf(failure)}`), need], '. ')),
    ...clauses
      .slice(0, MAX_REASONS_SHOWN)
      .map(({ nodes, text }) => detail(say`${nodes !== null && say`${nodes} `}${repeated(text)}`)),
    ...(hidden.length > 0 ? [line(doubt)] : []),
    ...(preemption && preemption !== 'Found' && !AWAITS_VICTIM.test(failure.message ?? '')
      ? [line(preemption === 'Mixed' ? mixedPreemptionWords(failure.message) : PREEMPTION[preemption])]
      : []),
  ];
}

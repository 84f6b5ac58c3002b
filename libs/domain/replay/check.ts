import type { Reason } from '../entry.js';
import type { Check, Difference } from '../explanation/model.js';
import type { Clause, Refusal, Replay } from './model.js';

export interface SchedulerFailure {
  reasons: readonly Reason[];
  totalNodes: number | null;
}

export interface Checked {
  check: Check;
  differences: Difference[];
}

/** The wordings that filters tell apart within a category, in all releases' spellings. */
const DETAILS: readonly (readonly [Reason['category'], RegExp, string])[] = [
  ['TopologySpread', /missing required label/, 'missingLabel'],
  ['PodAntiAffinity', /existing pods/, 'theirs'],
  ['Volume', /ReadWriteOncePod/, 'inUse'],
  ['Volume', /volume(?:'s)? node affinity|volume zone/i, 'elsewhere'],
  ['Volume', /available persistent volumes/, 'noneToBind'],
];

/** The list also has the plugin that rejected the node that the Pod was nominated to. */
const NOT_NAMED = /satisfy plugin\(s\) \[[\w ]{0,64}NodeAffinity|filtered out by the prefilter/;
const NAMED_TAINT = /taint \{([^:{}]{1,317}):/;

/** What the scheduler says, in place of counts, when it looks at no node. The group is the claim's name. */
const REFUSALS: readonly (readonly [RegExp, Refusal['reason']])[] = [
  [/unbound immediate PersistentVolumeClaims/, 'ClaimUnbound'],
  [/persistentvolumeclaim "([^"]{1,253})" not found/, 'ClaimMissing'],
  [/to create the persistentvolumeclaim "([^"]{1,253})"/, 'ClaimMissing'],
  [/persistentvolumeclaim "([^"]{1,253})" is being deleted/, 'ClaimDeleted'],
  [/persistentvolumeclaim "([^"]{1,253})" bound to non-existent/, 'ClaimLost'],
  [/persistentvolume "[^"]{1,253}" not found/, 'ClaimLost'],
  [
    /resourceclaim(?:\.resource\.k8s\.io)? "[^"]{1,253}" not found|ResourceClaim not created yet/i,
    'DeviceClaimMissing',
  ],
];

const UNCHECKED: Checked = { check: 'unchecked', differences: [] };

function result(differences: Difference[]): Checked {
  return { check: differences.length > 0 ? 'differs' : 'agrees', differences };
}

export function clauseIn({ category, resource, text }: Reason): Clause {
  if (NOT_NAMED.test(text)) return { category: 'NodeAffinity', resource: null, detail: 'notNamed' };
  const detail =
    category === 'Taint'
      ? NAMED_TAINT.exec(text)?.[1]
      : DETAILS.find(([of, pattern]) => of === category && pattern.test(text))?.[2];
  return { category, resource: resource ?? null, detail: detail ?? null };
}

/** Both sides' counts, for each kind of clause that `keyOf` tells apart. */
function unequalCounts(said: readonly Reason[], replay: Replay, keyOf: (clause: Clause) => string): Difference[] {
  const rows = new Map<string, Difference>();
  const rowOf = (clause: Clause): Difference => {
    const key = keyOf(clause);
    if (!rows.has(key))
      rows.set(key, { category: clause.category, resource: clause.resource, scheduler: 0, replay: 0 });
    return rows.get(key)!;
  };
  for (const reason of said) rowOf(clauseIn(reason)).scheduler += reason.nodes ?? 0;
  const [refusal] = replay.refusals;
  if (refusal) {
    const category = refusal.reason === 'DeviceClaimMissing' ? 'DeviceClaim' : 'Volume';
    rowOf({ category, resource: null, detail: 'refused' }).replay += replay.verdicts.length;
  } else for (const { clauses } of replay.verdicts) for (const clause of clauses) rowOf(clause).replay++;
  return [...rows.values()].filter((row) => row.scheduler !== row.replay);
}

function countDifferences(said: readonly Reason[], replay: Replay): Difference[] {
  const coarse = unequalCounts(said, replay, ({ category, resource }) => `${category} ${resource}`);
  if (coarse.length > 0) return coarse;
  // The same totals may hide different reasons. The first is enough to show it.
  const namesTaints = said.some(({ text }) => NAMED_TAINT.test(text));
  return unequalCounts(said, replay, ({ category, resource, detail }) =>
    category === 'Taint' && !namesTaints ? category : `${category} ${resource} ${detail}`,
  ).slice(0, 1);
}

/** Whether the replay, too, stops where a message without counts did. Null if it cannot say. */
function sharesRefusal({ category, text }: Reason, { refusals, verdicts, notReplayed }: Replay): boolean | null {
  if (text.includes('pod affinity terms conflict')) {
    return verdicts.every(({ clauses }) => clauses[0]?.detail === 'notNamed');
  }
  for (const [pattern, reason] of REFUSALS) {
    const said = pattern.exec(text);
    if (!said) continue;
    if (refusals.some((own) => own.reason === reason && own.claim === (said[1] ?? own.claim))) return true;
    return notReplayed.includes(category === 'Volume' ? 'VolumeBinding' : 'DynamicResources') ? null : false;
  }
  return null;
}

/** Compares a replay with what the scheduler said of the same attempt. */
export function checkOf(replay: Replay, failure: SchedulerFailure | null): Checked {
  if (!failure) return UNCHECKED;
  const { reasons, totalNodes } = failure;
  const nodes = replay.verdicts.length;
  const allNodes = (scheduler: number, own: number): Difference[] =>
    scheduler === own ? [] : [{ category: null, resource: null, scheduler, replay: own }];

  if (reasons.some(({ category }) => category === 'NoNodes')) {
    // Taints are replayed for every Pod, unless no nodes were recorded.
    return replay.notReplayed.includes('TaintToleration') ? UNCHECKED : result(allNodes(0, nodes));
  }

  const counted = reasons.filter((reason) => reason.nodes !== null);
  if (counted.length === 0) {
    const [first] = reasons;
    if (!first || totalNodes === null) return UNCHECKED;
    const shared = sharesRefusal(first, replay);
    if (shared === null) return UNCHECKED;
    const refusal: Difference = { category: first.category, resource: null, scheduler: totalNodes, replay: 0 };
    return result([...allNodes(totalNodes, nodes), ...(shared ? [] : [refusal])]);
  }

  const differences = [...allNodes(totalNodes ?? nodes, nodes), ...countDifferences(counted, replay)];
  if (differences.length > 0) return result(differences);
  // A node is counted under each resource that it lacks, so equal counts can still leave one that fits.
  return result(allNodes(nodes, replay.verdicts.filter(({ obstacles }) => obstacles.length > 0).length));
}

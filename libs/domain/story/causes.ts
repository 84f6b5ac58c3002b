import type { EntryFields } from '../entry.js';
import { decisiveClauses, LAUNCH_FAILURES, nominationIn } from '../messages/autoscalers.js';
import { isDescheduling, kaiPreemptionIn, karpenterReasonIn, PREEMPTED_FROM_OUTSIDE } from '../messages/evictors.js';
import { preemptionCounts } from '../messages/index.js';
import { plural } from '../text.js';
import { type NameLookup, nameOf } from './name-lookup.js';
import { joined, nodeLink, type Part, type Phrase, quoted, say } from './words.js';

// Puts into plain words what autoscalers, evictors and preemption said in theirs.

const EVICTORS = new Map([
  ['EvictedByVPA', ' by the Vertical Pod Autoscaler (VPA), to change its requests'],
  ['ScaleDown', ' by the cluster autoscaler, to remove its node'],
  ['Disrupted', " by Karpenter, as its node's grace period ran out"],
]);

/** By how the reason of Kueue's eviction begins. */
const KUEUE_CAUSES = [
  ['PodsReadyTimeout', 'not all Pods of its job were ready in time'],
  ['LocalQueueStopped', 'its LocalQueue was stopped'],
  ['ClusterQueueStopped', 'its ClusterQueue was stopped'],
  ['AdmissionCheck', 'an admission check asked for a retry'],
  ['NodeFailures', 'nodes of its job failed'],
  ['Deactivated', 'its Workload was deactivated'],
];

/** To follow "was evicted": by what and why, if its reason and message tell. */
export function evictorOf({ reason = '', message }: EntryFields): string | undefined {
  if (isDescheduling(message)) {
    const strategy = /\((\w{1,80})\)$/.exec(message!)?.[1] ?? reason;
    return ` by the descheduler (${strategy})`;
  }
  if (reason.startsWith('WorkloadEvicted')) {
    const [, cause] = KUEUE_CAUSES.find(([word]) => reason.startsWith(`WorkloadEvictedDueTo${word}`)) ?? [];
    return cause ? ` by Kueue, as ${cause}` : ' by Kueue';
  }
  const why = karpenterReasonIn(message);
  if (why === undefined) return EVICTORS.get(reason);
  const state = /^(?:Underutilized|Empty|Drifted|Expired)$/.test(why);
  return ` by Karpenter${state ? ` as ${why.toLowerCase()}` : why && ` (${why})`}`;
}

/** KAI names a workload where kube-scheduler gives a uid. */
export function preemptorOf({ preemptorUid, preemptorInferred, message }: EntryFields, nameLookup: NameLookup): Part {
  if (preemptorUid) return say`${nameOf(nameLookup, preemptorUid)}${preemptorInferred && ' (inferred)'}`;
  if (message === PREEMPTED_FROM_OUTSIDE) return 'a workload of another namespace';
  const told = kaiPreemptionIn(message);
  return told && (told.by ? `workload ${told.by}` : 'KAI, to pack nodes more tightly');
}

/** "OOMKilled, exit code 137". */
export const exitWords = ({ reason, exitCode }: EntryFields): string =>
  joined([reason, !!exitCode && `exit code ${exitCode}`], ', ').text;

const couldNotLaunch = ({ reason = '' }: EntryFields): boolean => LAUNCH_FAILURES.includes(reason);

/** To follow a Pod's name. An autoscaler that asks for a node may never get it, so nothing says that one was added. */
export function scaleUpWords(entry: EntryFields, repeats: Part): Phrase {
  const { triggered, reason, message } = entry;
  if (triggered) return say`had an autoscaler ask for a node${message && `: ${quoted(message)}`}`;
  if (reason === 'ExistingNode') {
    const { node } = nominationIn(message);
    return say`got no new node, as Karpenter expected it to fit on ${node ? nodeLink(node) : 'one that exists'}`;
  }
  const lead = couldNotLaunch(entry) ? `got no node, as Karpenter could not launch one (${reason})` : 'got no scale-up';
  if (!message) return say`${lead}${repeats}`;
  const { clauses, others } = decisiveClauses(message);
  const rest = others > 0 && ' (the other NodePools came no closer)';
  return say`${lead}${repeats}: ${joined(clauses.map(quoted), ' and ')}${rest}`;
}

/** For the headline of a Pod that still waits. */
export function noScaleUpWords(entry: EntryFields | undefined): Part {
  if (!entry || entry.triggered || entry.reason === 'ExistingNode') return undefined;
  return couldNotLaunch(entry)
    ? `; Karpenter could not launch a node (${entry.reason})`
    : '; the autoscaler could add no node';
}

/** Where preemption's verdict differs from node to node. */
export function mixedPreemptionWords(message = ''): string {
  const { noVictims, noFit } = preemptionCounts(message);
  const verdicts = [
    noVictims > 0 && `on ${plural(noVictims, 'node')} where it might have helped, no Pod had lower priority`,
    noFit > 0 && `on ${plural(noFit, 'node')}, it would not fit even without the Pods of lower priority`,
  ];
  const { text } = joined(verdicts, '; ');
  return `Preemption made no room${text && `: ${text}`}`;
}

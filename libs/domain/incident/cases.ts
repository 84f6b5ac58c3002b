import { groupBy } from '../collections.js';
import { DEFAULT_FINDING_LIMITS } from '../finding.js';
import type { Severity } from '../findings/model.js';
import { compareText } from '../order.js';
import type { Pod } from '../responses.js';
import { addSeconds, type Instant, later, NEVER, secondsBetween } from '../time.js';
import { isTelling } from '../wait/model.js';
import { ownerName } from '../workload/names.js';
import { podLossesAmong, podWaitsAmong } from './members.js';
import { NOTABLE_SECONDS, ofType, type Tie, type Trouble, type TroubleType } from './trouble.js';
import { topWorkload } from './troubles.js';

/** Objects are dated in whole seconds, and a controller takes a moment to follow up. */
const SLACK_SECONDS = 2;
/** Of what begins this soon after an incident does, the most telling is its root. */
const ROOT_WITHIN_SECONDS = 60;
const BRIEF_SECONDS = 30;
/** Of one kind, in an incident's cause. */
export const MAX_SENTENCES = 4;

const MOST_TELLING: readonly TroubleType[] = [
  'outage',
  'overstay',
  'loss',
  'wait',
  'holdup',
  'failure',
  'stop',
  'group',
  'finding',
  'shortfall',
];
const SEVERITIES: readonly Severity[] = ['critical', 'warning', 'info'];

/** The troubles of one incident, before it is put into words. */
export interface Case {
  cluster: string;
  now: Instant;
  /** Oldest first. */
  troubles: Trouble[];
  root: Trouble;
  from: Instant;
  to: Instant | null;
  severity: Severity;
  /** Pods times the seconds that they were missed. */
  weight: number;
  /** The Pod that waited longest, whose explanation stands for all. */
  witness: Pod | undefined;
  /** Of another workload, whose wait must have had an end of its own. */
  bystander: Pod | undefined;
}

const oldestFirst = (a: Trouble, b: Trouble): number => compareText(a.from, b.from) || compareText(a.id, b.id);

function connected(troubles: readonly Trouble[]): Trouble[][] {
  const leaders = troubles.map((_, index) => index);
  const leaderOf = (index: number): number => {
    while (leaders[index] !== index) index = leaders[index] = leaders[leaders[index]!]!;
    return index;
  };
  const ties = troubles.flatMap((trouble, index) =>
    trouble.ties.map((tie): Tie & { index: number } => ({ ...tie, index })),
  );
  for (const same of groupBy(ties, ({ key }) => key).values()) {
    let [until, previous] = ['', 0];
    for (const { from, to, index } of same.sort((a, b) => compareText(a.from, b.from))) {
      if (from <= until) leaders[leaderOf(index)] = leaderOf(previous);
      [until, previous] = [later(until, to === null ? NEVER : addSeconds(to, SLACK_SECONDS)), index];
    }
  }
  const parts = groupBy(troubles.keys(), leaderOf);
  return [...parts.values()].map((indexes) => indexes.map((index) => troubles[index]!));
}

/** A cordon is the root only of what it displaced or kept out, and an eviction only if nothing else is. */
function rootOf(troubles: readonly Trouble[]): Trouble {
  const notable = troubles.filter((trouble) => trouble.notable);
  const soon = addSeconds(notable[0]!.from, ROOT_WITHIN_SECONDS);
  const losses = new Set<Trouble>(podLossesAmong(troubles));
  const early = troubles.filter(
    (each) => each.from <= soon && (each.type === 'loss' ? losses.has(each) : each.notable || each.type === 'outage'),
  );
  const root = early.reduce(
    (a, b) => (MOST_TELLING.indexOf(b.type) < MOST_TELLING.indexOf(a.type) ? b : a),
    early[0] ?? notable[0]!,
  );
  if (root.type === 'outage' || root.type === 'overstay') return root;
  // What its members went through follows from what befell the group.
  const stops = ofType(notable, 'stop');
  const preemption = stops.find(({ ending }) => ending.reason === 'Preempted');
  if (preemption && !losses.has(root)) return preemption;
  const isOwn = root.type === 'wait' && podWaitsAmong(troubles).includes(root);
  const ids = root.type === 'wait' && !isOwn ? root.pod.groupIds : root.type === 'stop' ? [root.group.id] : [];
  return notable.find((each) => 'group' in each && ids.includes(each.group.id)) ?? root;
}

function weightOf(troubles: readonly Trouble[], now: Instant): number {
  const total = (types: readonly TroubleType[], pods: (trouble: Trouble) => number = () => 1): number =>
    troubles
      .filter(({ type }) => types.includes(type))
      .reduce((sum, each) => sum + pods(each) * Math.max(1, secondsBetween(each.from, each.to ?? now)), 0);
  const size = (each: Trouble): number => ('group' in each ? (each.group.minCount ?? 1) : 1);
  const missing = total(['shortfall'], (each) => (each.type === 'shortfall' ? each.shortfall.missing : 0));
  const stranded = total(['outage'], (each) =>
    each.type === 'outage' && each.notable ? Math.min(1, each.account.fates.movable.length) : 0,
  );
  return (
    Math.max(missing, total(['wait', 'overstay']), total(['group', 'holdup'], size)) +
    stranded +
    BRIEF_SECONDS *
      Math.max(
        total(['loss', 'failure']),
        total(['stop'], (each) => (each.notable ? size(each) : 0)),
      )
  );
}

function severityOf(troubles: readonly Trouble[], weight: number, open: boolean): Severity {
  const findings = ofType(troubles, 'finding').map(({ finding }) => finding.severity);
  const dark = ofType(troubles, 'shortfall').some(
    ({ shortfall: { ready, missing, shortSeconds } }) =>
      ready === 0 && missing > 0 && shortSeconds >= DEFAULT_FINDING_LIMITS.stuckAfter,
  );
  if (dark || findings.includes('critical')) return 'critical';
  const failed = ofType(troubles, 'stop').some(({ notable }) => notable);
  return findings.length > 0 || failed || weight >= BRIEF_SECONDS || (open && weight > 0) ? 'warning' : 'info';
}

/** A gang's members wait for the one that does not fit, and only that one's explanation says why. */
function longestWaiter(waits: readonly Trouble<'wait'>[]): Trouble<'wait'> | undefined {
  const telling = waits.filter(
    ({ pod }) => isTelling(pod.cause) && pod.cause.kind !== 'Gated' && pod.minWaitSeconds >= NOTABLE_SECONDS,
  );
  const [first, ...others] = telling.length > 0 ? telling : waits;
  return first && others.reduce((a, b) => (b.pod.windowWaitSeconds > a.pod.windowWaitSeconds + 1 ? b : a), first);
}

function witnessesAmong(troubles: readonly Trouble[]): (Pod | undefined)[] {
  const waits = ofType(troubles, 'wait');
  const main = longestWaiter(waits);
  if (!main) return [];
  const preemptors = new Set(ofType(troubles, 'loss').map(({ entry }) => entry.preemptorUid));
  const endsApart = ({ to }: Trouble): boolean =>
    to && main.to ? Math.abs(secondsBetween(to, main.to)) >= NOTABLE_SECONDS : to !== main.to;
  const others = waits.filter(
    (each) =>
      each.notable &&
      endsApart(each) &&
      !preemptors.has(each.pod.uid) &&
      topWorkload(each.pod) !== topWorkload(main.pod),
  );
  return [main.pod, longestWaiter(others)?.pod];
}

function caseOf(cluster: string, now: Instant, unordered: readonly Trouble[]): Case {
  const troubles = unordered.toSorted(oldestFirst);
  const root = rootOf(troubles);
  // A node may stay out of service long after its Pods have found room, or have been so for long before.
  const lasting = troubles.filter((each) => each.type !== 'outage' || (each.notable && each === root));
  const ends = lasting.map(({ to }) => to ?? NEVER).reduce(later, lasting[0]?.from ?? root.from);
  const to = ends === NEVER ? null : ends;
  // A workload is short from its first Pod on, which may be well before anything went wrong.
  const { from } = lasting.find(({ type }) => type !== 'shortfall') ?? root;
  const weight = weightOf(troubles, now);
  const [witness, bystander] = witnessesAmong(troubles);
  return {
    cluster,
    now,
    troubles,
    root,
    from,
    to,
    severity: severityOf(troubles, weight, to === null),
    weight,
    witness,
    bystander,
  };
}

/** Findings that belong to no other trouble are one incident for each kind and namespace. */
export function casesOf(cluster: string, now: Instant, troubles: readonly Trouble[]): Case[] {
  const parts = connected(troubles).filter((part) => part.some(({ notable }) => notable));
  const isLoose = (part: readonly Trouble[]): boolean => part.every(({ type }) => type === 'finding');
  const loose = groupBy(
    ofType(parts.filter(isLoose).flat(), 'finding'),
    ({ finding }) => `${finding.kind} ${finding.namespace}`,
  );
  return [...parts.filter((part) => !isLoose(part)), ...loose.values()].map((part) => caseOf(cluster, now, part));
}

export const worstFirst = (a: Case, b: Case): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
  b.weight - a.weight ||
  oldestFirst(a.root, b.root) ||
  compareText(a.cluster, b.cluster);

/** The stretch in which its witness's workload was short. */
export function stallOf({ troubles, witness }: Case): Trouble<'shortfall'> | undefined {
  return ofType(troubles, 'shortfall').find(
    ({ course: { workload }, to }) =>
      workload.namespace === witness?.namespace &&
      ownerName(workload) === topWorkload(witness) &&
      (to ?? NEVER) > witness.createdAt,
  );
}

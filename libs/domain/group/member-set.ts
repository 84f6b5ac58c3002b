import { type Reason, REASON_CATEGORIES, type ReasonCategory } from '../entry.js';
import type { Instant } from '../time.js';
import { saysItFits } from './fits.js';
import type { MemberEntry, MemberPod } from './member.js';
import type { GroupPreemptor, Holdout, MemberCounts } from './model.js';

/** How long the rest of a gang may take to follow a member that has ended. */
export const FOLLOWING_SECONDS = 60;

/** How a group's generation ended. */
export type Ending = 'Succeeded' | 'MemberFailed' | 'Preempted' | 'Evicted' | 'Deleted';

export interface Standing {
  pod: MemberPod;
  gates: string[] | null;
  blocker: Reason | null;
  /** `reserved` is a nomination that holds the node's room while the Pod waits at Permit. */
  nominated: 'reserved' | 'hinted' | null;
  fits: boolean;
  bound: boolean;
  startedAt: Instant | null;
  ending: Ending | null;
  endedAt: Instant | null;
  preemptedBy: GroupPreemptor | null;
  /** What was said of its preemption or eviction. KAI names a preemptor only there. */
  message?: string;
  gone: boolean;
}

const GPU = /(?:^|\/)gpu$|^gpu\.intel\.com\/(?:i915|xe)$/;
const MAX_HOLDOUT_KINDS = 10;
const MAX_HOLDOUT_PODS = 10;

export function newStanding(pod: MemberPod): Standing {
  return {
    pod,
    gates: null,
    blocker: null,
    nominated: null,
    fits: false,
    bound: false,
    startedAt: null,
    ending: null,
    endedAt: null,
    preemptedBy: null,
    gone: false,
  };
}

export function endingOf({ kind, phase }: Pick<MemberEntry, 'kind' | 'phase'>): Ending | null {
  switch (kind) {
    case 'Finished':
      return phase === 'Succeeded' ? 'Succeeded' : 'MemberFailed';
    case 'Rejected':
      return 'MemberFailed';
    case 'Preempted':
    case 'Evicted':
      return kind;
    case 'Cancelled':
    case 'Terminating':
    case 'Deleted':
      return 'Deleted';
    default:
      return null;
  }
}

/** Only its first ending counts. */
export function advance(member: Standing, entry: MemberEntry, at: Instant): void {
  if (entry.kind === 'Deleted') member.gone = true;
  if (member.ending) return;
  member.ending = endingOf(entry);
  if (entry.preemptorUid) member.preemptedBy = { uid: entry.preemptorUid, inferred: !!entry.preemptorInferred };
  if (member.ending === 'Preempted' || member.ending === 'Evicted') member.message = entry.message;
  if (member.ending) member.endedAt = at;
  else if (entry.kind === 'Gated') member.gates = entry.gates ?? [];
  else if (entry.kind === 'Ungated') member.gates = null;
  else if (entry.kind === 'Nominated') member.nominated = entry.source === 'binding' ? 'reserved' : 'hinted';
  else if (entry.kind === 'NominationCleared') member.nominated = null;
  else if (entry.kind === 'Bound') member.bound = true;
  else if (entry.kind === 'Started') member.startedAt ??= at;
  else if (entry.kind === 'FilterFailed') {
    member.fits = saysItFits(entry.message);
    member.blocker = entry.blocker ?? null;
  }
}

export const isGpu = (resource: string): boolean => GPU.test(resource);

export function sizeOf({ requests }: Pick<MemberPod, 'requests'>): { milliCores: number; milliGpus: number } {
  const size = { milliCores: 0, milliGpus: 0 };
  for (const [resource, amount] of Object.entries(requests)) {
    if (resource === 'cpu') size.milliCores += Math.round(amount * 1000);
    else if (isGpu(resource)) size.milliGpus += Math.round(amount * 1000);
  }
  return size;
}

const isFeasible = ({ bound, nominated, fits }: Standing): boolean => bound || !!nominated || fits;

/** The members that count under one object, with running totals, so that judging the state costs nothing. */
export class MemberSet {
  /** In the order in which they joined. */
  readonly members: Standing[] = [];
  readonly counts: MemberCounts = { total: 0, live: 0, gated: 0, feasible: 0, bound: 0, running: 0, succeeded: 0 };
  /** Members that ended otherwise than by succeeding or being deleted. */
  lost = 0;
  /** The live members that hold a node, and what they ask for. Thousandths keep the sums exact. */
  readonly holding = { members: 0, milliCores: 0, milliGpus: 0 };
  private readonly succeeded = new Set<Standing>();
  private readonly blockers = new Map<ReasonCategory, number>();

  join(member: Standing): void {
    this.members.push(member);
    this.counts.total++;
    this.totals(member, 1);
  }

  change(member: Standing, update: () => void): void {
    const { ending } = member;
    if (!ending) this.totals(member, -1);
    update();
    if (!ending) this.totals(member, 1);
    if (!ending && member.ending === 'Succeeded') this.succeeded.add(member);
  }

  /** A new generation keeps the live members, and `withSucceeded` those that succeeded and are still there. */
  keepSurvivors(withSucceeded: boolean): void {
    for (const member of this.succeeded) {
      if (withSucceeded && !member.gone) continue;
      this.totals(member, -1);
      this.succeeded.delete(member);
    }
    this.counts.total = this.counts.live + this.counts.succeeded;
    this.lost = 0;
  }

  /** Takes over the members of another set that succeeded and are still there. */
  inherit(other: MemberSet): void {
    for (const member of other.succeeded) {
      if (member.gone) continue;
      this.join(member);
      this.succeeded.add(member);
    }
  }

  /** The commonest. `Gang` only says that some other member did not fit, so it comes last. */
  get blocker(): ReasonCategory | undefined {
    let [best, most]: [ReasonCategory | undefined, number] = [undefined, 0];
    for (const category of REASON_CATEGORIES) {
      const count = this.blockers.get(category) ?? 0;
      const weight = category === 'Gang' ? Math.min(count, 0.5) : count;
      if (weight > most) [best, most] = [category, weight];
    }
    return best;
  }

  get holdouts(): Holdout[] {
    const kinds = new Map<string, Holdout>();
    for (const member of this.members) {
      const { pod, gates, blocker } = member;
      if (member.ending || isFeasible(member)) continue;
      const cause = gates
        ? { reason: 'Gated' as const, resource: null, text: gates.join(', ') }
        : blocker && { reason: blocker.category, resource: blocker.resource ?? null, text: blocker.text };
      if (!cause) continue;
      const key = `${cause.reason}/${cause.resource}`;
      const holdout = kinds.get(key) ?? { ...cause, count: 0, pods: [] };
      kinds.set(key, holdout);
      if (holdout.count++ < MAX_HOLDOUT_PODS) holdout.pods.push({ uid: pod.uid, name: pod.name });
    }
    const all = [...kinds.values()].sort((a, b) => b.count - a.count);
    const real = all.filter(({ reason }) => reason !== 'Gang');
    return (real.length ? real : all).slice(0, MAX_HOLDOUT_KINDS);
  }

  private totals(member: Standing, sign: 1 | -1): void {
    const { counts, holding } = this;
    if (member.ending === 'Succeeded') {
      for (const key of ['succeeded', 'feasible', 'bound', 'running'] as const) counts[key] += sign;
    } else if (member.ending && member.ending !== 'Deleted') this.lost += sign;
    if (member.ending) return;
    counts.live += sign;
    if (member.gates && !member.bound) counts.gated += sign;
    if (member.bound) counts.bound += sign;
    if (member.startedAt) counts.running += sign;
    if (isFeasible(member)) counts.feasible += sign;
    else if (member.blocker) {
      this.blockers.set(member.blocker.category, (this.blockers.get(member.blocker.category) ?? 0) + sign);
    }
    if (!member.bound && member.nominated !== 'reserved') return;
    holding.members += sign;
    const { milliCores, milliGpus } = sizeOf(member.pod);
    holding.milliCores += sign * milliCores;
    holding.milliGpus += sign * milliGpus;
  }
}

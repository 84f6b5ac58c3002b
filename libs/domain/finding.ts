import { admits, type OneOrMore } from './collections.js';
import { boundOnUndeclaredNode } from './findings/bound-on-undeclared-node.js';
import { declarationTampered } from './findings/declaration-tampered.js';
import { drainBlocked } from './findings/drain-blocked.js';
import { featureWithdrawn } from './findings/feature-withdrawn.js';
import { groupStarved } from './findings/group-starved.js';
import { halfPreemptedGang } from './findings/half-preempted-gang.js';
import type { Severity } from './findings/model.js';
import { nominationWriteWar } from './findings/nomination-write-war.js';
import { partialGang } from './findings/partial-gang.js';
import { policyViolated } from './findings/policy-violated.js';
import type { Evidence, FindingRule } from './findings/rule.js';
import { schedulerBypassed } from './findings/scheduler-bypassed.js';
import { slowVictim } from './findings/slow-victim.js';
import { staleMember } from './findings/stale-member.js';
import { staleNomination } from './findings/stale-nomination.js';
import { stuckTerminating } from './findings/stuck-terminating.js';
import { wastedPreemption } from './findings/wasted-preemption.js';
import { workloadStuck } from './findings/workload-stuck.js';
import type { Instant } from './time.js';

const RULES = [
  schedulerBypassed,
  wastedPreemption,
  nominationWriteWar,
  staleNomination,
  slowVictim,
  partialGang,
  halfPreemptedGang,
  staleMember,
  groupStarved,
  boundOnUndeclaredNode,
  declarationTampered,
  featureWithdrawn,
  drainBlocked,
  stuckTerminating,
  workloadStuck,
  policyViolated,
] as const;

/** The rule that a finding is about. */
export type FindingKind = (typeof RULES)[number]['kind'];

/** The limits behind findings, in seconds. They are recorded as the setting `limits`. */
export type FindingLimits = Record<Extract<(typeof RULES)[number], { limit: object }>['limit']['name'], number>;

export const FINDING_RULES: readonly FindingRule[] = RULES;
export const FINDING_KINDS = RULES.map(({ kind }) => kind);
export const LIMITS = [...new Set(FINDING_RULES.flatMap(({ limit }) => limit ?? []))];
export const DEFAULT_FINDING_LIMITS = Object.fromEntries(
  LIMITS.map(({ name, seconds }) => [name, seconds]),
) as FindingLimits;

/** Whether a finding of these kinds, or of any, rests on this evidence. */
export const mayNeed = (evidence: Evidence, kinds?: OneOrMore<FindingKind>): boolean =>
  FINDING_RULES.some((rule) => admits(kinds, rule.kind) && rule.needs?.includes(evidence));

/** A broken scheduling rule. Its message names no Pod or group of another namespace, except by uid. */
export interface Finding {
  id: string;
  kind: FindingKind;
  severity: Severity;
  at: Instant;
  message: string;
  cluster: string;
  namespace: string | null;
  podUid: string | null;
  groupId: string | null;
  node: string | null;
  observations: string[];
  /** When this store first raised it, by its own clock. Null if that was before podtrail kept such times. */
  raisedAt: Instant | null;
}

/** The cluster of a setting that holds for each cluster without its own. */
export const EVERY_CLUSTER = '';

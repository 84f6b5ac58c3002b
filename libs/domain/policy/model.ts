import type { Coverage, GapReason } from '../coverage/model.js';
import type { Actor } from '../entry.js';
import type { Instant } from '../time.js';

export const POLICY_RULES = ['runsOnlyOn', 'sharesNodesOnlyWith', 'placedOnlyByScheduler'] as const;
/** What a policy's rule demands. */
export type PolicyRuleName = (typeof POLICY_RULES)[number];

/** One rule of a policy. It has exactly one of the fields. */
export type PolicyRule = { runsOnlyOn: string } | { sharesNodesOnlyWith: string[] } | { placedOnlyByScheduler: true };

/** As its file has it. Only `policyOf` makes one from outside input. */
export interface Policy {
  apiVersion: 'podtrail/v1';
  kind: 'Policy';
  metadata: { name: string };
  spec: { namespaces: string[]; labelSelector?: string; rules: PolicyRule[] };
}

/** `pass` needs complete evidence. Without that, and without a violation, it is `unknown`. */
export type PolicyVerdict = 'pass' | 'fail' | 'unknown';

/** The stretch of time that a check is about. */
export interface PolicyPeriod {
  /** Without `since` in the question, when the record began. Null if there is no record. */
  since: Instant | null;
  /** Without `until` in the question, how far the record is complete. */
  until: Instant | null;
}

/** The change with which a violation began. */
export interface ViolationCause {
  /** `Bound` is of the Pod or, if `podUid` says so, of the other Pod. */
  kind: 'Bound' | 'LabelsChanged' | 'NodeAdded' | 'PodRelabelled';
  at: Instant;
  podUid?: string;
  /** Null if it is not on record, or the caller may not see who edits nodes. */
  actor: Actor | null;
  /** A node's labels, as `key=value`. */
  added?: string[];
  removed?: string[];
}

/** The second Pod of a violation. */
export interface OtherPod {
  namespace: string;
  podName: string;
  podUid: string;
}

/** A stretch of time in which a Pod's placement broke a rule. */
export interface PolicyViolation {
  cluster: string;
  namespace: string;
  podName: string;
  podUid: string;
  node: string;
  /** Cut to the window that was asked about. */
  from: Instant;
  /** Null if no end is on record. */
  to: Instant | null;
  /** It surely happened, but `from` or `to` is an estimate, or a part of the stretch was not seen. */
  estimated: boolean;
  /** Null if it had begun before the node or the Pod was first seen. */
  cause: ViolationCause | null;
  /** For `sharesNodesOnlyWith`. */
  sharedWith?: OtherPod;
  message: string;
  observations: string[];
}

/** Why a rule could not be judged. */
export type UnknownReason = GapReason | 'NothingInScope' | 'NodeNotOnRecord' | 'LabelsNotOnRecord' | 'TimesUncertain';

/** Something that keeps a rule from passing, and does not prove that it was broken. */
export interface PolicyUnknown {
  reason: UnknownReason;
  message: string;
  cluster?: string;
  /** Of a gap. */
  resource?: string;
  namespace?: string;
  podName?: string;
  podUid?: string;
  node?: string;
  from: Instant | null;
  to: Instant | null;
}

/** The verdict on one rule of a policy, with its violations. */
export interface RuleResult {
  /** The name of its policy. */
  policy: string;
  rule: PolicyRuleName;
  /** The rule in words. */
  requires: string;
  verdict: PolicyVerdict;
  /** Oldest first. */
  violations: PolicyViolation[];
  unknowns: PolicyUnknown[];
  /** There are more violations or unknowns than are listed. */
  truncated: boolean;
}

/** The verdict on one policy. */
export interface PolicyResult {
  name: string;
  namespaces: string[];
  labelSelector: string | null;
  verdict: PolicyVerdict;
  /** How many Pods of its scope held a node in the period. */
  pods: number;
}

/** Whether policies were kept, in all and rule by rule. */
export interface CheckResult {
  /** `fail` if any rule fails, else `unknown` if any is, else `pass`. */
  verdict: PolicyVerdict;
  /** What a `pass` holds for. */
  period: PolicyPeriod;
  policies: PolicyResult[];
  /** Of all the policies, in their order. */
  rules: RuleResult[];
  coverage: Coverage;
}

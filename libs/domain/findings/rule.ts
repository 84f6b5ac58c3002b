import type { Stake } from '../group/rivalry.js';
import type { Entry } from '../entry.js';
import type { MemberSet } from '../group/member-set.js';
import type { GroupIdentity, GroupReason } from '../group/model.js';
import type { Placement } from '../node/placements.js';
import type { DeclarationWrite } from '../node/tampering.js';
import type { Fates, Outage, Overstay } from '../outage/model.js';
import type { PodState } from '../pod/state.js';
import type { Totals } from '../pod/totals.js';
import type { PolicyViolation } from '../policy/model.js';
import type { Preemptor } from '../related/preemption.js';
import type { Instant } from '../time.js';
import type { Holdup } from '../workload/holdups.js';
import type { WorkloadRef } from '../workload/model.js';
import type { Severity, Violation } from './model.js';

export type NamedGroup = Pick<GroupIdentity, 'id' | 'cluster' | 'namespace' | 'name'>;

/** A group as it stood after one of its events. */
export interface GroupStep extends Pick<Entry, 'at' | 'observations'> {
  generation: number;
  minCount: number | null;
  /** Only while its state is `Failed`. */
  failure?: GroupReason | null;
  /** Some of its members hold nodes, but too few. */
  partial: boolean;
  holding: number;
  live: number;
  /** It goes on changing after this step, by which `joined` members were in it. */
  memberSet: MemberSet;
  joined: number;
  /** The members of the generation before, if this step began a retry. */
  left?: MemberSet | null;
}

/** What a rule can check. Each is checked again whenever something in it changes. */
export interface Subjects {
  /** What a Pod's own observations prove. */
  pod: { state: PodState; totals: Totals };
  placement: Placement;
  preemptor: Preemptor;
  node: { cluster: string; name: string; foreignWrites: readonly DeclarationWrite[] };
  outage: { outage: Outage; fates: Fates };
  /** Those of one workload or, with no namespace, of one node that was down. */
  overstayers: { cluster: string; namespace?: string; overstays: readonly Overstay[] };
  workload: { workload: WorkloadRef; holdups: readonly Holdup[] };
  /** `caveat` ends a message that the group's unseen beginning could make wrong. */
  group: { group: NamedGroup; steps: readonly GroupStep[]; caveat: string };
  /** What a policy's own check found. `account` tells it in words that the Pod's tenant may read. */
  breach: {
    pod: { cluster: string; namespace: string; uid: string };
    policy: string;
    key: string[];
    violation: PolicyViolation;
    account: string;
  };
  /** A generation that competed for room since `from`, and the first rival that overtook it. */
  overtaken: {
    group: NamedGroup;
    generation: number;
    from: Instant;
    /** Null while it still competes. */
    to: Instant | null;
    rival: NamedGroup;
    overtakenAt: Instant;
    stake: Stake;
    observations: string[];
  };
}

/** Besides Pods, Events and nodes: the audit log, whether each binder in it is a scheduler, and those kinds of object. */
export type Evidence = 'audit' | 'binders' | 'groups' | 'queues' | 'workloads';

/** In seconds, the limit for a clock that starts at an instant. */
export type LimitAt = (start: Instant) => number;

export interface FindingRule {
  kind: string;
  severity: Severity;
  title: string;
  explanation: string;
  /** Without these on record, a list that could hold this finding is not complete. */
  needs?: readonly Evidence[];
  /** Its name is that of a flag, and of a field of the setting `limits`. */
  limit?: { name: string; seconds: number; description: string };
  check: { [Kind in keyof Subjects]?: (subject: Subjects[Kind], limitAt: LimitAt) => Violation[] };
}

import type { Instant } from '../time.js';

/** How much a finding matters. */
export type Severity = 'info' | 'warning' | 'critical';

/**
 * What a rule says of its subject. A finding that rests on something not happening is derived ahead of time, with
 * `quietFrom`: it shows once the cluster's now has reached `at`, unless a gap lies between the two. So no timer is needed,
 * and a rebuild agrees. With `quietFrom` after `at`, the silence follows the finding: it shows at once, unless a gap lies there.
 */
export interface Violation {
  /** Tells it from the rule's other findings on this subject. Its id is derived from this. */
  key: string[];
  at: Instant;
  quietFrom?: Instant;
  /** It names no Pod or group of another namespace, except by uid. */
  message: string;
  observations: string[];
  /** No end of the trouble is on record. A rule that reports a single deed leaves this out. */
  ongoing?: boolean;
  /** In place of the rule's. */
  severity?: Severity;
  podUid?: string;
  node?: string | null;
}

export interface DerivedFinding extends Pick<Violation, 'at' | 'quietFrom' | 'message' | 'observations' | 'ongoing'> {
  id: string;
  kind: string;
  severity: Severity;
  cluster: string;
  namespace: string | null;
  podUid: string | null;
  groupId: string | null;
  node: string | null;
}

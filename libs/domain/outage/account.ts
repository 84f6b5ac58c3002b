import type { Actor } from '../entry.js';
import type { Pod } from '../responses.js';
import type { Instant } from '../time.js';
import type { Fates, Outage, Overstay, PodEvent, RefusedEviction } from './model.js';

/** A displaced Pod, and the one that its controller made next. That they are a pair is inferred. */
export interface Move extends PodEvent {
  replacement: Pod | null;
}

/** A change of a budget's rule, or its deletion. */
export interface BudgetChange {
  at: Instant;
  /** "minAvailable 1". Null if it was deleted. */
  rule: string | null;
  actor: Actor | undefined;
}

/** A stretch in which a disruption budget stood in a drain's way. */
export interface BudgetHold {
  namespace: string;
  /** Null if neither the refusals nor the recorded budgets tell. */
  budget: string | null;
  /** As it began. */
  rule: string | null;
  from: Instant;
  to: Instant;
  changes: BudgetChange[];
}

/** From the first refusal to the last. */
export interface Veto extends BudgetHold {
  /** The refusals did not name it: it is the one that covered their Pods. */
  inferred: boolean;
  refusals: RefusedEviction[];
}

/** With no refusal on record: a budget that allowed no disruption of Pods that stayed on a cordoned node. */
export interface Suspect extends BudgetHold {
  pods: PodEvent['pod'][];
  /** Whether it still held them at `to`, which is then the cluster's now. */
  lasts: boolean;
}

/** All that is told of an outage, as far as the caller may see it. */
export interface OutageAccount {
  outage: Outage;
  fates: Fates;
  moves: Move[];
  vetoes: Veto[];
  suspects: Suspect[];
  overstays: Overstay[];
  /** The cluster's. */
  now: Instant;
}

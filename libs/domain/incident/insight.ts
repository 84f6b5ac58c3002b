import type { Explanation, Trigger } from '../explanation/responses.js';
import type { PodEvent } from '../outage/model.js';
import type { NameLookup } from '../story/name-lookup.js';
import type { DatedWorkload } from '../workload/levels.js';

/** What was looked up for one incident. */
export interface Insight {
  /** Of its witness. */
  explanation: Explanation | undefined;
  bystanderExplanation: Explanation | undefined;
  /** Of its witness's workload, while that was short. */
  history: readonly DatedWorkload[];
  /** Of the quotas that refused its Pods. */
  quotaChanges: readonly Trigger[];
  /** Of a Job that failed, its last Pod to fail. */
  lastFailure: PodEvent | undefined;
  nameLookup: NameLookup;
}

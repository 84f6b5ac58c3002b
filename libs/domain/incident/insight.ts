import type { Explanation, Trigger } from '../explanation/responses.js';
import type { GroupExplanation } from '../gang/responses.js';
import type { Group } from '../group/responses.js';
import type { PodEvent } from '../outage/model.js';
import type { Pod } from '../responses.js';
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
  /** The member that failed a gang or, of another Job that failed, its last Pod to fail. */
  lastFailure: PodEvent | undefined;
  /** By the id of a group's wait, for the few that lasted longest. */
  groupExplanations: ReadonlyMap<string, GroupExplanation>;
  /** By uid, the groups and Pods that preempted its groups, of those that the caller may see. */
  preemptors: ReadonlyMap<string, Group | Pod>;
  nameLookup: NameLookup;
}

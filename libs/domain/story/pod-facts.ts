import type { Pod } from '../responses.js';
import type { Entry } from '../entry.js';
import type { Explanation } from '../explanation/responses.js';
import type { Group } from '../group/responses.js';
import type { Overstay } from '../outage/model.js';
import type { Stretch } from '../wait/spans.js';
import type { Needs } from './blockers.js';
import type { StoryFacts } from './caveats.js';
import type { Preemption } from './preemptions.js';

export interface PodFacts extends StoryFacts {
  pod: Pod;
  /** All of them, or both ends of a very long timeline. */
  entries: readonly Entry[];
  skippedEntries: number;
  needs: Needs;
  /** Left out if the filters were not replayed. */
  explanation?: Explanation;
  /** Set if it outlived its grace period. */
  overstay?: Overstay;
  /** The stretches in which it sat on a node that was not ready. */
  strandings?: readonly Stretch[];
  victims: readonly Preemption[];
  /** The uids of the Pods that lost their nominations to it. */
  displaced: readonly string[];
  groups: readonly Group[];
  /** The other Pods of its name, newest first, and whether there are more. */
  sameName: { items: readonly Pod[]; more: boolean };
  /** The Pod that had its name just before it. */
  predecessor?: Pick<PodFacts, 'pod' | 'overstay' | 'strandings'>;
}

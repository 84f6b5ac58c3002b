import type { EntryKind } from '../../domain/entry.js';
import type { Revision } from '../../domain/state/revision.js';
import type { Subject } from '../../domain/subject.js';
import type { Instant } from '../../domain/time.js';

export interface PodChange {
  key: string;
  cluster: string;
  uid: string;
  /** The kinds of its entries that are new, revised or withdrawn. */
  kinds: EntryKind[];
  /** It has a group link or a controller now, or had one before. */
  affiliated?: true;
  /** It needs declared features. */
  needsFeatures?: true;
  /** It was nominated at some time. */
  nominated?: true;
  /** It is new, or what is known of its beginning or its end changed. */
  lifespan?: true;
  /** It may have a `Preempted` entry. */
  victim?: true;
  /** It may hold its workload up, or did before. */
  heldUp?: true;
  /** It has failed, and what is known of its attempts or of what it asked for may have changed. */
  failed?: true;
  /** It waits for a node, and did before: it has held none, and nobody has asked for its deletion. */
  onlyWaits?: boolean;
  /** The one that it names, unless that is the default. */
  scheduler?: string;
}

/** What has been stored since the async projections last ran. A rebuild reports everything, in several rounds. */
export interface Changes {
  /** Pods whose summary or entries changed, or that no longer exist. */
  pods: PodChange[];
  /** Subjects other than Pods that have new observations, or lost theirs to retention. */
  subjects: Subject[];
  /** Resources that have a new list snapshot. */
  lists: { cluster: string; resource: string; at: Instant }[];
  /** Clusters whose finding limits changed. */
  limits: string[];
  /** Pods whose own fold threw. They are folded again from their beginnings. */
  unfolded?: { key: string; cluster: string }[];
  /** The stretches of the past in which nodes, their tenants or claims now read differently. */
  revised?: Revision[];
  /** Some causes are still to be worked out. */
  causesDue?: boolean;
}

import type { ListedEntry, NodeTimeline, Pod } from '../responses.js';
import type { Coverage } from '../coverage/model.js';
import type { IncidentFacts } from '../incident/model.js';
import type { GroupCounts } from '../stats/responses.js';
import type { Instant } from '../time.js';
import type { LostPod, WorkloadCourse } from '../workload/model.js';

// All text here is plain, with the cluster's own words in it. Its wording may change; programs should read the fields.

/** Something that a line names. */
export interface StoryLink {
  type: 'pod' | 'group' | 'node';
  /** A Pod's uid, a group's id or a node's name. */
  id: string;
  /** The words that stand for it in the line's text. */
  text: string;
}

/** One line of a story. */
export interface StoryLine {
  text: string;
  /** When it happened, for a line that is one of a sequence. */
  at: Instant | null;
  /** Whether that time was taken from a neighbour. */
  estimated: boolean;
  /** Whether it only adds to the line before it, as an item of a list does. */
  detail: boolean;
  links: StoryLink[];
}

/** What a section of a story is about. */
export type StoryTopic =
  | 'summary'
  | 'wait'
  | 'blocker'
  | 'funnel'
  | 'closest'
  | 'began'
  | 'ended'
  | 'remedies'
  | 'check'
  | 'lacks'
  | 'replicas'
  | 'nominations'
  | 'preemption'
  | 'placement'
  | 'ending'
  | 'members'
  | 'refusals'
  | 'groups'
  | 'nodes'
  | 'findings'
  | 'timeline'
  | 'gaps'
  | 'incident'
  | 'omitted'
  | 'namesakes';

/** The lines of a story on one topic. */
export interface StorySection {
  topic: StoryTopic;
  title: string;
  lines: StoryLine[];
}

/** A history in sentences. */
export interface Story {
  /** One sentence. */
  headline: string;
  /** In reading order. One that has nothing to say is left out. `timeline` is folded and cut to a readable length. */
  sections: StorySection[];
}

/** A node's timeline, and the same in sentences. */
export interface NodeStory extends NodeTimeline {
  /** Its drains and deaths within the window, whichever page this is. */
  story: Story;
  /** One for each of `entries`, in the same order. A Pod's does not name the Pod. */
  sentences: string[];
}

/** Pods by the outcome of their wait. */
export interface PodCounts {
  total: number;
  bound: number;
  pending: number;
  cancelled: number;
  unknown: number;
}

/** A workload's desired and ready Pods over time, its changes, and what held it up. */
export interface WorkloadStory extends WorkloadCourse {
  // Written out, since GraphQL knows this type by the name that it was released under.
  workload: { cluster: string; namespace: string; kind: string; name: string };
  /** The latest hundred, oldest first. */
  lostPods: LostPod[];
  counts: PodCounts;
  /** The newest hundred. */
  pods: Pod[];
  /** The latest `CreateRefused` entries. */
  refusals: ListedEntry[];
  /** Of a job that is queued or placed as a gang: the group that held it, whose story this one leads with. */
  groupId: string | null;
  story: Story;
  coverage: Coverage;
}

/** Waits and disruptions that share a cause and overlap in time. */
export interface Incident extends IncidentFacts {
  /** A few words, with no full stop. */
  title: string;
  /** Each of these is one or more sentences. What is not on record is null. */
  impact: string;
  cause: string | null;
  trigger: string | null;
  resolution: string | null;
  timeline: StoryLine[];
}

/** Incidents, worst first. */
export interface IncidentList {
  /** Worst first. */
  items: Incident[];
  /** Whether there were more than these. */
  more: boolean;
  coverage: Coverage;
}

/** A postmortem of a stretch of time. */
export interface Report {
  /** As asked, else the first and the last time on record. Null if there is none. */
  since: Instant | null;
  until: Instant | null;
  /** The Pods that were created or were waiting in that time, by their outcome now. */
  counts: PodCounts;
  groupCounts: GroupCounts;
  /** Worst first. */
  incidents: Incident[];
  story: Story;
  /** The story as a document. */
  markdown: string;
  coverage: Coverage;
}

/** A Pod, group or workload that a name may refer to. */
export interface LookupMatch {
  type: 'pod' | 'group' | 'workload';
  cluster: string;
  namespace: string;
  /** `Pod`, a group's system, or a workload's kind. */
  kind: string;
  name: string;
  /** A Pod's uid or a group's id; null for a workload. Of several Pods with one name, the newest. */
  id: string | null;
}

/** A node has no namespace and no id. */
export interface NameMatch extends Omit<LookupMatch, 'type' | 'namespace'> {
  type: 'group' | 'workload' | 'node';
  namespace: string | null;
}

/** What requests and Events say of a Pod's name, where none of them gives a uid. */
export interface NameTraces {
  cluster: string;
  namespace: string;
  name: string;
  story: Story;
}

/** The objects that a name may refer to. */
export interface Lookup {
  /** What the target most likely means. More than one is an ambiguity. */
  matches: LookupMatch[];
  /** What it could also mean, such as a group that has a Pod's name. */
  others: LookupMatch[];
  /** Similar names, if nothing matches. */
  near: LookupMatch[];
  /** The nodes that it means: as `node/NAME`, or as a bare name that nothing else has. */
  nodes?: NameMatch[];
  /** If nothing matches, but the name is on record. */
  traces?: NameTraces[];
  /** With `partial`: groups, workloads and nodes whose names hold the target's. `more` says that some were left out. */
  containing?: { items: NameMatch[]; more: boolean };
}

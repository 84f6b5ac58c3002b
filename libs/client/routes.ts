// Generated from the queries by `npm run schema`.
import type { AccessLogPage } from '../domain/access-log.js';
import type { HoldList, SetAsideList } from '../domain/admin.js';
import type { PolicyList } from '../domain/breach/terms.js';
import type { OneOrMore } from '../domain/collections.js';
import type { Coverage } from '../domain/coverage/model.js';
import type { Bundle, ConsistencyProof, LedgerStatus, ObservationEvidence } from '../domain/evidence.js';
import type { Explanation, PodStory } from '../domain/explanation/responses.js';
import type { FeedPage } from '../domain/feed.js';
import type { Finding } from '../domain/finding.js';
import type { GroupExplanation, GroupStory } from '../domain/gang/responses.js';
import type { Group, GroupMember, GroupStats, GroupTimeline } from '../domain/group/responses.js';
import type { Queue, QueueTimeline } from '../domain/queue/responses.js';
import type { Access, ClusterList, ClusterQuery, ListedEntry, NodeAt, NodeTimeline, Page, PageQuery, Placement, Pod, PodRecord, PodTimeline, Window } from '../domain/responses.js';
import type { FeatureList, Rollout } from '../domain/rollout/responses.js';
import type { NominationStats, Overview, WaitStats } from '../domain/stats/responses.js';
import type { IncidentList, Lookup, NodeStory, Report, WorkloadStory } from '../domain/story/responses.js';
import type { Instant } from '../domain/time.js';
import type { UsageStats } from '../domain/usage/responses.js';

export const ROUTES = {
  accessLog: { path: '/access-log', rows: 'items' },
  clusters: { path: '/clusters', rows: 'items' },
  consistency: { path: '/ledger/consistency' },
  coverage: { path: '/coverage', rows: 'gaps' },
  entries: { path: '/entries', rows: 'items' },
  podExplanation: { path: '/pods/{uid}/explanation', rows: 'nodes' },
  exportBundle: { path: '/export' },
  features: { path: '/features', rows: 'items' },
  feed: { path: '/feed', rows: 'items' },
  finding: { path: '/findings/{id}' },
  findings: { path: '/findings', rows: 'items' },
  groupExplanation: { path: '/groups/{id}/explanation' },
  groupMembers: { path: '/groups/{id}/members', rows: 'items' },
  groupStats: { path: '/stats/groups', rows: 'items' },
  groupStory: { path: '/groups/{id}/story' },
  groupTimeline: { path: '/groups/{id}/timeline', rows: 'entries' },
  groups: { path: '/groups', rows: 'items' },
  holds: { path: '/holds', rows: 'items' },
  incidents: { path: '/incidents' },
  ledger: { path: '/ledger' },
  lookup: { path: '/lookup' },
  nodeStory: { path: '/nodes/{name}/story' },
  nodeTimeline: { path: '/nodes/{name}/timeline', rows: 'entries' },
  nodes: { path: '/nodes', rows: 'items' },
  nominationStats: { path: '/stats/nominations', rows: 'items' },
  observation: { path: '/observations/{id}' },
  overview: { path: '/overview' },
  placements: { path: '/placements', rows: 'items' },
  pod: { path: '/pods/{uid}' },
  podStory: { path: '/pods/{uid}/story' },
  podTimeline: { path: '/pods/{uid}/timeline', rows: 'entries' },
  pods: { path: '/pods', rows: 'items' },
  policies: { path: '/policies' },
  queueTimeline: { path: '/queues/{name}/timeline' },
  queues: { path: '/queues', rows: 'items' },
  report: { path: '/report' },
  rollout: { path: '/rollout', rows: 'pools' },
  setAside: { path: '/set-aside' },
  usageStats: { path: '/stats/usage', rows: 'items' },
  waitStats: { path: '/stats/waits', rows: 'items' },
  workloadStory: { path: '/workloads/{namespace}/{kind}/{name}/story' },
} as const;

export const ADMIN_PATHS = {
  addHold: '/holds',
  releaseHold: '/holds/release',
  prune: '/prune',
  erase: '/erase',
  dismiss: '/set-aside/dismiss',
  rebuild: '/rebuild',
  verify: '/verify',
} as const;

export interface Questions {
  accessLog(access: Access, query: AccessLogQuery): Promise<AccessLogPage>;
  clusters(access: Access, query: ClustersQuery): Promise<ClusterList>;
  consistency(access: Access, query: ConsistencyQuery): Promise<ConsistencyProof>;
  coverage(access: Access, query: CoverageQuery): Promise<Coverage>;
  entries(access: Access, query: EntriesQuery): Promise<Page<ListedEntry>>;
  podExplanation(access: Access, query: PodExplanationQuery): Promise<Explanation>;
  exportBundle(access: Access, query: ExportBundleQuery): Promise<Bundle>;
  features(access: Access, query: FeaturesQuery): Promise<FeatureList>;
  feed(access: Access, query: FeedQuery): Promise<FeedPage>;
  finding(access: Access, query: FindingQuery): Promise<Finding>;
  findings(access: Access, query: FindingsQuery): Promise<Page<Finding>>;
  groupExplanation(access: Access, query: GroupExplanationQuery): Promise<GroupExplanation>;
  groupMembers(access: Access, query: GroupQuery): Promise<Page<GroupMember>>;
  groupStats(access: Access, query: GroupStatsQuery): Promise<GroupStats>;
  groupStory(access: Access, query: GroupStoryQuery): Promise<GroupStory>;
  groupTimeline(access: Access, query: GroupTimelineQuery): Promise<GroupTimeline>;
  groups(access: Access, query: GroupsQuery): Promise<Page<Group>>;
  holds(access: Access, query: HoldsQuery): Promise<HoldList>;
  incidents(access: Access, query: IncidentsQuery): Promise<IncidentList>;
  ledger(access: Access, query: LedgerQuery): Promise<LedgerStatus>;
  lookup(access: Access, query: LookupQuery): Promise<Lookup>;
  nodeStory(access: Access, query: NodeStoryQuery): Promise<NodeStory>;
  nodeTimeline(access: Access, query: NodeQuery): Promise<NodeTimeline>;
  nodes(access: Access, query: NodesQuery): Promise<Page<NodeAt>>;
  nominationStats(access: Access, query: NominationStatsQuery): Promise<NominationStats>;
  observation(access: Access, query: ObservationQuery): Promise<ObservationEvidence>;
  overview(access: Access, query: OverviewQuery): Promise<Overview>;
  placements(access: Access, query: PlacementsQuery): Promise<Page<Placement>>;
  pod(access: Access, query: PodRecordQuery): Promise<PodRecord>;
  podStory(access: Access, query: PodStoryQuery): Promise<PodStory>;
  podTimeline(access: Access, query: PodQuery): Promise<PodTimeline>;
  pods(access: Access, query: PodsQuery): Promise<Page<Pod>>;
  policies(access: Access, query: PoliciesQuery): Promise<PolicyList>;
  queueTimeline(access: Access, query: QueueTimelineQuery): Promise<QueueTimeline>;
  queues(access: Access, query: QueuesQuery): Promise<Page<Queue>>;
  report(access: Access, query: ReportQuery): Promise<Report>;
  rollout(access: Access, query: RolloutQuery): Promise<Rollout>;
  setAside(access: Access, query: SetAsideQuery): Promise<SetAsideList>;
  usageStats(access: Access, query: UsageStatsQuery): Promise<UsageStats>;
  waitStats(access: Access, query: WaitStatsQuery): Promise<WaitStats>;
  workloadStory(access: Access, query: WorkloadQuery): Promise<WorkloadStory>;
}

export type AccessLogQuery = ClusterQuery & PageQuery & Window & {
  /** Only these users. */ user?: OneOrMore<string>;
  /** Only these actions. */ action?: OneOrMore<'read' | 'export' | 'write' | 'refused'>;
  /** Only these questions, such as `podTimeline`. */ question?: OneOrMore<string>;
};
export type ClustersQuery = ClusterQuery;
export type ConsistencyQuery = ClusterQuery & {
  /** The earlier checkpoint's size. */ from: number;
  /** The later checkpoint's size; the present one by default. */ to?: number;
};
export type CoverageQuery = ClusterQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Such as `pods` or `audit`; Pods, Events and Nodes by default. */ resource?: OneOrMore<string>;
};
export type EntriesQuery = ClusterQuery & PageQuery & Window & {
  /** Only these kinds. */ kind?: OneOrMore<'Created' | 'Gated' | 'Ungated' | 'FilterFailed' | 'Nominated' | 'NominationCleared' | 'ScaleUp' | 'Bound' | 'StartBlocked' | 'Started' | 'Ready' | 'Preempted' | 'Evicted' | 'Finished' | 'Rejected' | 'Cancelled' | 'Terminating' | 'Deleted' | 'WriteConflict' | 'UpdateRejected' | 'EvictionRefused' | 'CreateRefused' | 'NodeAdded' | 'NodeRemoved' | 'Cordoned' | 'Uncordoned' | 'TaintsChanged' | 'LabelsChanged' | 'ReadinessChanged' | 'AllocatableChanged' | 'VersionChanged' | 'FeaturesChanged' | 'ReportStale' | 'ReportFresh' | 'NodeEvent'>;
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only these owners or workloads, each a name, `Kind/name` or a uid. */ owner?: OneOrMore<string>;
  /** Only these nodes. */ node?: OneOrMore<string>;
  /** Only what these users did to Pods and nodes, according to the audit log. */ user?: OneOrMore<string>;
  /** Only the victims of these Pods or groups. */ preemptorUid?: OneOrMore<string>;
  /** Pods' entries, changes to nodes, or both. By default Pods', and both for a user. */ about?: 'pods' | 'nodes' | 'all';
};
export type PodExplanationQuery = ClusterQuery & PageQuery & {
  /** The Pod's uid. */ uid: string;
  /** Explain this instant, and not the first failure of its main cause. */ at?: Instant;
};
export type ExportBundleQuery = ClusterQuery & Window & {
  /** A Pod's uid. */ pod?: string;
  /** A group's id. */ group?: string;
  /** The Pods of this namespace that existed at any time in the window. */ namespace?: string;
};
export type FeaturesQuery = ClusterQuery & {
  /** The node label that names a pool; the server's, or the well-known ones, by default. */ poolLabel?: string;
};
export type FeedQuery = ClusterQuery & PageQuery & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** What to follow; only `entry` by default. */ types?: Array<'entry' | 'finding' | 'group' | 'node' | 'gap'>;
  /** Only entries and findings of these kinds. */ kind?: OneOrMore<'Created' | 'Gated' | 'Ungated' | 'FilterFailed' | 'Nominated' | 'NominationCleared' | 'ScaleUp' | 'Bound' | 'StartBlocked' | 'Started' | 'Ready' | 'Preempted' | 'Evicted' | 'Finished' | 'Rejected' | 'Cancelled' | 'Terminating' | 'Deleted' | 'WriteConflict' | 'UpdateRejected' | 'EvictionRefused' | 'CreateRefused' | 'SchedulerBypassed' | 'WastedPreemption' | 'NominationWriteWar' | 'StaleNomination' | 'SlowVictim' | 'PartialGang' | 'HalfPreemptedGang' | 'StaleMember' | 'GroupStarved' | 'BoundOnUndeclaredNode' | 'DeclarationTampered' | 'FeatureWithdrawn' | 'DrainBlocked' | 'StuckTerminating' | 'WorkloadStuck' | 'PolicyViolated'>;
};
export type FindingQuery = ClusterQuery & {
  /** The finding's id. */ id: string;
};
export type FindingsQuery = ClusterQuery & PageQuery & Window & {
  /** Only these kinds. */ kind?: OneOrMore<'SchedulerBypassed' | 'WastedPreemption' | 'NominationWriteWar' | 'StaleNomination' | 'SlowVictim' | 'PartialGang' | 'HalfPreemptedGang' | 'StaleMember' | 'GroupStarved' | 'BoundOnUndeclaredNode' | 'DeclarationTampered' | 'FeatureWithdrawn' | 'DrainBlocked' | 'StuckTerminating' | 'WorkloadStuck' | 'PolicyViolated'>;
  /** Only these severities. */ severity?: OneOrMore<'info' | 'warning' | 'critical'>;
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only these Pods. */ podUid?: OneOrMore<string>;
  /** Only these groups. */ groupId?: OneOrMore<string>;
  /** Only these nodes. */ node?: OneOrMore<string>;
};
export type GroupExplanationQuery = ClusterQuery & {
  /** The group's id. */ id: string;
  /** Explain this instant, and not the cause that lasted longest. */ at?: Instant;
  /** Explain this generation; by default the one at `at`, or the latest. */ generation?: number;
};
export type GroupQuery = ClusterQuery & PageQuery & {
  /** The group's id. */ id: string;
};
export type GroupStatsQuery = ClusterQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only these queues or, for a group that has none, these namespaces. */ tenant?: OneOrMore<string>;
  /** Only these cluster-wide queues. */ queue?: OneOrMore<string>;
  /** Only the groups of these systems. */ system?: OneOrMore<'native' | 'coscheduling' | 'volcano' | 'kueue' | 'kai'>;
  /** Break the figures down by this. */ groupBy?: 'tenant' | 'queue' | 'size' | 'priority' | 'system';
  /** The start of a second window to compare with. */ compareSince?: Instant;
  /** The end of that window. */ compareUntil?: Instant;
};
export type GroupStoryQuery = ClusterQuery & PageQuery & {
  /** The group's id. */ id: string;
  /** `group` leaves out the members' entries. */ only?: 'group';
};
export type GroupTimelineQuery = ClusterQuery & PageQuery & {
  /** The group's id. */ id: string;
  /** `group` leaves out the members' entries. */ only?: 'group';
};
export type GroupsQuery = ClusterQuery & PageQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only groups of these names. */ name?: OneOrMore<string>;
  /** Only groups whose name holds this. */ nameContains?: string;
  /** Only these states. */ state?: OneOrMore<'PendingGroup' | 'WaitingCapacity' | 'Feasible' | 'Bound' | 'Running' | 'Succeeded' | 'Failed' | 'Cancelled'>;
  /** Only these queues or, for a group that has none, these namespaces. */ tenant?: OneOrMore<string>;
  /** Only these cluster-wide queues. */ queue?: OneOrMore<string>;
  /** Only the groups of these systems. */ system?: OneOrMore<'native' | 'coscheduling' | 'volcano' | 'kueue' | 'kai'>;
  /** Only the groups of these Pods. */ podUid?: OneOrMore<string>;
};
export type HoldsQuery = ClusterQuery;
export type IncidentsQuery = ClusterQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** How many to tell; 30 by default. */ limit?: number;
};
export type LedgerQuery = ClusterQuery;
export type LookupQuery = ClusterQuery & {
  /** `NAME`, `NAMESPACE/NAME`, `KIND/NAME`, `NAMESPACE/KIND/NAME`, a Pod's uid or a group's id. */ target: string;
  /** Only this namespace. */ namespace?: string;
  /** Also list the groups, workloads and nodes whose names hold this one. */ partial?: boolean;
};
export type NodeStoryQuery = ClusterQuery & PageQuery & Window & {
  /** The node's name. */ name: string;
  /** Only these kinds. */ kind?: OneOrMore<'NodeAdded' | 'NodeRemoved' | 'Cordoned' | 'Uncordoned' | 'TaintsChanged' | 'LabelsChanged' | 'ReadinessChanged' | 'AllocatableChanged' | 'VersionChanged' | 'FeaturesChanged' | 'ReportStale' | 'ReportFresh' | 'NodeEvent' | 'Nominated' | 'NominationCleared' | 'Bound' | 'Preempted' | 'Evicted' | 'Rejected'>;
  /** Only the node's own changes, or only its Pods' entries. */ about?: 'node' | 'pods';
};
export type NodeQuery = ClusterQuery & PageQuery & Window & {
  /** The node's name. */ name: string;
  /** Only these kinds. */ kind?: OneOrMore<'NodeAdded' | 'NodeRemoved' | 'Cordoned' | 'Uncordoned' | 'TaintsChanged' | 'LabelsChanged' | 'ReadinessChanged' | 'AllocatableChanged' | 'VersionChanged' | 'FeaturesChanged' | 'ReportStale' | 'ReportFresh' | 'NodeEvent' | 'Nominated' | 'NominationCleared' | 'Bound' | 'Preempted' | 'Evicted' | 'Rejected'>;
  /** Only the node's own changes, or only its Pods' entries. */ about?: 'node' | 'pods';
};
export type NodesQuery = ClusterQuery & PageQuery & {
  /** The instant; the cluster's now by default. */ at?: Instant;
  /** Only these nodes. */ name?: OneOrMore<string>;
  /** Only nodes whose name holds this. */ nameContains?: string;
  /** A label selector, as kubectl takes it. */ labelSelector?: string;
};
export type NominationStatsQuery = ClusterQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only these schedulers' Pods. */ scheduler?: OneOrMore<string>;
  /** Only nominations from these sources. */ source?: OneOrMore<'preemption' | 'external' | 'unknown'>;
  /** Only this value of `podtrail/nomination-algorithm`. */ algorithm?: string;
  /** Another value to compare `algorithm` with. */ compareAlgorithm?: string;
  /** Break the figures down by this. */ groupBy?: 'cluster' | 'namespace' | 'priority' | 'scheduler' | 'source' | 'algorithm';
  /** The start of a second window to compare with. */ compareSince?: Instant;
  /** The end of that window. */ compareUntil?: Instant;
};
export type ObservationQuery = ClusterQuery & {
  /** An id from an entry's `observations`. */ id: string;
};
export type OverviewQuery = ClusterQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only Pods whose main cause within the window is of these kinds. */ cause?: OneOrMore<'Gated' | 'ClaimUnbound' | 'DeviceClaim' | 'NoScheduler' | 'NoNodes' | 'NoMatchingNode' | 'TooLarge' | 'VolumeUnreachable' | 'FeatureMissing' | 'NodeDown' | 'Cordoned' | 'Tainted' | 'PodAffinity' | 'PodAntiAffinity' | 'Spread' | 'PortTaken' | 'Full' | 'Fragmented' | 'Other'>;
};
export type PlacementsQuery = ClusterQuery & PageQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only these nodes. */ node?: OneOrMore<string>;
  /** A label selector on the node's labels at the time. */ nodeSelector?: string;
  /** Only where the node did not match this label selector, or was not on record. */ outside?: string;
  /** Only placements that held at this instant. */ at?: Instant;
  /** Only Pods that shared a node with the Pod of this uid. */ sharedWith?: string;
};
export type PodRecordQuery = ClusterQuery & {
  /** The Pod's uid. */ uid: string;
};
export type PodStoryQuery = ClusterQuery & PageQuery & {
  /** The Pod's uid. */ uid: string;
  /** `false` leaves out the explanation, and so spares the replay of the scheduler's filters. */ explain?: boolean;
};
export type PodQuery = ClusterQuery & PageQuery & {
  /** The Pod's uid. */ uid: string;
};
export type PodsQuery = ClusterQuery & PageQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only Pods of these names. */ name?: OneOrMore<string>;
  /** Only Pods whose name starts like this. */ namePrefix?: string;
  /** Only these nodes. */ node?: OneOrMore<string>;
  /** Only these outcomes. */ outcome?: OneOrMore<'Bound' | 'Cancelled' | 'Pending' | 'Unknown'>;
  /** Only Pods that failed for any of these reasons. */ reason?: OneOrMore<'NodeUnschedulable' | 'NodeName' | 'NodeCondition' | 'Taint' | 'NodeAffinity' | 'HostPort' | 'InsufficientResource' | 'Volume' | 'TopologySpread' | 'PodAffinity' | 'PodAntiAffinity' | 'DeviceClaim' | 'DeclaredFeature' | 'Quota' | 'Gang' | 'NoNodes' | 'BindError' | 'Other'>;
  /** Only these owners or workloads, each a name, `Kind/name` or a uid. */ owner?: OneOrMore<string>;
  /** A label selector, as kubectl takes it. */ labelSelector?: string;
  /** Only these schedulers' Pods. */ scheduler?: OneOrMore<string>;
  /** Only Pods that waited at least this many seconds. */ minWait?: number;
  /** Only Pods whose wait had not ended before this instant. */ waitedSince?: Instant;
  /** Only Pods that waited within the window, or only the others. */ waited?: boolean;
  /** Only Pods that any of these blocked within the window. */ waitedFor?: OneOrMore<'NodeUnschedulable' | 'NodeName' | 'NodeCondition' | 'Taint' | 'NodeAffinity' | 'HostPort' | 'InsufficientResource' | 'Volume' | 'TopologySpread' | 'PodAffinity' | 'PodAntiAffinity' | 'DeviceClaim' | 'DeclaredFeature' | 'Quota' | 'Gang' | 'NoNodes' | 'BindError' | 'Other'>;
  /** Only Pods whose main cause within the window is of these kinds. */ cause?: OneOrMore<'Gated' | 'ClaimUnbound' | 'DeviceClaim' | 'NoScheduler' | 'NoNodes' | 'NoMatchingNode' | 'TooLarge' | 'VolumeUnreachable' | 'FeatureMissing' | 'NodeDown' | 'Cordoned' | 'Tainted' | 'PodAffinity' | 'PodAntiAffinity' | 'Spread' | 'PortTaken' | 'Full' | 'Fragmented' | 'Other'>;
  /** Only Pods that were waiting at this instant. */ pendingAt?: Instant;
  /** The order; `-createdAt` by default. */ sort?: 'createdAt' | '-createdAt' | 'waitSeconds' | '-waitSeconds' | 'name' | '-name' | 'windowWaitSeconds' | '-windowWaitSeconds';
};
export type PoliciesQuery = ClusterQuery;
export type QueueTimelineQuery = ClusterQuery & Window & {
  /** The queue's name. */ name: string;
  /** Only the queues of this system. */ system?: 'kueue' | 'volcano' | 'kai';
};
export type QueuesQuery = ClusterQuery & PageQuery & {
  /** The instant; the cluster's now by default. */ at?: Instant;
  /** Only the queues of these systems. */ system?: OneOrMore<'kueue' | 'volcano' | 'kai'>;
  /** Only queues whose name holds this. */ nameContains?: string;
};
export type ReportQuery = ClusterQuery & Window & {
  /** Only this namespace. */ namespace?: string;
};
export type RolloutQuery = ClusterQuery & {
  /** As nodes declare it in `status.declaredFeatures`. */ feature: string;
  /** Only this pool. */ pool?: string;
  /** The node label that names a pool; the server's, or the well-known ones, by default. */ poolLabel?: string;
  /** Ask whether the feature may be taken away again. */ rollback?: boolean;
  /** Count binds, rejections, findings and latency from this time on. */ since?: Instant;
  /** The start of the window that latency is compared with. */ baselineSince?: Instant;
  /** The end of that window. */ baselineUntil?: Instant;
  /** Nodes that may lack the feature; 0 by default. */ maxMissing?: number;
  /** Nodes whose report may be stale; 0 by default. */ maxStale?: number;
  /** Dependent Pods that must have been bound; 1 by default. */ minBound?: number;
  /** Dependent Pods that may be waiting because nodes lack a feature. */ maxRejections?: number;
  /** Updates that may have been refused for lack of the feature. */ maxUpdateRejections?: number;
  /** Findings about declarations that may stand. */ maxFindings?: number;
  /** Seconds by which the 95th percentile of waits may exceed the baseline's. */ maxLatencyIncrease?: number;
  /** Gates that may differ, and addresses whose fingerprints no longer count. */ ignoreGates?: Array<string>;
};
export type SetAsideQuery = ClusterQuery;
export type UsageStatsQuery = ClusterQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** A label selector, as kubectl takes it. */ labelSelector?: string;
  /** Break the figures down by this. */ groupBy?: 'cluster' | 'namespace' | 'owner' | 'label' | 'pool' | 'queue';
  /** The key of the Pods' label to group by. */ label?: string;
  /** The node label that names a pool; the server's, or the well-known ones, by default. */ poolLabel?: string;
  /** The start of a second window to compare with. */ compareSince?: Instant;
  /** The end of that window. */ compareUntil?: Instant;
};
export type WaitStatsQuery = ClusterQuery & Window & {
  /** Only these namespaces. */ namespace?: OneOrMore<string>;
  /** Only these owners or workloads, each a name, `Kind/name` or a uid. */ owner?: OneOrMore<string>;
  /** Only these schedulers' Pods. */ scheduler?: OneOrMore<string>;
  /** Only Pods whose main cause within the window is of these kinds. */ cause?: OneOrMore<'Gated' | 'ClaimUnbound' | 'DeviceClaim' | 'NoScheduler' | 'NoNodes' | 'NoMatchingNode' | 'TooLarge' | 'VolumeUnreachable' | 'FeatureMissing' | 'NodeDown' | 'Cordoned' | 'Tainted' | 'PodAffinity' | 'PodAntiAffinity' | 'Spread' | 'PortTaken' | 'Full' | 'Fragmented' | 'Other'>;
  /** The seconds that `shareWithin` is about; 60 by default. */ threshold?: number;
  /** Break the figures down by this. */ groupBy?: 'cluster' | 'namespace' | 'owner' | 'priority' | 'scheduler' | 'pool' | 'blocker' | 'cause';
  /** The node label that names a pool; the server's, or the well-known ones, by default. */ poolLabel?: string;
  /** The start of a second window to compare with. */ compareSince?: Instant;
  /** The end of that window. */ compareUntil?: Instant;
};
export type WorkloadQuery = ClusterQuery & Window & {
  /** The workload's namespace. */ namespace: string;
  /** Such as `Deployment` or `Job`, in any case. */ kind: string;
  /** The workload's name. */ name: string;
};

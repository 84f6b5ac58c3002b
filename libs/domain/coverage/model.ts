import type { Instant } from '../time.js';

/** The time of a record that holds none and has no neighbour. The epoch itself means "not set" in Kubernetes. */
export const UNDATED: Instant = '1970-01-01T00:00:01.000000Z';

/** What the record is made of, unless more is asked for. */
export const ALL_RESOURCES = ['pods', 'events', 'nodes'] as const;

/** Stands, in a gap, for every cluster that the caller may not see. */
export const HIDDEN_CLUSTERS = '*';

/** Names a span which says that a record is one reading of a live cluster. Its gaps have it as their detail. */
export const READ_ONCE = 'one reading of the cluster';

/** In a span of such a reading: the namespaces that have no span of their own for the resource. */
export const OTHER_NAMESPACES = '*';

/** Why an answer may lack something. It is one flat list, since only that becomes an enum in the API's schemas. */
export type GapReason =
  | 'BeforeRecording'
  | 'WatchExpired'
  | 'Disconnected'
  | 'Forbidden'
  | 'ClusterReplaced'
  | 'LogExpired'
  | 'Imported'
  | 'Retention'
  | 'Erased'
  | 'NotProcessed'
  | 'SetAside'
  | 'NotDerived'
  | 'Restricted'
  | 'NeverRecorded'
  | 'NotAudited'
  | 'UnknownBinder'
  | 'NotOnRecord'
  | 'TooManyPods';

/** Why a stretch of time is missing from the record. Heartbeats store these; the rest are worked out for a query. */
export type SpanReason = Exclude<
  GapReason,
  | 'NotProcessed'
  | 'SetAside'
  | 'NotDerived'
  | 'Restricted'
  | 'NeverRecorded'
  | 'NotAudited'
  | 'UnknownBinder'
  | 'NotOnRecord'
  | 'TooManyPods'
>;

/**
 * What is known of one resource over a stretch of time. `Watched` covers it. `LogExpired`, `Retention` and `Erased` cut holes in
 * what was watched. The other reasons explain time that nobody covered. A span is repeated with a later `to`, so the
 * store keeps one span for each `resource`, `namespace`, `state` and `from`.
 */
export interface CoverageSpan {
  /** `pods`, `events`, `nodes`, `audit`, `<plural>.<API group>`, or `*` for all. */
  resource: string;
  /** Left out for the whole cluster. */
  namespace?: string;
  state: 'Watched' | SpanReason;
  from: Instant;
  to: Instant;
}

/** A stretch of time in which something may have happened unseen. */
export interface Gap {
  /** `*` stands for the clusters that the caller may not see. */
  cluster: string;
  resource: string;
  /** Null if the gap reaches back for ever. */
  from: Instant | null;
  /** Null while the gap is open. */
  to: Instant | null;
  reason: GapReason;
  /** For `NeverRecorded`, the name that was asked for, such as `namespace paymnets`. For `NotOnRecord`, what is not. */
  detail?: string;
}

/** Whether a response could lack something, and if so why. */
export interface Coverage {
  /** Nothing that happened before `asOf` is missing from the answer. */
  complete: boolean;
  /** All that was seen before this time is processed. A question without an end ends here. Null if nothing is. */
  asOf: Instant | null;
  gaps: Gap[];
}

import type { z } from 'zod';
import type * as fields from './kinds/fields.js';
import type { Watched } from './kinds/index.js';
import type { OWN_RECORDS } from './own-records.js';
import type { Instant } from './time.js';

// Observations are hashed and kept for good. A field may be added; none may change its meaning.
// An empty list, an empty map and a missing value are all left out. No string holds a NUL or a lone surrogate.

export const OBSERVATION_VERSION: ObjectVersion['v'] = 1;

/** Any JSON value. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Values by their keys. */
export type Labels = Record<string, string>;

/** Amounts by resource name: cores for `cpu`, bytes for memory and storage, else a count. */
export type Resources = Record<string, number>;

/** The object that controls another. */
export interface Owner {
  kind: string;
  name: string;
  uid?: string;
}

export type Writer = z.infer<typeof fields.writer>;
export type Condition = z.infer<typeof fields.condition>;
export type ObjectVersion = z.infer<typeof fields.objectVersion>;
type ObservationBase = Pick<ObjectVersion, 'v' | 'cluster'>;

export interface Prune extends ObservationBase {
  type: 'prune';
  at: Instant;
  /** Histories that ended before this were removed. */
  before: Instant;
  detail: { [key: string]: Json };
}

/** Pruned observations whose ids have gone too. It is about the whole store, so its `cluster` is empty. */
export interface Forgetting extends ObservationBase {
  type: 'forgetting';
  at: Instant;
  /** All such positions in one stretch of the ledger. It replaces the earlier records of that stretch. */
  positions: string;
  /** `through` is the position of the last prune that is taken in, and `observations` the count so far. */
  clusters: { name: string; horizon: Instant; through: number; observations: number }[];
}

export type Observation = Watched | z.infer<(typeof OWN_RECORDS)[number]> | Prune | Forgetting;

export type ObservationOf<Type extends Observation['type']> = Extract<Observation, { type: Type }>;

export type PodVersion = ObservationOf<'pod'>;
export type NodeVersion = ObservationOf<'node'>;
export type NamespaceVersion = ObservationOf<'namespace'>;
export type GroupVersion = ObservationOf<'group'>;
export type JobVersion = ObservationOf<'job'>;
export type EventVersion = ObservationOf<'event'>;
export type AuditedRequest = ObservationOf<'request'>;
export type ListSnapshot = ObservationOf<'manifest'>;
export type CoverageHeartbeat = ObservationOf<'mark'>;
export type NodeReport = ObservationOf<'report'>;
export type GateFingerprint = ObservationOf<'gates'>;
export type Setting = ObservationOf<'setting'>;

export type GroupCondition = NonNullable<GroupVersion['conditions']>[number];
export type GangSpec = Pick<GroupVersion, 'basic' | 'minCount'>;

/** Who saw an observation and when. It is outside the id, and the first one stored stays. */
export interface Seen {
  at: Instant;
  /** Only with `watch` does `at` say when the thing happened. `self` is podtrail's own marks and acts. */
  via: 'watch' | 'list' | 'file' | 'webhook' | 'self';
  /** A collector's or a file's name. */
  by: string;
}

export interface Envelope<O extends Observation = Observation> {
  observation: O;
  seen: Seen;
}

export interface Recorded<O extends Observation = Observation> extends Envelope<O> {
  /** SHA-256 of the observation's canonical bytes, in hex. */
  id: string;
}

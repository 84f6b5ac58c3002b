// What keeps stored or sent observations out of the answers, read in the statement that reads the spans.
import type { ClusterProgress, Omission } from '../domain/coverage/answer.js';
import type { Instant } from '../domain/time.js';
import { storedInstant } from '../db/sql.js';

/** A projector says every second that it has read its partitions to their ends. */
const LOG_LAG_SECONDS = 5;
/** The async projections rest for up to 5 s between two rounds. */
const QUEUE_LAG_SECONDS = 10;
/** With this many of a kind, no answer is told apart from the others. */
const MAX_OMISSIONS = 200;

export interface StoreProgress {
  barriers: Record<string, string> | null;
  /** The clusters whose projector lags, with the time at which it last did not. */
  behind: Record<string, string | null> | null;
  queueLags: boolean | null;
  /** The clusters in which some causes are still to be worked out. */
  undiagnosed: string[] | null;
  omissions: (Omission & { cluster: string | null })[] | null;
}

/** The arguments of `json_build_object` that give a `StoreProgress`. */
export const PROGRESS = `
  'barriers', (SELECT json_object_agg(cluster, as_of) FROM (
    SELECT cluster, min(as_of) AS as_of FROM dirty WHERE cluster IS NOT NULL GROUP BY cluster) barrier),
  'behind', (SELECT json_object_agg(cluster, read_at) FROM log_progress
    WHERE read_at IS NULL OR read_at < now() - interval '${LOG_LAG_SECONDS} seconds'),
  'queueLags', (SELECT queued_at < now() - interval '${QUEUE_LAG_SECONDS} seconds' FROM dirty ORDER BY id LIMIT 1),
  'undiagnosed', (SELECT json_agg(name) FROM clusters c, LATERAL (SELECT FROM diagnoses WHERE cluster = c.name AND stale LIMIT 1) owed),
  'omissions', (SELECT json_agg(omission) FROM (
    (SELECT 'SetAside' AS reason, cluster, namespace, since FROM set_aside LIMIT ${MAX_OMISSIONS})
    UNION ALL (SELECT 'NotDerived', cluster, namespace, NULL FROM underived LIMIT ${MAX_OMISSIONS})) omission)`;

function omissionsOf({ omissions }: StoreProgress, cluster: string, onRecord: ReadonlySet<string>): Omission[] {
  return (['SetAside', 'NotDerived'] as const).flatMap((reason): Omission[] => {
    const all = (omissions ?? []).filter((omission) => omission.reason === reason);
    if (all.length === MAX_OMISSIONS) return [{ reason, namespace: null, since: null }];
    // A name that is not on record may be damaged, or be that of a cluster of which nothing else has come.
    const own = all.filter((one) => one.cluster === cluster || !onRecord.has(one.cluster ?? ''));
    const earliestLast = own
      .map(({ namespace, since }) => ({ reason, namespace, since: since && storedInstant(since) }))
      .sort((a, b) => ((a.since ?? '') < (b.since ?? '') ? 1 : -1));
    return [...new Map(earliestLast.map((one) => [one.namespace, one])).values()];
  });
}

/** `readAt` is when a lagging projector last kept up. A collector's silence since then may be the projector's. */
export function progressOf(
  store: StoreProgress,
  cluster: string,
  onRecord: ReadonlySet<string>,
): Pick<ClusterProgress, 'derivedTo' | 'lagging' | 'omissions'> & { readAt: Instant | null } {
  const [barrier, readAt] = [store.barriers, store.behind].map((times) =>
    times && Object.hasOwn(times, cluster) ? times[cluster] : undefined,
  );
  return {
    derivedTo: barrier ? storedInstant(barrier) : null,
    lagging: readAt !== undefined || store.queueLags === true || !!store.undiagnosed?.includes(cluster),
    omissions: omissionsOf(store, cluster, onRecord),
    readAt: readAt ? storedInstant(readAt) : null,
  };
}

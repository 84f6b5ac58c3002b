import { groupBy } from '../../domain/collections.js';
import { withFileEnds } from '../../domain/coverage/file-ends.js';
import type { CoverageSpan } from '../../domain/coverage/model.js';
import type {
  CoverageHeartbeat,
  GateFingerprint,
  ListSnapshot,
  NamespaceVersion,
  Observation,
  Recorded,
  Setting,
} from '../../domain/observation.js';
import { UNDATED } from '../../domain/coverage/model.js';
import { earlier, type Instant } from '../../domain/time.js';
import { type Columns, fieldsOf, insertRows, rowSet } from '../../db/bulk.js';
import { datedCopies, limitsChangedBy } from '../limits.js';
import type { Sql } from '../../db/sql.js';
import { indexObjectRecords } from '../objects/records.js';
import { revisedByObjects } from '../causes/revisions.js';
import { nowOf } from './cluster-now.js';
import type { ChangeSet } from '../change-set.js';

// Each table here merges its rows by a rule that ignores order and repeats, so no history has to be read.

const LIST_SNAPSHOTS: Columns<Recorded<ListSnapshot>> = {
  cluster: ['text', ({ observation }) => observation.cluster],
  resource: ['text', ({ observation }) => observation.resource],
  namespace: ['text', ({ observation }) => observation.namespace ?? ''],
  at: ['timestamptz', ({ observation }) => observation.at],
  rv: ['numeric', ({ observation }) => observation.rv],
  chunk: ['integer', ({ observation }) => observation.chunk],
  chunks: ['integer', ({ observation }) => observation.chunks],
  replaced: ['boolean', ({ observation }) => observation.replaced ?? false],
  observation: ['hex', ({ id }) => id],
};

const GATES: Columns<Recorded<GateFingerprint>> = {
  cluster: ['text', ({ observation }) => observation.cluster],
  component: ['text', ({ observation }) => observation.component],
  instance: ['text', ({ observation }) => observation.instance],
  at: ['timestamptz', ({ observation }) => observation.at],
  observation: ['hex', ({ id }) => id],
};

type ClusterSpan = CoverageSpan & { cluster: string };

const SPANS: Columns<ClusterSpan> = {
  ...fieldsOf<ClusterSpan>({ cluster: 'text', resource: 'text', state: 'text' }),
  namespace: ['text', (span) => span.namespace ?? ''],
  from_at: ['timestamptz', (span) => span.from],
  to_at: ['timestamptz', (span) => span.to],
};

export const spanSet = (spans: readonly ClusterSpan[]): ReturnType<typeof rowSet> => rowSet(SPANS, spans);

function startOf({ at, spans }: CoverageHeartbeat): string | null {
  const recorded = spans.filter(({ state }) => state === 'Watched' || state === 'Imported');
  return at === UNDATED ? null : recorded.map(({ from }) => from).reduce(earlier, at);
}

const HEARTBEATS: Columns<CoverageHeartbeat & { now: Instant | null }> = {
  name: ['text', (heartbeat) => heartbeat.cluster],
  since: ['timestamptz', startOf],
  now: ['timestamptz', (heartbeat) => heartbeat.now],
};

const SETTINGS: Columns<Setting> = {
  ...fieldsOf<Setting>({ cluster: 'text', name: 'text', at: 'timestamptz' }),
  value: ['jsonb', (setting) => JSON.stringify(setting.value)],
};

const NAMESPACES = fieldsOf<NamespaceVersion>({ cluster: 'text', name: 'text', created: 'timestamptz' });

const MERGE_CLUSTERS = `
  INSERT INTO clusters SELECT name, min(since), max(now) FROM given GROUP BY name
  ON CONFLICT (name) DO UPDATE SET since = least(clusters.since, excluded.since), now = greatest(clusters.now, excluded.now)`;

const MERGE_SPANS = `
  INSERT INTO coverage_spans SELECT cluster, resource, namespace, state, from_at, max(to_at) FROM given GROUP BY 1, 2, 3, 4, 5
  ON CONFLICT (cluster, resource, namespace, state, from_at) DO UPDATE SET to_at = excluded.to_at
  WHERE excluded.to_at > coverage_spans.to_at`;

const MERGE_SETTINGS = `
  INSERT INTO settings SELECT DISTINCT ON (cluster, name) * FROM given ORDER BY cluster, name, at DESC, value DESC
  ON CONFLICT (cluster, name) DO UPDATE SET at = excluded.at, value = excluded.value
  WHERE (excluded.at, excluded.value) > (settings.at, settings.value)`;

const MERGE_NAMESPACES = `
  INSERT INTO namespaces SELECT cluster, name, max(created) FROM given GROUP BY cluster, name
  ON CONFLICT (cluster, name) DO UPDATE SET created_at = greatest(namespaces.created_at, excluded.created_at)`;

/** The statement finds the rows in `given`. */
async function merge<Row>(tx: Sql, statement: string, columns: Columns<Row>, rows: readonly Row[]): Promise<void> {
  if (rows.length === 0) return;
  const { select, params } = rowSet(columns, rows);
  await tx.query(`WITH given AS (${select}) ${statement}`, params);
}

async function writeHeartbeats(tx: Sql, records: readonly Recorded<CoverageHeartbeat>[]): Promise<void> {
  const heartbeats = [];
  for (const record of records) heartbeats.push({ ...record.observation, now: await nowOf(tx, record) });
  await merge(tx, MERGE_CLUSTERS, HEARTBEATS, heartbeats);
  const spans = heartbeats.flatMap(({ cluster, spans }) => withFileEnds(spans).map((span) => ({ ...span, cluster })));
  await merge(tx, MERGE_SPANS, SPANS, spans);
}

/** The tables that each type of record fills, less `clusters`. */
export const CLUSTER_TABLES = {
  mark: 'coverage_spans',
  manifest: 'manifests',
  gates: 'gate_fingerprints',
  setting: 'settings',
  namespace: 'namespaces',
} as const;

/** Stores what is about a cluster as a whole. Every writer does this under the head lock, so they cannot deadlock. */
export async function writeClusterRecords(tx: Sql, records: readonly Recorded[], changeSet: ChangeSet): Promise<void> {
  const byType = groupBy(records, ({ observation }) => observation.type);
  const recorded = <O extends Observation>(type: O['type']): Recorded<O>[] => (byType.get(type) ?? []) as Recorded<O>[];
  const observed = <O extends Observation>(type: O['type']): O[] =>
    recorded<O>(type).map(({ observation }) => observation);

  const clusters = [...new Set(records.map(({ observation }) => observation.cluster))].filter(Boolean);
  await insertRows<string>(tx, 'clusters', { name: ['text', (name) => name] }, clusters, 'ON CONFLICT DO NOTHING');
  await writeHeartbeats(tx, recorded<CoverageHeartbeat>('mark'));
  await insertRows(tx, 'manifests', LIST_SNAPSHOTS, recorded<ListSnapshot>('manifest'), 'ON CONFLICT DO NOTHING');
  await insertRows(tx, 'gate_fingerprints', GATES, recorded<GateFingerprint>('gates'), 'ON CONFLICT DO NOTHING');
  const settings = observed<Setting>('setting');
  const store = (): Promise<void> => merge(tx, MERGE_SETTINGS, SETTINGS, [...settings, ...datedCopies(settings)]);
  changeSet.limits.push(...(await limitsChangedBy(tx, settings, store)));
  const dated = observed<NamespaceVersion>('namespace').filter(({ created }) => created);
  await merge(tx, MERGE_NAMESPACES, NAMESPACES, dated);
  await indexObjectRecords(tx, records);
  changeSet.revised.push(...(await revisedByObjects(tx, records)));

  for (const { cluster, resource, at } of observed<ListSnapshot>('manifest'))
    changeSet.lists.push({ cluster, resource, at });
}

import { listOf, type OneOrMore } from '../domain/collections.js';
import type { Access, ClusterInfo, ClusterQuery, Window } from '../domain/responses.js';
import { clusterCoverage, type ClusterProgress, timelessGap } from '../domain/coverage/answer.js';
import { coverageFrom, joinCoverage } from '../domain/coverage/gaps.js';
import { type Coverage, type CoverageSpan, type Gap, HIDDEN_CLUSTERS } from '../domain/coverage/model.js';
import { earlier, fromMillis, type Instant } from '../domain/time.js';
import { checkedWindow } from '../domain/window.js';
import type { Select } from '../db/select.js';
import { type Sql, storedInstant } from '../db/sql.js';
import { refuseUnknownCluster } from '../projections/clusters.js';
import { PROGRESS, progressOf, type StoreProgress } from '../projections/progress.js';
import { isDue, isSettled, ofKeptHistories } from '../projections/standing.js';
import { grantedNamespaces, type Place, seesCluster } from './access.js';

/** What a Pod's history is made of. */
export const POD_RESOURCES = ['pods', 'events'] as const;
export const PLACEMENT_RESOURCES = ['pods', 'nodes'] as const;

export interface CoverageAsk extends ClusterQuery, Window {
  /** Each is judged by itself: one that the caller may not read, or that was never on record, is a gap. */
  namespace?: OneOrMore<string>;
  /** The same in every cluster, or a function of its name. */
  resources: readonly string[] | ((cluster: string) => readonly string[]);
  /** It is about one history that is still on record. Retention takes whole histories, so it took nothing of this. */
  kept?: boolean;
  /** It is about how things stand, so a gap that has closed does not touch it. */
  present?: boolean;
  /** It has nodes' Events and editors in it, which only a caller who may read the whole cluster sees. */
  withNodeEvents?: boolean;
}

type NamespaceAsk = CoverageAsk & { namespace?: string };

type ClusterRecord = ClusterInfo & ClusterProgress & { readAt: Instant | null };

interface NamespaceFacts {
  /** By cluster, when the newest namespace of that name was made. */
  born: Record<string, string> | null;
  /** Whether any cluster in which the caller may read it has it on record. */
  known: boolean;
}

/** What is known of the namespaces that a query names, and of the clusters that it leaves out. */
interface Surroundings {
  namespaces: ReadonlyMap<string, NamespaceFacts>;
  /** The query names no cluster, and the store has one that the caller may not see. */
  hidesClusters: boolean;
}

/** The clusters that a query is about, with their coverage. Get one from `scopeOf`. */
export class Scope {
  constructor(
    private readonly access: Access,
    private readonly records: readonly ClusterRecord[],
    private readonly clock: Instant,
    private readonly surroundings: Surroundings,
  ) {}

  get clusters(): ClusterInfo[] {
    return this.records.map(({ name, since, now }) => ({ name, since, now }));
  }

  get names(): string[] {
    return this.records.map(({ name }) => name);
  }

  nowOf(cluster: string): Instant | null {
    return this.records.find(({ name }) => name === cluster)?.now ?? null;
  }

  /** Without `since` it is from the start of the record; without `until`, up to the answer's `asOf`. */
  coverage(ask: CoverageAsk): Coverage {
    const asked = { ...ask, ...checkedWindow(ask) };
    const namespaces = ask.namespace === undefined ? [undefined] : listOf(ask.namespace);
    const parts = this.records
      .filter(({ name }) => name === (ask.cluster ?? name))
      .map((record) => (ask.kept ? ofKeptHistories(record) : record))
      .flatMap((record) => namespaces.map((namespace) => this.coverageIn(record, { ...asked, namespace })));
    if (this.surroundings.hidesClusters && ask.cluster === undefined) {
      parts.push(coverageFrom([timelessGap(HIDDEN_CLUSTERS, '*', 'Restricted')], null));
    }
    return joinCoverage(parts);
  }

  private coverageIn(record: ClusterRecord, ask: NamespaceAsk): Coverage {
    const { namespace, since, until, present } = ask;
    const resources = typeof ask.resources === 'function' ? ask.resources(record.name) : ask.resources;
    const granted = grantedNamespaces(this.access, record.name);
    const concerns = (name: string): boolean =>
      name === (namespace ?? name) && (granted === 'all' || granted.includes(name));
    const namespaces = this.namespacesAsked(record, namespace);
    const { gaps, asOf } = clusterCoverage(
      record,
      { resources, namespaces, concerns, since, until, present, ofLife: ask.kept },
      earlier(this.clock, record.readAt ?? this.clock),
    );
    if (
      namespace !== undefined &&
      this.surroundings.namespaces.get(namespace)?.known === false &&
      concerns(namespace)
    ) {
      gaps.push(timelessGap(record.name, 'namespaces', 'NeverRecorded', `namespace ${namespace}`));
    }
    return coverageFrom(
      granted === 'all' ? gaps : [...gaps, ...this.restrictions(record.name, granted, resources, ask)],
      asOf,
    );
  }

  /** These follow from the grant and the query alone, so they tell nothing of whether anything lies behind them. */
  private restrictions(cluster: string, granted: string[], resources: readonly string[], ask: NamespaceAsk): Gap[] {
    const gaps = ask.withNodeEvents ? [timelessGap(cluster, 'nodes', 'Restricted')] : [];
    const resource = resources.find((name) => name !== 'nodes');
    if (resource === undefined) return gaps;
    const hidden = timelessGap(cluster, resource, 'Restricted');
    if (ask.namespace === undefined || !granted.includes(ask.namespace)) return [...gaps, hidden];
    // Before a namespace was made, its name may have been someone else's.
    const births = new Map(Object.entries(this.surroundings.namespaces.get(ask.namespace)?.born ?? {}));
    const born = births.has(cluster) ? storedInstant(births.get(cluster)!) : undefined;
    const reachesBack = born !== undefined && !ask.kept && (ask.since ?? ask.until ?? born) < born;
    return reachesBack ? [...gaps, { ...hidden, to: born }] : gaps;
  }

  /** The condition that a row of `findings` shows. */
  findingStands(qb: Select, alias: string): string {
    return `${isSettled(qb, alias, this.records)} AND ${isDue(qb, alias, this.records, this.clock)}`;
  }

  /** Undefined stands for every namespace that has no spans of its own. */
  private namespacesAsked(record: ClusterRecord, asked: string | undefined): (string | undefined)[] {
    const granted = grantedNamespaces(this.access, record.name);
    if (granted === 'all') return [asked];
    if (asked !== undefined) return [granted.includes(asked) ? asked : undefined];
    const scoped = new Set(record.spans.map((span) => span.namespace));
    return [...granted.filter((name) => scoped.has(name)), ...granted.filter((name) => !scoped.has(name)).slice(0, 1)];
  }
}

interface SpanRow extends ClusterInfo {
  wanted: boolean;
  resource: string | null;
  namespace: string;
  state: CoverageSpan['state'];
  from_at: Instant;
  to_at: Instant;
  facts: null;
}

interface Facts extends StoreProgress {
  /** Of those asked about, in their order. */
  namespaces: NamespaceFacts[];
}

/** SQL for a `NamespaceFacts`. */
function namespaceFacts(qb: Select, access: Access, cluster: string | undefined, namespace: string): string {
  const granted = access === 'all' ? undefined : access.filter((grant) => namespace === (grant.namespace ?? namespace));
  const clusters = granted?.map((grant) => grant.cluster);
  const readable = qb.clone().equals('cluster', cluster).among('cluster', clusters, 'text').whereSql;
  const name = qb.bind(namespace);
  const named = `FROM namespaces WHERE name = ${name} AND ${readable}`;
  const used = ['pods', 'entries', 'groups', 'coverage_spans', 'underived', 'stray_names'].map(
    (table) => `EXISTS (SELECT FROM ${table} WHERE namespace = ${name} AND ${readable})`,
  );
  return `json_build_object('born', (SELECT json_object_agg(cluster, created_at) ${named}),
    'known', EXISTS (SELECT ${named}) OR ${used.join(' OR ')})`;
}

/** `podKey`, for the cluster `c`. */
const holdsPod = (uid: string): string => `EXISTS (SELECT FROM pods WHERE subject = encode(substr(sha256(
  convert_to(c.name, 'UTF8') || '\\000pod\\000'::bytea || convert_to(${uid}, 'UTF8')), 1, 16), 'hex')::uuid)`;

/** The last row has the facts. Only the clusters that are `wanted` bring their spans, of which there may be many. */
const clustersAndSpans = (wanted: string, namespaces: readonly string[]): string => `
  SELECT c.name COLLATE "C", c.since, c.now, c.wanted, s.resource, s.namespace, s.state, s.from_at, s.to_at, NULL::json AS facts
  FROM (SELECT c.*, ${wanted} AS wanted FROM clusters c OFFSET 0) c
  LEFT JOIN LATERAL (SELECT * FROM coverage_spans WHERE c.wanted AND cluster = c.name OFFSET 0) s ON true
  UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, json_build_object(${PROGRESS},
    'namespaces', json_build_array(${namespaces.join()}))
  ORDER BY 1`;

/** One round trip. It refuses a cluster that is not on record, or that the caller may not see, in the same words.
 * With `ofPod`, a uid, it has only the clusters in which that Pod is on record. */
export async function scopeOf(
  sql: Sql,
  access: Access,
  { cluster, namespace: named, ofPod }: Place & { ofPod?: string } = {},
  clock: Instant = fromMillis(Date.now()),
): Promise<Scope> {
  const qb = sql.select('clusters', 'c');
  const asked = listOf(named);
  const clusters = cluster === undefined && access !== 'all' ? access.map((grant) => grant.cluster) : listOf(cluster);
  const conditions = [
    clusters.length > 0 ? `c.name = ANY(${qb.bind([...new Set(clusters)], 'text[]')})` : 'true',
    ofPod === undefined ? 'true' : holdsPod(qb.bind(ofPod, 'text')),
  ];
  const statement = clustersAndSpans(
    conditions.join(' AND '),
    asked.map((namespace) => namespaceFacts(qb, access, cluster, namespace)),
  );
  const rows = await qb.rows<SpanRow>(statement);
  const { facts } = rows.pop() as unknown as { facts: Facts };
  const onRecord = new Set(rows.map(({ name }) => name));
  const records = new Map<string, ClusterRecord & { spans: CoverageSpan[] }>();
  for (const { name, since, now, wanted, resource, namespace, state, from_at: from, to_at: to } of rows) {
    if (!wanted || !seesCluster(access, name)) continue;
    const record = records.get(name) ?? {
      name,
      cluster: name,
      since,
      now,
      spans: [],
      ...progressOf(facts, name, onRecord),
    };
    records.set(name, record);
    if (resource !== null) record.spans.push({ resource, state, from, to, ...(namespace && { namespace }) });
  }
  const seen = [...onRecord].filter((name) => seesCluster(access, name));
  refuseUnknownCluster(seen, cluster);
  return new Scope(access, [...records.values()], clock, {
    namespaces: new Map(asked.map((namespace, index) => [namespace, facts.namespaces[index]!])),
    hidesClusters: cluster === undefined && seen.length < onRecord.size,
  });
}

/** For an answer that needs nothing else of its scope. */
export async function coverageOf(sql: Sql, access: Access, ask: CoverageAsk): Promise<Coverage> {
  return (await scopeOf(sql, access, ask)).coverage(ask);
}

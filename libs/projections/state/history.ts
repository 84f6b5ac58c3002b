import type { ClusterSpans } from '../../domain/coverage/gaps.js';
import type { CoverageSpan } from '../../domain/coverage/model.js';
import { knowsPortsAndVolumes } from '../../domain/kinds/pod-editions.js';
import { compareText } from '../../domain/order.js';
import type { Candidate, Lack } from '../../domain/replay/model.js';
import { NodesThroughTime, type Turnover } from '../../domain/state/history.js';
import { lackOf } from '../../domain/state/lacks.js';
import type { Question } from '../../domain/state/model.js';
import type { Moment } from '../../domain/state/moment.js';
import { addDoubts, noDoubts, type NodeHistory } from '../../domain/state/node-history.js';
import { individualLabelsRead } from '../../domain/state/shape.js';
import { podKey } from '../../domain/subject.js';
import type { Sql } from '../../db/sql.js';
import type { StoredState } from './names.js';
import { reachOf } from './reach.js';
import { readNodes } from './read-nodes.js';
import { readTenants, type SingledOut } from './read-tenants.js';

/** A cluster through a stretch of time, read once. It answers only the questions that it was loaded for. */
export class ClusterHistory {
  constructor(
    private readonly source: StoredState['source'],
    private readonly nodes: NodesThroughTime,
    private readonly coverage: ClusterSpans,
  ) {}

  /** While nothing changes, one moment after another gives the very same `nodes`. */
  async stateAt(moment: Moment, candidate: Candidate, flipped: readonly Turnover[] = []): Promise<StoredState> {
    const { cluster } = this.source;
    const { nodes, lacks } = this.nodes.at(moment, candidate.uid && podKey(cluster, candidate.uid), flipped);
    const gaps = (['nodes', 'pods'] as const).flatMap((part): Lack[] => {
      const reason = lackOf(this.coverage, part, moment.at);
      return reason ? [{ part, reason }] : [];
    });
    if (candidate.uid && !knowsPortsAndVolumes(candidate)) lacks.push({ part: 'hostPorts', reason: 'NotRecorded' });
    const objects = await Promise.resolve({
      namespaces: new Map(),
      claims: new Map(),
      resourceClaims: new Map(),
      volumes: new Map(),
      storageClasses: new Map(),
    });
    const distinct = new Map([...gaps, ...lacks].map((lack) => [`${lack.part} ${lack.reason}`, lack]));
    return { at: moment.at, nodes, ...objects, lacks: [...distinct.values()], source: this.source };
  }
}

function singledOutBy(cluster: string, candidates: readonly Candidate[]): SingledOut {
  return {
    keys: [...new Set(candidates.flatMap(({ uid }) => (uid ? podKey(cluster, uid) : [])))],
    labels: [...new Set(candidates.flatMap(individualLabelsRead))],
    claims: [...new Set(candidates.flatMap(({ volumeClaims }) => volumeClaims ?? []))],
  };
}

async function readCoverage(sql: Sql, cluster: string): Promise<ClusterSpans> {
  const rows = await sql.query<CoverageSpan>(
    'SELECT resource, namespace, state, from_at AS "from", to_at AS "to" FROM coverage_spans WHERE cluster = $1',
    [cluster],
  );
  return { cluster, spans: rows.map(({ namespace, ...span }) => (namespace ? { namespace, ...span } : span)) };
}

/**
 * Reads what some questions need: the whole cluster once, and each change between the first moment and the last. So
 * moments that lie far apart in a busy cluster are better loaded apart. There must be at least one.
 */
export async function loadHistory(sql: Sql, cluster: string, questions: readonly Question[]): Promise<ClusterHistory> {
  const reach = reachOf(questions.map(({ moment }) => moment));
  const singled = singledOutBy(
    cluster,
    questions.map(({ candidate }) => candidate),
  );
  const [versions, { crowds, stays }, coverage] = await Promise.all([
    readNodes(sql, cluster, reach),
    readTenants(sql, cluster, reach, singled),
    readCoverage(sql, cluster),
  ]);
  const histories = new Map<string, NodeHistory>();
  for (const name of [...versions.keys()].sort(compareText))
    histories.set(name, { versions: versions.get(name)!, steady: [], doubts: noDoubts(), stays: [] });
  crowds.sort((a, b) => compareText(a.shape.id, b.shape.id) || Number(a.terminating) - Number(b.terminating));
  for (const { shape, terminating, seenAt, nodes } of crowds) {
    for (const name of nodes) {
      const history = histories.get(name);
      if (!history) continue;
      history.steady.push({ shape, terminating });
      addDoubts(history.doubts, shape, seenAt);
    }
  }
  stays.sort((a, b) => compareText(a.key, b.key) || a.ordinal - b.ordinal);
  for (const stay of stays) histories.get(stay.node)?.stays.push(stay);
  return new ClusterHistory({ cluster, reach, singled }, new NodesThroughTime([...histories.values()]), coverage);
}

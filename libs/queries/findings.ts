import type { Access, Page, PodRef } from '../domain/responses.js';
import { groupBy } from '../domain/collections.js';
import { joinCoverage } from '../domain/coverage/gaps.js';
import { ALL_RESOURCES, type Coverage } from '../domain/coverage/model.js';
import { type Finding, FINDING_KINDS, mayNeed } from '../domain/finding.js';
import { PodtrailError } from '../domain/errors.js';
import { resourceOfType } from '../domain/kinds/index.js';
import { WORKLOAD_TYPES } from '../domain/kinds/workloads.js';
import { podKey } from '../domain/subject.js';
import type { Select } from '../db/select.js';
import { Findings } from '../db/entities.js';
import { raised, raisedAtOf } from '../projections/feed/raised.js';
import { groupCoverage } from './groups/stats.js';
import type { Sql } from '../db/sql.js';
import { findingOwnership, type Place, selectVisible } from './access.js';
import { scopeOf, type Scope } from './coverage.js';
import * as param from './parameters.js';
import { defineQuery, type ParametersOf } from './query.js';
import { checkAudited } from './unaudited.js';
import { type Order, readPage, withoutKeys } from './paging.js';

const NEWEST_FIRST: Order = { list: 'findings', keys: { 'f.at': 'timestamptz', 'f.id': 'uuid' }, direction: 'DESC' };

/** A CronJob makes only Jobs, so no finding rests on its own object. */
const POD_MAKERS = [...WORKLOAD_TYPES.values()].filter((type) => type !== 'cronJob').map(resourceOfType);

/** A builder on the findings that stand and that the caller may see, as `f`. */
export function shownFindings(sql: Sql, access: Access, scope: Scope, query: Place = {}): Select<Finding> {
  const qb = selectVisible<Finding>(sql, access, [Findings, 'f', findingOwnership('f')], query);
  return qb.addSelect(raisedAtOf('f'), 'raisedAt').andWhere(scope.findingStands(qb, 'f'));
}

async function coverageOf(sql: Sql, access: Access, scope: Scope, query: FindingsQuery): Promise<Coverage> {
  const { kind, groupId } = query;
  const audited = groupId === undefined && mayNeed('audit', kind);
  const ofWorkloads = groupId === undefined && mayNeed('workloads', kind);
  const resources = [...ALL_RESOURCES, ...(audited ? ['audit'] : []), ...(ofWorkloads ? POD_MAKERS : [])];
  let coverage = scope.coverage({ ...query, resources });
  if (mayNeed('groups', kind)) {
    const ofRivals = mayNeed('queues', kind);
    coverage = joinCoverage([coverage, await groupCoverage(sql, scope, { ...query, ofRivals })]);
  }
  return audited && mayNeed('binders', kind)
    ? checkAudited(sql, access, scope, { ...query, ofBinders: true }, coverage)
    : coverage;
}

/** Each Pod's oldest first. */
export async function findingsByRef(sql: Sql, access: Access, refs: readonly PodRef[]): Promise<Finding[][]> {
  const uids = refs.map(({ uid }) => uid);
  const rows = await shownFindings(sql, access, await scopeOf(sql, access))
    .among('f.pod_uid', uids, 'text')
    .orderBy('f.at, f.id')
    .rows();
  const byPod = groupBy(await raised(sql, rows), ({ cluster, podUid }) => podKey(cluster, podUid!));
  return refs.map(({ cluster, uid }) => byPod.get(podKey(cluster, uid)) ?? []);
}

/** Newest first. */
export const findingsQuery = defineQuery({
  name: 'findings',
  path: '/findings',
  summary: 'Broken scheduling rules',
  rows: 'items',
  parameters: {
    ...param.page,
    ...param.window,
    kind: param.several(param.choice(FINDING_KINDS, 'Only these kinds.')),
    severity: param.several(param.choice(['info', 'warning', 'critical'], 'Only these severities.')),
    namespace: param.namespaces,
    podUid: param.several(param.text('Only these Pods.')),
    groupId: param.several(param.text('Only these groups.')),
    node: param.nodes,
  },
  names: { node: 'node', podUid: 'podUid', groupId: 'groupId' },
  async handler({ sql, access }, query): Promise<Page<Finding>> {
    const scope = await scopeOf(sql, access, query);
    // First, or an audit entry that arrives in between would be vouched for without its finding.
    const coverage = await coverageOf(sql, access, scope, query);
    const findings = shownFindings(sql, access, scope, query)
      .filterBy(query, 'kind', 'severity', 'podUid', 'groupId', 'node')
      .within('f.at', query);
    const { items, nextCursor } = withoutKeys(await readPage(findings, NEWEST_FIRST, query));
    return { items: await raised(sql, items), nextCursor, coverage };
  },
});

/** One that was withdrawn or pruned, or does not stand yet, is not found. */
export const findingQuery = defineQuery({
  name: 'finding',
  path: '/findings/{id}',
  summary: 'One finding',
  parameters: { id: param.text("The finding's id.") },
  async handler({ sql, access }, query): Promise<Finding> {
    const scope = await scopeOf(sql, access, query);
    const shown = shownFindings(sql, access, scope, query).equals('f.id', query.id, 'uuid');
    const [finding] = /^[0-9a-f]{32}$/.test(query.id) ? await raised(sql, await shown.rows()) : [];
    if (!finding) {
      throw new PodtrailError(
        'NOT_FOUND',
        `No finding with the id ${JSON.stringify(query.id)} stands. It may have been withdrawn or pruned. List the findings to see those that do.`,
      );
    }
    return finding;
  },
});

type FindingsQuery = ParametersOf<typeof findingsQuery>;

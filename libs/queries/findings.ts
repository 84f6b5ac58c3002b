import type { Access, Page, PodRef } from '../domain/responses.js';
import { groupBy } from '../domain/collections.js';
import { joinCoverage } from '../domain/coverage/gaps.js';
import type { Coverage } from '../domain/coverage/model.js';
import { type Finding, FINDING_KINDS, mayNeed } from '../domain/finding.js';
import { resourceOfType } from '../domain/kinds/index.js';
import { WORKLOAD_TYPES } from '../domain/kinds/workloads.js';
import { podKey } from '../domain/subject.js';
import type { Select } from '../db/select.js';
import { Findings } from '../db/entities.js';
import { groupCoverage } from './groups/stats.js';
import type { Sql } from '../db/sql.js';
import { findingOwnership, type Place, selectVisible } from './access.js';
import { ALL_RESOURCES, scopeOf, type Scope } from './coverage.js';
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
  return qb.andWhere(scope.findingStands(qb, 'f'));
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
  const byPod = groupBy(rows, ({ cluster, podUid }) => podKey(cluster, podUid!));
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
    kind: param.choice(FINDING_KINDS, 'Only this kind.').optional(),
    severity: param.choice(['info', 'warning', 'critical'], 'Only this severity.').optional(),
    namespace: param.namespace,
    podUid: param.text('Only this Pod.').optional(),
    groupId: param.text('Only this group.').optional(),
    node: param.node,
  },
  names: { node: 'node', podUid: 'podUid', groupId: 'groupId' },
  async handler({ sql, access }, query): Promise<Page<Finding>> {
    const scope = await scopeOf(sql, access, query);
    // First, or an audit entry that arrives in between would be vouched for without its finding.
    const coverage = await coverageOf(sql, access, scope, query);
    const findings = shownFindings(sql, access, scope, query)
      .filterBy(query, 'kind', 'severity', 'podUid', 'groupId', 'node')
      .within('f.at', query);
    return { ...withoutKeys(await readPage(findings, NEWEST_FIRST, query)), coverage };
  },
});

type FindingsQuery = ParametersOf<typeof findingsQuery>;

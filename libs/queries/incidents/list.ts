import { z } from 'zod';
import { joinCoverage } from '../../domain/coverage/gaps.js';
import { ALL_RESOURCES, type Coverage } from '../../domain/coverage/model.js';
import type { Finding } from '../../domain/finding.js';
import { type Case, casesOf, worstFirst } from '../../domain/incident/cases.js';
import { incidentOf } from '../../domain/incident/incident.js';
import { ofType } from '../../domain/incident/trouble.js';
import { troublesOf } from '../../domain/incident/troubles.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import { WORKLOAD_TYPES } from '../../domain/kinds/workloads.js';
import type { Window } from '../../domain/responses.js';
import type { Incident, IncidentList } from '../../domain/story/responses.js';
import { checkedWindow } from '../../domain/window.js';
import type { Place } from '../access.js';
import { type Scope, scopeOf } from '../coverage.js';
import { groupCoverage } from '../groups/stats.js';
import * as param from '../parameters.js';
import { defineQuery, type QueryContext } from '../query.js';
import { troubleFacts } from './facts.js';
import { insightInto } from './insight.js';

/** Each costs one replay of the cluster. */
export const MAX_INCIDENTS = 30;

/** Only a workload's own object shows that it failed, stalled or was short of Pods. */
const RESOURCES = [...ALL_RESOURCES, ...[...WORKLOAD_TYPES.values()].map(resourceOfType)];

export interface FoundIncidents {
  /** Worst first. */
  incidents: Incident[];
  /** How many lesser ones there were. */
  untold: number;
  /** The warnings of all. */
  findings: Finding[];
  /** The lists that met their limits. */
  cut: string[];
  coverage: Coverage;
}

export async function findIncidents(
  context: QueryContext,
  scope: Scope,
  query: Place & Window,
  limit = MAX_INCIDENTS,
): Promise<FoundIncidents> {
  const window = checkedWindow(query);
  const [cases, cut]: [Case[], Set<string>] = [[], new Set()];
  for (const cluster of scope.names) {
    const found = await troubleFacts(context, scope, { cluster, namespace: query.namespace, ...window });
    cases.push(...casesOf(cluster, found.facts.now, troublesOf(found.facts, window)));
    for (const list of found.cut) cut.add(list);
  }
  cases.sort(worstFirst);
  const incidents: Incident[] = [];
  for (const found of cases.slice(0, limit))
    incidents.push(incidentOf(found, await insightInto(context, found, window)));
  const coverage = joinCoverage([
    scope.coverage({ ...query, resources: RESOURCES, withNodeEvents: true }),
    await groupCoverage(context.sql, scope, query),
  ]);
  const findings = cases.flatMap(({ troubles }) => ofType(troubles, 'finding')).map(({ finding }) => finding);
  return { incidents, untold: cases.length - incidents.length, findings, cut: [...cut], coverage };
}

export const incidentsQuery = defineQuery({
  name: 'incidents',
  path: '/incidents',
  summary: 'Waits and disruptions, grouped by their cause, worst first',
  parameters: {
    ...param.window,
    namespace: param.namespaces,
    limit: z.int().min(1).max(MAX_INCIDENTS).describe(`How many to tell; ${MAX_INCIDENTS} by default.`).optional(),
  },
  async handler(context, query): Promise<IncidentList> {
    const scope = await scopeOf(context.sql, context.access, query);
    const { incidents, untold, cut, coverage } = await findIncidents(context, scope, query, query.limit);
    return { items: incidents, more: untold + cut.length > 0, coverage };
  },
});

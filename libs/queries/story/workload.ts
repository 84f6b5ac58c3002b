import { type ListedEntry, MAX_PAGE_SIZE } from '../../domain/responses.js';
import { compareText } from '../../domain/order.js';
import type { WorkloadStory } from '../../domain/story/responses.js';
import { kindOf } from '../../domain/story/target.js';
import { workloadStory } from '../../domain/story/workload.js';
import { POD_RESOURCES, scopeOf } from '../coverage.js';
import { entriesQuery } from '../entries.js';
import { findingsByRef } from '../findings.js';
import * as param from '../parameters.js';
import { filteredPods } from '../pod-filters.js';
import { podsQuery, theOnly } from '../pods.js';
import { defineQuery, type QueryContext } from '../query.js';
import { courseFrom } from '../../domain/workload/course.js';
import { courseFactsOf } from '../workloads/course.js';
import { lostPodsOf } from '../workloads/pods.js';
import { nameLookupOf, preemptionsWhere, victimsOf } from './name-lookup.js';
import { outcomeCountsOf } from './outcome-counts.js';
import { foldsWhere } from './folds.js';
import { findWorkloads } from './lookup.js';
import { groupsOf, historyOf } from './pod.js';

const MAX_GROUPS = 5;
const MAX_REFUSALS = 100;
const MAX_REFUSAL_PAGES = 20;

/** Entries are listed oldest first, and the latest matter most. */
async function latestRefusals(context: QueryContext, query: object): Promise<ListedEntry[]> {
  let latest: ListedEntry[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages === 0 || (cursor && pages < MAX_REFUSAL_PAGES); pages++) {
    const page = await entriesQuery.handler(context, { ...query, kind: 'CreateRefused', limit: MAX_PAGE_SIZE, cursor });
    latest = [...latest, ...page.items].slice(-MAX_REFUSALS);
    cursor = page.nextCursor ?? undefined;
  }
  return latest;
}

export const workloadStoryQuery = defineQuery({
  name: 'workloadStory',
  path: '/workloads/{namespace}/{kind}/{name}/story',
  summary: "What happened to a workload's Pods, those that were never created included",
  parameters: {
    namespace: param.text("The workload's namespace."),
    kind: param.text('Such as `Deployment` or `Job`, in any case.'),
    name: param.text("The workload's name."),
    ...param.window,
  },
  async handler(context, query): Promise<WorkloadStory> {
    const { sql, access } = context;
    const scope = await scopeOf(sql, access, query);
    const asked = kindOf(query.kind) ?? query.kind;
    const found = await findWorkloads(context, { ...query, type: 'workload', kind: asked });
    const { cluster, namespace, kind, name } = theOnly(
      found,
      `${asked} named ${JSON.stringify(`${query.namespace}/${query.name}`)}`,
    );
    const filter = { cluster, namespace, owner: `${kind}/${name}` };
    const own = filteredPods(sql, access, filter);
    const [outcomeCounts, { items: pods }, pending, refusals, { folds }, suffered, caused] = await Promise.all([
      outcomeCountsOf(sql, scope, own),
      podsQuery.handler(context, filter),
      podsQuery.handler(context, { ...filter, outcome: 'Pending', limit: 1 }),
      latestRefusals(context, filter),
      foldsWhere(own),
      preemptionsWhere(own),
      victimsOf(own, cluster, own.clone().select('p.uid', 'uid').getQuery()),
    ]);
    const preemptions = [...caused, ...suffered].sort((a, b) => compareText(a.at, b.at));
    const since = [...folds.map(({ entry }) => entry.at), ...refusals.map(({ at }) => at)].sort()[0];
    const coverage = scope.coverage({ cluster, namespace, since, resources: POD_RESOURCES });
    const workload = { cluster, namespace, kind, name };
    const story = workloadStory({
      workload,
      outcomeCounts,
      waiting: pending.items[0] && (await historyOf(sql, pending.items[0])),
      newestAt: pods[0]?.createdAt,
      refusals,
      folds,
      preemptions,
      nameLookup: await nameLookupOf(sql, access, [cluster], [...folds.map(({ entry }) => entry), ...preemptions]),
      groups: await groupsOf(context, [...new Set(pods.flatMap(({ groupIds }) => groupIds))].slice(0, MAX_GROUPS)),
      findings: (await findingsByRef(sql, access, pods)).flat(),
      coverage,
    });
    const facts = await courseFactsOf(context, workload, { since: query.since, until: query.until });
    const course = courseFrom(facts);
    return {
      ...course,
      lostPods: await lostPodsOf(own, facts.losses),
      counts: outcomeCounts.counts,
      pods,
      refusals,
      story,
      coverage,
    };
  },
});

import { joinCoverage } from '../../domain/coverage/gaps.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import { WORKLOAD_TYPES } from '../../domain/kinds/workloads.js';
import { compareText } from '../../domain/order.js';
import { type ListedEntry, MAX_PAGE_SIZE } from '../../domain/responses.js';
import type { WorkloadStory } from '../../domain/story/responses.js';
import { kindOf } from '../../domain/story/target.js';
import { checkedWindow } from '../../domain/window.js';
import { courseFrom, liesIn } from '../../domain/workload/course.js';
import { ownerName } from '../../domain/workload/names.js';
import { queuedJobStory } from '../../domain/workload/story/queued.js';
import { remarksIn } from '../../domain/workload/story/remarks.js';
import { workloadStory } from '../../domain/workload/story/story.js';
import { POD_RESOURCES, scopeOf } from '../coverage.js';
import { entriesQuery } from '../entries.js';
import { findingsByRef } from '../findings.js';
import * as param from '../parameters.js';
import { podsQuery, theOnly } from '../pods.js';
import { defineQuery, type QueryContext } from '../query.js';
import { courseFactsOf, podsOfWorkload } from '../workloads/course.js';
import { groupHolding } from '../workloads/groups.js';
import { eventsOfWorkload, volcanoJobOf } from '../workloads/history.js';
import { lostPodsOf } from '../workloads/pods.js';
import { whyOf } from '../workloads/why.js';
import { foldsWhere } from './folds.js';
import { groupStoryQuery } from './group.js';
import { findWorkloads } from './lookup.js';
import { nameLookupOf, preemptionsWhere, victimsOf } from './name-lookup.js';
import { outcomeCountsOf } from './outcome-counts.js';
import { groupsOf } from './pod.js';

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

function resourcesOf(kind: string): string[] {
  const types = [kind, kind === 'CronJob' ? 'Job' : ''].flatMap((each) => WORKLOAD_TYPES.get(each) ?? []);
  return [...POD_RESOURCES, ...types.map(resourceOfType)];
}

export const workloadStoryQuery = defineQuery({
  name: 'workloadStory',
  path: '/workloads/{namespace}/{kind}/{name}/story',
  summary: 'When a workload was short of Pods, why, and what changed',
  parameters: {
    namespace: param.text("The workload's namespace."),
    kind: param.text('Such as `Deployment` or `Job`, in any case.'),
    name: param.text("The workload's name."),
    ...param.window,
  },
  async handler(context, query): Promise<WorkloadStory> {
    const { sql, access } = context;
    const window = checkedWindow(query);
    const scope = await scopeOf(sql, access, query);
    const asked = kindOf(query.kind) ?? query.kind;
    const found = await findWorkloads(context, { ...query, type: 'workload', kind: asked });
    const { cluster, namespace, kind, name } = theOnly(
      found,
      `${asked} named ${JSON.stringify(`${query.namespace}/${query.name}`)}`,
    );
    const workload = { cluster, namespace, kind, name };
    const filter = { cluster, namespace, owner: ownerName(workload), ...window };
    const own = podsOfWorkload(context, workload, window);
    const courseAndWhy = async () => {
      const facts = await courseFactsOf(context, workload, window);
      const course = courseFrom(facts);
      return { facts, course, why: await whyOf(context, course, own, facts) };
    };
    const [{ facts, course, why }, outcomeCounts, { items: pods }, refusals, { folds }, suffered, caused] =
      await Promise.all([
        courseAndWhy(),
        outcomeCountsOf(sql, scope, own, window),
        podsQuery.handler(context, filter),
        latestRefusals(context, filter),
        foldsWhere(own.clone().within('e.at', window)),
        preemptionsWhere(own),
        victimsOf(own, cluster, own.clone().select('p.uid', 'uid').getQuery()),
      ]);
    const lostPods = await lostPodsOf(podsOfWorkload(context, workload, {}), facts.losses);
    const preemptions = [...caused, ...suffered]
      .filter(({ at }) => liesIn(window, at))
      .sort((a, b) => compareText(a.at, b.at));
    const times = [...folds.map(({ entry }) => entry), ...refusals, ...course.changes].map(({ at }) => at);
    const since = window.since ?? times.sort()[0];
    const coverage = scope.coverage({ ...filter, since, resources: resourcesOf(kind) });
    const groups = await groupsOf(context, [...new Set(pods.flatMap(({ groupIds }) => groupIds))].slice(0, MAX_GROUPS));
    const holding = await groupHolding(context, workload, { history: facts.history, joined: groups, window });
    const told = {
      ...facts,
      ...why,
      course,
      remarks: remarksIn(await eventsOfWorkload(context, workload), window),
      newestAt: pods[0]?.createdAt,
      lostPods,
      outcomeCounts,
      folds,
      preemptions,
      nameLookup: await nameLookupOf(sql, access, [cluster], [...folds.map(({ entry }) => entry), ...preemptions]),
      groups,
      volcanoJob:
        kind === 'Job' && !holding && !course.recorded ? await volcanoJobOf(context, workload, window) : undefined,
      findings: (await findingsByRef(sql, access, pods)).flat().filter(({ at }) => liesIn(window, at)),
      coverage,
    };
    const led = holding && (await groupStoryQuery.handler(context, { cluster, id: holding.id, limit: 1 }));
    return {
      ...course,
      lostPods,
      counts: outcomeCounts.counts,
      pods,
      refusals,
      groupId: holding?.id ?? null,
      story: led ? queuedJobStory(told, led.group.id, led.story) : workloadStory(told),
      coverage: led ? joinCoverage([coverage, led.coverage]) : coverage,
    };
  },
});

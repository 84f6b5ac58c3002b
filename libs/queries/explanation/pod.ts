import type { Explanation } from '../../domain/explanation/responses.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import { WORKLOAD_TYPES } from '../../domain/kinds/workloads.js';
import type { EventVersion } from '../../domain/observation.js';
import type { PageQuery, Pod } from '../../domain/responses.js';
import { explanationOf } from '../../domain/story/explanation.js';
import { asQueued } from '../../domain/story/queued-member.js';
import { explanationHeadline } from '../../domain/story/wait-headline.js';
import { earlier, instant, type Instant, later } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { eventsAbout } from '../../projections/objects/read.js';
import { scopeOf } from '../coverage.js';
import { heldInQueue } from '../gang/member.js';
import * as param from '../parameters.js';
import { podByUid, podsOf } from '../pods.js';
import { defineQuery, type QueryContext } from '../query.js';
import { diagnoseOccasion, isWaitingAt, type Occasion, occasionOf } from './occasion.js';
import { coverageOfReplay, type Diagnosed, positionOf, shownDiagnosis } from './shown.js';
import { turnsOf } from './turns.js';
import { refuseEarlierLife } from './viewpoint.js';

/** These only say that the claim waits, which the cause has said. */
const ROUTINE = ['WaitForFirstConsumer', 'WaitForPodScheduled', 'ExternalProvisioning'];

/** Why the claim got no volume, as its controller or provisioner last put it. The uid keeps out earlier claims of its name. */
async function claimEventOf(
  sql: Sql,
  { state, diagnosis }: Diagnosed,
  until: Instant | null,
): Promise<EventVersion | undefined> {
  const claim = diagnosis.cause?.kind === 'ClaimUnbound' ? state.claims.get(diagnosis.cause.claim ?? '') : undefined;
  if (!claim) return undefined;
  const { cluster, namespace, name, uid } = claim;
  return (await eventsAbout(sql, cluster, { kind: 'PersistentVolumeClaim', namespace, name }))
    .map(({ observation }) => observation)
    .filter(({ regarding, reason }) => regarding.uid === uid && !ROUTINE.includes(reason))
    .findLast(({ firstAt }) => !until || !firstAt || instant(firstAt) <= until);
}

export async function explainDiagnosed(
  context: QueryContext,
  pod: Pod,
  occasion: Occasion,
  diagnosed: Diagnosed,
  query: PageQuery & { at?: Instant },
): Promise<Explanation> {
  const { sql, access } = context;
  const { cluster, createdAt, waitEndedAt } = pod;
  const { at } = occasion;
  const { facts, page } = await shownDiagnosis(context, diagnosed, query);
  const waiting = query.at === undefined || isWaitingAt(pod, at);
  const turns = waiting ? await turnsOf(context, pod, occasion.entries, diagnosed) : undefined;
  const workload = facts.cause ? WORKLOAD_TYPES.get(pod.workload?.split('/')[0] ?? '') : undefined;
  const coverage = coverageOfReplay(await scopeOf(sql, access, { cluster }), diagnosed, {
    since: waiting ? earlier(createdAt, at) : at,
    until: waiting ? (waitEndedAt ? later(waitEndedAt, at) : undefined) : at,
    resources: ['events', ...(workload ? [resourceOfType(workload)] : [])],
  });
  const claimEvent = await claimEventOf(sql, diagnosed, query.at ?? waitEndedAt);
  const told = { ...facts, coverage, claimEvent, wait: turns && { pod, ...turns } };
  const headline = explanationHeadline(pod, told, query.at !== undefined);
  return { ...explanationOf(told, headline), ...page };
}

/** For a Pod that the caller may see. Without `at`, it is about the main cause of its whole wait. */
export async function explainPod(
  context: QueryContext,
  pod: Pod,
  query: PageQuery & { at?: Instant } = {},
): Promise<Explanation> {
  const occasion = await occasionOf(context.sql, pod, query.at, positionOf(query).at);
  if (query.at !== undefined || query.cursor !== undefined) await refuseEarlierLife(context, pod, occasion.at);
  const diagnosed = await diagnoseOccasion(context.sql, pod, occasion);
  const explanation = await explainDiagnosed(context, pod, occasion, diagnosed, query);
  const isWaiting = query.at === undefined || isWaitingAt(pod, query.at);
  const queued = isWaiting ? await heldInQueue(context, pod, diagnosed, query.at) : undefined;
  return queued ? asQueued(pod, explanation, queued, query.at !== undefined) : explanation;
}

export const explanationQuery = defineQuery({
  name: 'podExplanation',
  path: '/pods/{uid}/explanation',
  summary: "Why a Pod had no node: the scheduler's filters, replayed on the cluster as it was",
  rows: 'nodes',
  parameters: {
    uid: param.podUid,
    at: param.time('Explain this instant, and not the first failure of its main cause.').optional(),
    ...param.page,
  },
  async handler(context, query): Promise<Explanation> {
    const { sql, access } = context;
    const scope = await scopeOf(sql, access, { cluster: query.cluster, ofPod: query.uid });
    const [pod] = await podsOf(sql, scope, [await podByUid(sql, access, scope, query.uid)]);
    return explainPod(context, pod!, query);
  },
});

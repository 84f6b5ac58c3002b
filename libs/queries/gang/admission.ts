// All of a group's explanation but the replay of the nodes.
import { PodtrailError } from '../../domain/errors.js';
import { mayLack } from '../../domain/explanation/causes/before-nodes.js';
import { distinct } from '../../domain/explanation/terms.js';
import { admissionEndedBy } from '../../domain/gang/ended.js';
import { type Hold, unfounded } from '../../domain/gang/holds.js';
import { queuesAt } from '../../domain/gang/queues.js';
import { againstNodes, partialAdmission } from '../../domain/gang/quota.js';
import type { GroupCauseKind } from '../../domain/gang/causes.js';
import type { Rival } from '../../domain/gang/responses.js';
import { aheadOf, type Contender, holdersOf, type Occupant } from '../../domain/gang/rivals.js';
import { explainedStretch, type GroupWait, holdsOf, type Stretch, stretchesOf } from '../../domain/gang/stretches.js';
import type { Group, GroupGeneration } from '../../domain/group/responses.js';
import { holdsQuota } from '../../domain/group/reports.js';
import { resourceOfType } from '../../domain/kinds/index.js';
import { OBSERVATION_VERSION } from '../../domain/observation.js';
import { hasQueues, queueResourceOf } from '../../domain/queue/model.js';
import type { GroupExplanationFacts } from '../../domain/story/group-explanation.js';
import { addSeconds, earlier, type Instant, later, secondsBetween } from '../../domain/time.js';
import { PROMPT } from '../../domain/wait/model.js';
import { momentAt, stateAt } from '../../projections/state/state.js';
import { POD_RESOURCES, scopeOf } from '../coverage.js';
import { generationsOf } from '../groups/timeline.js';
import type { QueryContext } from '../query.js';
import { occupantsOf, queuesOfCohort, waitingIn } from './rivals.js';
import { readWait } from './wait.js';

export interface GroupQuestion {
  at?: Instant;
  generation?: number;
}

/** Under these, who else waited in the queue bears on when the group's turn comes. */
const IN_LINE: readonly GroupCauseKind[] = ['QuotaInUse', 'Behind', 'NotAdmitted'];
const OF_THE_QUEUE: readonly GroupCauseKind[] = [...IN_LINE, 'OverQuota', 'QueueStopped', 'ClusterFull'];

/** After this many stretches were found to have no cause, the rest of their kind are taken to have none. */
const MAX_TRIES = 4;

export async function generationAsked(
  { sql }: QueryContext,
  group: Group,
  { at, generation }: GroupQuestion,
): Promise<GroupGeneration> {
  const all = await generationsOf(sql, group);
  const found =
    generation === undefined
      ? (all.findLast(({ queuedAt }) => at === undefined || queuedAt <= at) ?? all[0])
      : all.find((each) => each.generation === generation);
  if (found) return found;
  const range = `${all[0]?.generation ?? 1} to ${group.generation}`;
  throw new PodtrailError(
    'NOT_FOUND',
    `The group has no generation ${generation} to explain. Ask for one from ${range}.`,
  );
}

interface Held {
  hold: Hold;
  occupants: Occupant[];
  /** Those whose groups were read. */
  queues: string[];
}

/** Adds who held what was short or, where that is the cluster itself, what its nodes had. */
export async function withHolders(
  context: QueryContext,
  group: Group,
  hold: Hold,
  at: Instant,
  waiter?: Pick<Contender, 'priority' | 'queuedAt'>,
): Promise<Held> {
  const { sql } = context;
  const { cluster, namespace, name } = group;
  if (hold.kind === 'ClusterFull') {
    const anyPod = { type: 'pod', v: OBSERVATION_VERSION, cluster, namespace, name } as const;
    const state = await stateAt(sql, cluster, await momentAt(sql, cluster, at), anyPod);
    const shortfalls = hold.shortfalls.map((one) => (mayLack(state, 'nodes') ? one : againstNodes(one, state.nodes)));
    return { hold: { ...hold, shortfalls }, occupants: [], queues: [] };
  }
  if (hold.kind !== 'QuotaInUse' || hold.queue === null) return { hold, occupants: [], queues: [] };
  const parent = hold.shortfalls[0]?.cohort;
  const cohort = parent ? await queuesOfCohort(sql, cluster, parent, at) : [];
  const queues = distinct([hold.queue, ...cohort.map((queue) => queue.name)]);
  // What a group holds keeps out only its further members.
  const occupants = (await occupantsOf(context, group, queues, at)).filter(({ id }) => !waiter || id !== group.id);
  const shortfalls = hold.shortfalls.map((one) =>
    one.most === null ? { ...one, holders: holdersOf(one, occupants, cohort, waiter) } : one,
  );
  return { hold: { ...hold, shortfalls }, occupants, queues };
}

async function aheadAt(context: QueryContext, group: Group, { kind, queue }: Hold, at: Instant): Promise<Rival[]> {
  const waiting = queue !== null && IN_LINE.includes(kind) ? await waitingIn(context, group, queue, at) : [];
  const own = waiting.find(({ id }) => id === group.id);
  return own ? aheadOf(own, waiting, group.system === 'kueue') : [];
}

const isUnheld = ({ kind, shortfalls }: Hold): boolean =>
  kind === 'QuotaInUse' && shortfalls.length > 0 && shortfalls.every(({ holders }) => holders.length === 0);

/** A slow controller admits long after the holder has left. The start of that stretch then shows who it was. */
async function heldAt(
  context: QueryContext,
  group: Group,
  wait: GroupWait,
  stretch: Stretch,
  at: Instant,
  exact: boolean,
): Promise<Held & { at: Instant }> {
  const standing = holdsOf(wait)(at);
  const isSame = standing?.kind === stretch.hold.kind && (standing.said === null) === (stretch.hold.said === null);
  const waiter = { priority: group.priority ?? 0, queuedAt: wait.from };
  const found = await withHolders(context, group, isSame ? standing : stretch.hold, at, waiter);
  if (exact || stretch.final || !isUnheld(found.hold)) return { ...found, at };
  return heldAt(context, group, wait, stretch, stretch.from, true);
}

function stretchAsked(wait: GroupWait, stretches: Stretch[], at?: Instant): { stretch?: Stretch; at: Instant } {
  if (at === undefined) return explainedStretch(wait, stretches) ?? { at: wait.from };
  return {
    at,
    stretch: stretches.findLast(({ from, to }) => from <= at && (at < to || (wait.lasts && at === wait.until))),
  };
}

interface Settled {
  stretches: Stretch[];
  stretch?: Stretch;
  at: Instant;
  found?: Held;
  ahead: Rival[];
}

/** Finds the stretch to explain. One that rests on a queue's figures alone loses its cause unless other groups bear it out. */
async function settle(
  context: QueryContext,
  group: Group,
  wait: GroupWait,
  all: Stretch[],
  asked?: Instant,
): Promise<Settled> {
  for (let [stretches, tries] = [all, 1]; ; tries++) {
    const { stretch, at: first } = stretchAsked(wait, stretches, asked);
    if (!stretch) return { stretches, at: first, ahead: [] };
    const { at, ...found } = await heldAt(context, group, wait, stretch, first, asked !== undefined);
    const ahead = await aheadAt(context, group, found.hold, at);
    const { kind, said } = found.hold;
    const isUnfounded = kind === 'Behind' ? ahead.length === 0 : said === null && isUnheld(found.hold);
    if (!isUnfounded) return { stretches, stretch, at, found, ahead };
    const isDoubted = (each: Stretch): boolean =>
      each === stretch || (tries >= MAX_TRIES && each.hold.kind === kind && each.hold.said === null);
    stretches = stretches.map((each) => (isDoubted(each) ? { ...each, hold: unfounded(each.hold) } : each));
  }
}

/** For a group that the caller may see. `only` picks the stretches of which the longest is to be explained. */
export async function admissionFacts(
  context: QueryContext,
  group: Group,
  question: GroupQuestion,
  only: (stretch: Stretch) => boolean = () => true,
): Promise<GroupExplanationFacts & { wait: GroupWait }> {
  const { cluster, namespace, system, uid } = group;
  const generation = await generationAsked(context, group, question);
  const wait = await readWait(context, group, generation);
  const { stretches, stretch, at, found, ahead } = await settle(
    context,
    group,
    wait,
    stretchesOf(wait).filter(only),
    question.at,
  );
  const resources = [
    ...POD_RESOURCES,
    wait.resource,
    ...(hasQueues(system) ? [queueResourceOf(system)] : []),
    ...(system === 'kueue' ? [resourceOfType('localQueue')] : []),
  ];
  const scope = await scopeOf(context.sql, context.access, { cluster });
  // An instant outside the wait may lie in a gap that hides another.
  const { at: asked = wait.from } = question;
  const window = { since: earlier(wait.from, asked), until: wait.lasts ? undefined : later(wait.until, asked) };
  const coverage = scope.coverage({ cluster, namespace, resources, ...window });
  const latest = wait.entries.findLast(({ admission }) => admission === 'Admitted');
  const granted = latest && latest.at >= wait.from ? wait.versions.get(latest.observations[0] ?? '') : undefined;
  const partial = granted && partialAdmission(granted);
  const common = {
    group,
    generation: generation.generation,
    stretches,
    stretch,
    lasts: wait.lasts,
    partial,
    coverage,
    wait,
  };
  if (!stretch || !found) return { ...common, at, hold: undefined, ended: undefined, lacks: [] };

  const { hold } = found;
  const { queues } = wait;
  const { to } = stretch;
  const letIn = [generation.admittedAt, generation.boundAt].some(
    (time) => time && Math.abs(secondsBetween(time, to)) <= PROMPT,
  );
  const isOver = queues && !(wait.lasts && to === wait.until);
  // Whoever ended the wait may have come after the instant that is explained.
  const last =
    letIn && found.queues.length > 0
      ? await occupantsOf(context, group, found.queues, later(at, addSeconds(to, -30)))
      : [];
  const occupants = [...found.occupants, ...last];
  const ended = isOver
    ? admissionEndedBy({ hold, at, to, letIn, queues, occupants, own: uid ? [uid] : [] })
    : undefined;
  const isBlind =
    queues &&
    OF_THE_QUEUE.includes(hold.kind) &&
    !hold.shutQueue?.since &&
    !queuesAt(queues, undefined, hold.queue, at).status;
  const isOld = found.occupants.some(
    ({ version }) => version?.system === 'kueue' && holdsQuota(version) && !version.reserved,
  );
  const lacks = [...(isBlind ? (['queues'] as const) : []), ...(isOld ? (['requests'] as const) : [])];
  return { ...common, at, hold, ahead, ended, lacks };
}

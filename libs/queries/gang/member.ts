// A member that no scheduler would try, because its group's queue held it back.
import { KUEUE_GATE } from '../../domain/explanation/remedies.js';
import { heldByQueue } from '../../domain/gang/holds.js';
import { queuesAt } from '../../domain/gang/queues.js';
import { isTrivial, type Stretch } from '../../domain/gang/stretches.js';
import type { Group } from '../../domain/group/responses.js';
import { objectKindOf } from '../../domain/group/resources.js';
import { resourceName } from '../../domain/kinds/kind.js';
import { hasQueues, queueResourceOf } from '../../domain/queue/model.js';
import type { Pod } from '../../domain/responses.js';
import { groupExplanationOf, type GroupExplanationFacts } from '../../domain/story/group-explanation.js';
import type { GroupExplanation } from '../../domain/gang/responses.js';
import { addSeconds, type Instant } from '../../domain/time.js';
import { PROMPT } from '../../domain/wait/model.js';
import type { Diagnosed } from '../explanation/shown.js';
import { groupsById } from '../groups/rows.js';
import type { QueryContext } from '../query.js';
import { POD_RESOURCES, scopeOf } from '../coverage.js';
import { admissionFacts, generationAsked, withHolders } from './admission.js';
import { readQueues } from './wait.js';

/** Its gate stays until its Workload is admitted. */
async function behindGate(
  context: QueryContext,
  group: Group,
  pod: Pod,
  at?: Instant,
): Promise<GroupExplanationFacts | undefined> {
  const { generation } = await generationAsked(context, group, { at: at ?? pod.createdAt });
  const isBeforeAdmission = ({ hold, to }: Stretch): boolean =>
    to >= pod.createdAt && hold.kind !== 'Nodes' && hold.kind !== 'Scheduler' && !hold.admitted;
  const facts = await admissionFacts(context, group, { at, generation }, isBeforeAdmission);
  return facts.stretch && !isTrivial([facts.stretch]) ? facts : undefined;
}

/** Volcano and KAI skip a Pod that would take its queue beyond its limit, and say only how its gang stands. */
async function skipped(
  context: QueryContext,
  group: Group,
  pod: Pod,
  asked?: Instant,
): Promise<GroupExplanationFacts | undefined> {
  const { cluster, system, queue } = group;
  if (!hasQueues(system) || queue === null) return undefined;
  // A queue reports what it has given out a moment later, so the Pod's first failure is too early to ask about.
  const at =
    asked ??
    addSeconds(pod.createdAt, pod.outcome === 'Pending' ? pod.minWaitSeconds : Math.floor(pod.minWaitSeconds / 2));
  const record = await readQueues(
    context,
    { ...group, system },
    { named: [queue], usual: queue },
    { since: at, until: at },
  );
  const held = heldByQueue(queuesAt(record, queue, queue, at), pod.requests);
  if (!held) return undefined;
  const { hold } = await withHolders(context, group, held, at);
  const scope = await scopeOf(context.sql, context.access, { cluster });
  const resources = [...POD_RESOURCES, resourceName(objectKindOf(system, false)), queueResourceOf(system)];
  const coverage = scope.coverage({ cluster, resources, since: at, until: at });
  const { generation } = await generationAsked(context, group, { at });
  const none = { stretches: [], stretch: undefined, lasts: false, ended: undefined, lacks: [] };
  return { ...none, group, generation, at, hold, coverage };
}

/** Undefined unless the Pod's group is in a queue, and that is why the Pod waited. */
export async function heldInQueue(
  context: QueryContext,
  pod: Pod,
  { candidate, diagnosis: { cause } }: Diagnosed,
  at?: Instant,
): Promise<GroupExplanation | undefined> {
  const isGated = cause?.kind === 'Gated' && !!candidate.gates?.includes(KUEUE_GATE);
  const isSkipped =
    !candidate.gates &&
    pod.minWaitSeconds >= PROMPT &&
    (cause === null || cause.kind === 'Other') &&
    pod.blockers.length > 0 &&
    pod.blockers.every(({ category }) => category === 'Gang' || category === 'Quota');
  if (pod.groupIds.length === 0 || (!isGated && !isSkipped)) return undefined;
  const groups = await groupsById(context.sql, context.access, pod.groupIds);
  const group = groups.find((each) => each && hasQueues(each.system) && (each.system === 'kueue') === isGated);
  const facts = group && (await (isGated ? behindGate : skipped)(context, group, pod, at));
  return facts ? groupExplanationOf(facts) : undefined;
}

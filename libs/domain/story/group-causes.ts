// Why a group waited, in words.
import { isShortOfRoom } from '../explanation/shown.js';
import { exactly } from '../explanation/terms.js';
import type { GroupCause } from '../gang/causes.js';
import type { Hold } from '../gang/holds.js';
import { refusalIn, unfitFlavorsIn } from '../gang/refusals.js';
import type { GangPlacement, QuotaHolder, QuotaShortfall, Rival, ShutQueue } from '../gang/responses.js';
import type { GroupReason } from '../group/model.js';
import { plural } from '../text.js';
import { obstacle } from './blockers.js';
import { groupPhrase } from './group-name.js';
import { listed, type Part, type Phrase, quoted, say } from './words.js';

export const HOLDERS_IN_CAUSE = 2;

const ORDINALS = ['first', 'second', 'third', 'fourth', 'fifth', 'sixth', 'seventh', 'eighth', 'ninth', 'tenth'];

/** "4 GPUs", or as a manifest has it. */
export const sized = (resource: string, value: number): string =>
  resource.endsWith('/gpu') ? plural(value, 'GPU') : exactly(resource, value);

export function rivalName({ id, namespace, name, job, count }: Rival): Phrase {
  return id === null
    ? say`${plural(count, 'other group')}`
    : groupPhrase({ id, namespace: namespace!, name: name!, job });
}

/** "a/b held 4 GPUs and c/d had borrowed 4 GPUs". */
export function whoHeld({ holders, resource, queue }: QuotaShortfall, own: string, most = Infinity): Phrase {
  const share = (holder: QuotaHolder): Phrase => {
    const elsewhere = holder.queue !== null && holder.queue !== queue && ` of queue ${holder.queue}`;
    const part =
      !holder.borrowing &&
      !!holder.queueBorrowed &&
      ` (its queue had borrowed ${sized(resource, holder.queueBorrowed)})`;
    const name = holder.id === own ? 'its own gang' : rivalName(holder);
    return say`${name}${elsewhere} ${holder.borrowing ? 'had borrowed' : 'held'} ${sized(resource, holder.amount)}${part}`;
  };
  const rest = holders.slice(most).reduce((sum, { count }) => sum + count, 0);
  return listed([
    ...holders.slice(0, most).map(share),
    ...(rest > 0 ? [`${plural(rest, 'other group')} the rest`] : []),
  ]);
}

const SHUT: Record<string, string> = { Hold: 'stopped', HoldAndDrain: 'stopped', Closing: 'closed', Closed: 'closed' };

/** To follow "was". */
export function shutWords({ state }: ShutQueue): string {
  if (state === 'Terminating') return 'being deleted';
  return state === 'Closed' || state === 'Inactive' ? state.toLowerCase() : `${SHUT[state] ?? 'inactive'} (${state})`;
}

const queueName = (queue: string | null): string => (queue === null ? 'its queue' : `queue ${queue}`);

function inUse(shortfall: QuotaShortfall | undefined, queue: string | null, own: string): Phrase {
  if (!shortfall) return say`${queueName(queue)} had too little quota free`;
  const { flavor, resource, short, quota, cohort, holders, limit, used, requested } = shortfall;
  const lack = short === null ? `short of ${resource}` : `${sized(resource, short)} short`;
  const where = flavor && ` in flavor ${flavor}`;
  const isCapped = cohort !== null && limit !== null && (used ?? 0) + (requested ?? 0) > limit;
  const lead = isCapped
    ? say`${queueName(queue)} may use at most ${sized(resource, limit)} with its borrowing limit, and was ${lack}${where}`
    : quota === 0 && cohort !== null
      ? say`${queueName(queue)} could only borrow, and its cohort ${cohort} was ${lack}${where}`
      : say`the quota of ${queueName(queue)} was ${lack}${where}`;
  return say`${lead}${holders.length > 0 && say`, while ${whoHeld(shortfall, own, HOLDERS_IN_CAUSE)}`}`;
}

function tooSmall({ queue, flavor, resource, requested, most }: QuotaShortfall): Phrase {
  const limit = most === 0 ? 'none' : `at most ${sized(resource, most!)}`;
  return say`it asks for ${sized(resource, requested!)}, and the quota of ${queueName(queue)} allows ${limit}${flavor && ` in flavor ${flavor}`}`;
}

/** One flavor's quota is not the whole cause if another flavor was closed to it. */
function withUnfitFlavors(quota: Phrase, said: string | null): Phrase {
  const unfit = unfitFlavorsIn(said ?? '').map(({ flavor, taint }) =>
    taint
      ? say`it did not tolerate the taint ${taint} of flavor ${flavor}`
      : say`flavor ${flavor} did not match its node affinity`,
  );
  const distinct = [...new Map(unfit.map((words) => [words.text, words])).values()];
  return distinct.length > 0 ? say`it was not admitted, as ${listed(distinct)}, and ${quota}` : quota;
}

function clusterFull(shortfall: QuotaShortfall | undefined): Phrase {
  if (!shortfall) return say`the cluster had too little room`;
  const { resource, requested, most } = shortfall;
  if (requested === null) return say`the cluster had too little ${resource}`;
  return most === null
    ? say`the cluster had no room for its ${sized(resource, requested)}`
    : say`it asks for ${sized(resource, requested)}, and the whole cluster had ${most === 0 ? 'none' : `only ${sized(resource, most)}`}`;
}

/** "the nodes could take 6 of 8 members; the seventh lacked 4 GPUs". */
export function placementWords({ minCount, fitting, next }: GangPlacement): Part {
  const { cause, nodes } = next;
  if (!cause || fitting === null || minCount === null || minCount <= 1 || fitting >= minCount) return cause?.message;
  const member = `the ${ORDINALS[fitting] ?? 'next'}`;
  const lacking = nodes
    .find(({ node }) => node === cause.node)
    ?.obstacles.find(({ resource }) => resource === cause.resource);
  const { resource, requested = 0, free = 0 } = lacking ?? {};
  const stopped =
    isShortOfRoom(next) && resource
      ? `${member} lacked ${sized(resource, requested - Math.max(0, free))}`
      : `for ${member}, ${cause.message}`;
  return say`the nodes could take ${fitting} of ${minCount} members; ${stopped}`;
}

const INCOMPLETE: Partial<Record<GroupReason, string>> = {
  GroupMissing: 'its group object did not exist',
  GroupNotSeen: 'no group objects are on record',
  MembersGated: 'its members were held by scheduling gates',
};

export interface Told {
  hold: Hold;
  /** The id of the group. */
  own: string;
  ahead?: readonly Rival[];
  placement?: GangPlacement | null;
}

export function causeWords({ hold, own, ahead = [], placement }: Told): Phrase {
  const { kind, reason, queue, shortfalls, shutQueue: shut, said, checks, admitted } = hold;
  switch (kind) {
    case 'QueueMissing':
      return say`its ${shut!.kind} ${shut!.name} did not exist`;
    case 'QueueStopped':
      return say`its ${shut!.kind} ${shut!.name} was ${shutWords(shut!)}`;
    case 'OverQuota':
      return withUnfitFlavors(tooSmall(shortfalls[0]!), said);
    case 'QuotaInUse':
      return withUnfitFlavors(inUse(shortfalls[0], queue, own), said);
    case 'ClusterFull':
      return clusterFull(shortfalls[0]);
    case 'Behind': {
      const count = ahead.reduce((sum, rival) => sum + rival.count, 0);
      const others =
        count > 2 || count === 0 ? (count ? plural(count, 'other group') : 'others') : listed(ahead.map(rivalName));
      return say`it was behind ${others} in ${queueName(queue)}, which admits strictly in order (StrictFIFO)`;
    }
    case 'AdmissionCheck':
      return say`it had its quota, but had not passed its admission check${checks.length !== 1 && 's'}${checks.length > 0 && say` ${listed(checks)}`}`;
    case 'Backoff':
      return say`it had been evicted, and was not yet back in its queue`;
    case 'Refused':
      if (refusalIn(said!)?.ofNamespace) return say`its namespace's ResourceQuota kept it out: ${quoted(said!)}`;
      return say`${queueName(queue)} refused it with ${quoted(said!)}`;
    case 'NotAdmitted':
      return say`${queueName(queue)} had not admitted it, and no reason is on record`;
    case 'Members':
      return say`${(reason && INCOMPLETE[reason]) ?? (admitted ? 'it was admitted, but too few of its Pods existed' : 'too few of its members existed')}`;
    case 'Nodes':
      return say`${(placement && placementWords(placement)) || `its members were blocked by ${obstacle({ category: reason as never, resource: null })}`}`;
    case 'Scheduler':
      return say`${reason === null ? 'enough members had room, but were not yet bound' : 'its scheduler had not placed its members, and no reason is on record'}`;
  }
}

export function causeOf(told: Told): GroupCause {
  const { hold, placement } = told;
  const [first] = hold.shortfalls;
  const resource = first?.resource ?? placement?.next.cause?.resource ?? null;
  return {
    kind: hold.kind,
    message: causeWords(told).text,
    queue: hold.queue,
    flavor: first?.flavor ?? null,
    resource,
  };
}

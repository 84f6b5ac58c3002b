// Cuts one generation's wait into stretches that each had one cause.
import { groupBy } from '../collections.js';
import { type GroupEntry, type GroupReason, isWaiting, type ProgressPoint } from '../group/model.js';
import { holdsQuota } from '../group/reports.js';
import type { GroupVersion } from '../observation.js';
import { addSeconds, type Instant, secondsBetween } from '../time.js';
import { type Hold, holdOf, type Stage } from './holds.js';
import { type QueueRecord, queuesAt } from './queues.js';
import { isRoutine, refusalIn } from './refusals.js';

/** In seconds. Controllers take this long to admit a group, make its Pods and bind them, with nothing in its way. */
export const ROUTINE_SECONDS = 15;

export interface GroupWait {
  from: Instant;
  /** Its end or, while it lasts, the latest time on record. */
  until: Instant;
  lasts: boolean;
  /** It ended with the group's cancellation, which a saved watch dates as early as it can have been. */
  cancelled: boolean;
  /** The group's own, oldest first, with those of earlier generations. */
  entries: readonly GroupEntry[];
  /** By the id of its observation. */
  versions: ReadonlyMap<string, GroupVersion>;
  progress: readonly ProgressPoint[];
  /** Of its object, as coverage names it. */
  resource: string;
  queue: string | null;
  queues: QueueRecord | undefined;
}

export interface Stretch {
  from: Instant;
  to: Instant;
  /** As it began. */
  hold: Hold;
  /** The group was deleted or is still there, so however short it is on record, this is what it came to. */
  final?: true;
}

type Dated = Omit<Stage, 'bound' | 'ignored' | 'hasEvents'> & { at: Instant };

/**
 * Kueue says why it does not admit only in the reservation's condition. On eviction it repeats there why that was, and
 * leaves it until the Workload is next tried.
 */
function wordsIn({ message }: GroupEntry, version: GroupVersion | undefined): string | null {
  const saying = (version?.conditions ?? []).filter((each) => each.message === message).map(({ type }) => type);
  const isVerdict =
    version?.system !== 'kueue' ||
    (!holdsQuota(version) && saying.includes('QuotaReserved') && !saying.includes('Evicted'));
  return message && isVerdict && !isRoutine(message) ? message : null;
}

function after(stage: Dated, entry: GroupEntry, { versions }: GroupWait): Dated {
  const { kind, at, state, reason, admission, message } = entry;
  if (kind === 'StateChanged')
    return { ...stage, at, state: state!, reason: (reason as GroupReason | undefined) ?? null };
  if (kind === 'GroupDeleted') return { ...stage, at, admitted: undefined, version: undefined, said: null };
  // Kueue's conditions say all that its Events do, and say when it stops being so.
  if (kind === 'GroupEvent')
    return message && stage.version?.system !== 'kueue' && refusalIn(message) ? { ...stage, at, said: message } : stage;
  if (kind === 'GroupDeleting') return stage;
  const version = versions.get(entry.observations[0] ?? '');
  // Volcano's object has no phase until its scheduler has looked at it.
  const admitted = admission ? admission === 'Admitted' : version?.system === 'volcano' ? false : undefined;
  const stands = version?.system === 'volcano' && !admitted ? stage.said : null;
  return { ...stage, at, version, admitted, said: admitted ? null : (wordsIn(entry, version) ?? stands) };
}

function stagesOf(wait: GroupWait): Dated[] {
  const stages: Dated[] = [
    { at: '', state: 'PendingGroup', reason: null, admitted: undefined, version: undefined, said: null },
  ];
  for (const entry of wait.entries) {
    const isEnd = entry.kind === 'GroupDeleted' || entry.state === 'Cancelled';
    if (wait.cancelled && isEnd && entry.at >= wait.until) break;
    stages.push(after(stages.at(-1)!, entry, wait));
  }
  return stages;
}

/** What held the group at any instant of its wait. Undefined if it did not wait then. */
export function holdsOf(wait: GroupWait): (at: Instant) => Hold | undefined {
  const { entries, progress, queue, queues } = wait;
  const stages = stagesOf(wait);
  const ignored = !entries.some(({ kind, message }) => kind !== 'StateChanged' && message);
  const hasEvents = entries.some(({ kind }) => kind === 'GroupEvent');
  return (at) => {
    const stage = stages.findLast((each) => each.at <= at)!;
    if (stage.at === '' || !isWaiting(stage.state)) return undefined;
    const bound = progress.findLast((point) => point.at <= at)?.bound ?? 0;
    const standing = queues && queuesAt(queues, stage.version?.queue, queue, at);
    return holdOf({ ...stage, bound, ignored, hasEvents }, standing, queues?.recorded ?? false);
  };
}

function keyOf({ kind, reason, admitted, shortfalls: [first], shutQueue, said }: Hold): string {
  const words = kind === 'Refused' && said;
  return JSON.stringify([kind, reason, admitted, first?.flavor, first?.resource, shutQueue?.kind, words]);
}

export function stretchesOf(wait: GroupWait): Stretch[] {
  const { from, until, entries, queues } = wait;
  const holdAt = holdsOf(wait);
  const changes = [...entries, ...[...(queues?.local.values() ?? []), ...(queues?.wide.values() ?? [])].flat()];
  const times = [...new Set([from, ...changes.map(({ at }) => at).filter((at) => at > from && at < until)])].sort();
  const isOpen = wait.lasts || wait.cancelled;
  if (isOpen && until > from) times.push(until);
  const stretches: Stretch[] = [];
  for (const [index, at] of times.entries()) {
    const [hold, to, last] = [holdAt(at), times[index + 1] ?? until, stretches.at(-1)];
    if (hold && last?.to === at && keyOf(last.hold) === keyOf(hold)) last.to = to;
    else if (hold) stretches.push({ from: at, to, hold });
  }
  if (isOpen && stretches.at(-1)?.to === until) stretches.at(-1)!.final = true;
  return stretches;
}

export const secondsOf = (stretches: readonly Stretch[]): number =>
  stretches.reduce((sum, { from, to }) => sum + secondsBetween(from, to), 0);

/** A few routine seconds are no cause. */
export const isTrivial = (same: readonly Stretch[]): boolean =>
  same[0]!.hold.routine ? secondsOf(same) < ROUTINE_SECONDS : secondsOf(same) < 1 && !same.at(-1)!.final;

/** The stretches of each cause, with the cause that lasted longest first. */
export function byCause(stretches: readonly Stretch[]): Stretch[][] {
  return [...groupBy(stretches, ({ hold }) => keyOf(hold)).values()].sort(
    (a, b) => Number(isTrivial(a)) - Number(isTrivial(b)) || secondsOf(b) - secondsOf(a),
  );
}

/**
 * Of the cause that lasted longest, the present if it still holds. Else the middle of its longest stretch, since at both
 * ends objects are changing, and are dated only to the second.
 */
export function explainedStretch(
  wait: GroupWait,
  stretches: readonly Stretch[],
): { stretch: Stretch; at: Instant } | undefined {
  const [main = []] = byCause(stretches);
  const last = main.at(-1);
  if (last?.final && (wait.lasts || last.from === last.to)) return { stretch: last, at: wait.until };
  const [stretch] = main.toSorted((a, b) => secondsOf([b]) - secondsOf([a]));
  return stretch && { stretch, at: addSeconds(stretch.from, Math.floor(secondsOf([stretch]) / 2)) };
}

import { groupBy } from '../collections.js';
import type { WorkloadVersion } from '../kinds/workloads.js';
import type { EventVersion } from '../observation.js';
import { compareText } from '../order.js';
import { lasting, quoted, repeated, say } from '../story/words.js';
import { plural } from '../text.js';
import { instant, type Instant, secondsBetween } from '../time.js';
import { missedDeadlineOf } from './controller-holdups.js';
import { conditionOf, type DatedWorkload } from './levels.js';
import type { WorkloadEnding } from './model.js';

/** A Job's controller says these in an Event too. */
const FAILURES = [
  'BackoffLimitExceeded',
  'DeadlineExceeded',
  'PodFailurePolicy',
  'MaxFailedIndexesExceeded',
  'FailedIndexes',
];

function after({ startedAt, created }: WorkloadVersion, at: Instant): string {
  const start = startedAt ?? created;
  return start ? ` after ${lasting(secondsBetween(start, at))}` : '';
}

function limitOf(job: WorkloadVersion, reason: string, message: string | undefined): string {
  const { backoffLimit, activeDeadlineSeconds, failed = 0 } = job;
  if (reason === 'DeadlineExceeded' && activeDeadlineSeconds !== undefined)
    return ` (its activeDeadlineSeconds is ${activeDeadlineSeconds})`;
  if (reason !== 'BackoffLimitExceeded' || backoffLimit === undefined) return message ? ` (${quoted(message)})` : '';
  // With restartPolicy OnFailure it is restarts that count, and only one Pod fails.
  const count = failed > backoffLimit ? `${plural(failed, 'Pod')} failed, and ` : '';
  return ` (${count}its backoffLimit is ${backoffLimit})`;
}

function endOfJob(history: readonly DatedWorkload[]): WorkloadEnding[] {
  const decisive = (object: WorkloadVersion) =>
    conditionOf(object, 'FailureTarget') ?? conditionOf(object, 'Failed') ?? conditionOf(object, 'Complete');
  const [first, last] = [history.find(({ object }) => decisive(object)), history.at(-1)!.object];
  const condition = first && decisive(first.object);
  if (!condition) return [];
  const at = condition.at ? instant(condition.at) : first.at;
  if (condition.type === 'Complete')
    return [{ at, reason: 'Complete', failed: false, job: null, message: `completed${after(last, at)}` }];
  const reason = repeated(condition.reason ?? 'Failed');
  const { text } = say`failed with ${reason}${after(last, at)}${limitOf(last, reason, condition.message)}`;
  return [{ at, reason, failed: true, job: null, message: text }];
}

function missedDeadlines(history: readonly DatedWorkload[]): WorkloadEnding[] {
  return history.flatMap(({ object, at }, index) => {
    const missed = missedDeadlineOf(object);
    if (!missed || (index > 0 && missedDeadlineOf(history[index - 1]!.object))) return [];
    const deadline = object.progressDeadlineSeconds;
    return {
      at: missed.at ? instant(missed.at) : at,
      reason: 'ProgressDeadlineExceeded',
      failed: true,
      job: null,
      message: `reported ProgressDeadlineExceeded${deadline ? ` after ${lasting(deadline)} without progress` : ''}`,
    };
  });
}

function endingsOfOne(history: readonly DatedWorkload[]): WorkloadEnding[] {
  const finished = endOfJob(history);
  const deleted = history.find(({ removed, object }) => removed || object.terminating);
  if (finished.length > 0 || !deleted) return [...missedDeadlines(history), ...finished];
  const deletion = { at: deleted.at, reason: 'Deleted', failed: false, job: null, message: 'was deleted' };
  return [...missedDeadlines(history), deletion];
}

/** Oldest first. A Job that is cleared away once it has finished ended only once. */
export function endingsIn(history: readonly DatedWorkload[]): WorkloadEnding[] {
  return [...groupBy(history, ({ object }) => object.uid).values()]
    .flatMap(endingsOfOne)
    .sort((a, b) => compareText(a.at, b.at));
}

/** For a Job whose object is not on record. */
export function endingsReported(events: readonly EventVersion[]): WorkloadEnding[] {
  const endings = events.flatMap(({ reason, firstAt, regarding }) =>
    firstAt && regarding.kind === 'Job' && FAILURES.includes(reason)
      ? { at: instant(firstAt), reason, failed: true, job: null, message: `failed with ${reason}`, of: regarding.uid }
      : [],
  );
  endings.sort((a, b) => compareText(a.at, b.at) || compareText(a.reason, b.reason));
  return [...groupBy(endings, ({ of }) => of).values()].map(([first]) => {
    const { of, ...ending } = first!;
    return ending;
  });
}

import { listOf, type OneOrMore } from '../../../libs/domain/collections.js';
import type { QueueQuota, QueueSystem } from '../../../libs/domain/queue/model.js';
import { quotaName, standingWords } from '../../../libs/domain/queue/changes.js';
import type { Queue, QueueTimeline, QueueWait, QuotaSeries } from '../../../libs/domain/queue/responses.js';
import { otherCount, tightestOf } from '../../../libs/domain/queue/status.js';
import { joinCoverage } from '../../../libs/domain/coverage/gaps.js';
import { ROUTINE_SECONDS } from '../../../libs/domain/gang/stretches.js';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { MAX_PAGE_SIZE } from '../../../libs/domain/responses.js';
import { by } from '../../../libs/domain/story/sentences.js';
import { amount, dated, joined, lasting, line, say, section, timed } from '../../../libs/domain/story/words.js';
import { addSeconds, type Instant, secondsBetween } from '../../../libs/domain/time.js';
import type { StoreApi } from '../../api/local/store-api.js';
import type { Columns } from '../../../libs/text/columns.js';
import { trailingTarget } from './flags.js';
import { coverageNote, printResponse, sentencesInZone, storyText, table } from './text.js';
import { ask, type StoryFlags } from './why.js';

export interface QueueFlags extends StoryFlags {
  system?: OneOrMore<QueueSystem>;
  nameContains?: string;
  limit?: number;
}

const spelt = (resource: string, value: number | null): string => (value === null ? '-' : amount(resource, value));

function useOf({ resource, used, nominal, limit, borrowed }: QueueQuota): string {
  const quota = nominal ?? limit;
  const share = `${used === null ? '?' : amount(resource, used)}${quota === null ? '' : `/${amount(resource, quota)}`}`;
  return `${share} ${resource}${borrowed ? ` (${amount(resource, borrowed)} borrowed)` : ''}`;
}

function fullest({ quotas }: Queue): string {
  const quota = tightestOf(quotas);
  if (!quota) return '-';
  return `${useOf(quota)}${new Set(quotas.map(({ flavor }) => flavor)).size > 1 ? ` in ${quota.flavor}` : ''}`;
}

function longestWait({ longestWaitSeconds: seconds, longestWaiting: group }: Queue): string {
  return seconds === null ? '-' : `${lasting(seconds)}${group ? ` ${group.namespace}/${group.name}` : ''}`;
}

function waitingNote(queue: Queue): string {
  const [{ held }, own] = [queue.groups, otherCount(queue)];
  const notes = [
    held > 0 && `${held} in a stopped or missing LocalQueue`,
    own !== undefined && `the queue says ${own}`,
  ];
  return joined(notes, '; ').text.replace(/.+/, ' ($&)');
}

function listColumns(queues: readonly Queue[]): Columns<Queue> {
  const varies = (read: (queue: Queue) => unknown): boolean => new Set(queues.map(read)).size > 1;
  return {
    ...(varies(({ cluster }) => cluster) && { CLUSTER: ({ cluster }) => cluster }),
    QUEUE: ({ name }) => name,
    ...(varies(({ system }) => system) && { SYSTEM: ({ system }) => system }),
    ...(queues.some(({ parent }) => parent) && { 'PART OF': ({ parent }) => parent ?? '-' }),
    STATE: ({ state }) => state ?? 'not on record',
    'USED/QUOTA': fullest,
    RUNNING: ({ groups }) => groups.running,
    UNPLACED: ({ groups }) => groups.unplaced,
    WAITING: (queue) => `${queue.groups.waiting}${waitingNote(queue)}`,
    'LONGEST WAIT': longestWait,
  };
}

async function printList(source: StoreApi, flags: QueueFlags): Promise<void> {
  const { cluster, at, system, nameContains, output, limit = Infinity } = flags;
  const page = (room: number, cursor?: string) =>
    source.queues({ cluster, at, system, nameContains, cursor, limit: Math.min(room, MAX_PAGE_SIZE) });
  const all = await page(limit);
  while (all.nextCursor && all.items.length < limit) {
    const { items, nextCursor, coverage } = await page(limit - all.items.length, all.nextCursor);
    Object.assign(all, {
      items: [...all.items, ...items],
      nextCursor,
      coverage: joinCoverage([all.coverage, coverage]),
    });
  }
  printResponse(output, all, () => [
    all.items.length > 0 ? table(listColumns(all.items), all.items) : 'No queues found.',
    coverageNote(all.coverage),
  ]);
}

const BARS = ' ▁▂▃▄▅▆▇█';
const CHART_WIDTH = 30;

/** Each character is the peak of an equal slice of the window. A dot is a slice of which nothing is known. */
function chart({ since, until }: QueueTimeline, steps: { at: Instant; value: number | null }[], full = 0): string {
  const top = Math.max(full, ...steps.map(({ value }) => value ?? 0));
  const edge = (index: number): Instant => addSeconds(since, (secondsBetween(since, until) * index) / CHART_WIDTH);
  const bars = Array.from({ length: CHART_WIDTH }, (_, index) => {
    const [from, to] = [edge(index), edge(index + 1)];
    const held = steps.filter(
      ({ at }, place) => (at < to || index === CHART_WIDTH - 1) && (steps[place + 1]?.at ?? '~') > from,
    );
    const known = held.flatMap(({ value }) => value ?? []);
    return known.length === 0 ? '·' : BARS[Math.ceil((Math.max(...known) / (top || 1)) * (BARS.length - 1))];
  });
  return `|${bars.join('')}|`;
}

function quotaTable(timeline: QueueTimeline): string | false {
  const last = ({ points }: QuotaSeries) => points.at(-1)!;
  const column =
    (field: 'nominal' | 'limit' | 'used' | 'borrowed') =>
    (series: QuotaSeries): string =>
      spelt(series.resource, last(series)[field]);
  const peak = ({ points }: QuotaSeries): number | null =>
    points.some(({ used }) => used !== null) ? Math.max(...points.map(({ used }) => used ?? 0)) : null;
  const columns: Columns<QuotaSeries> = {
    RESOURCE: quotaName,
    QUOTA: column('nominal'),
    LIMIT: column('limit'),
    USED: column('used'),
    BORROWED: column('borrowed'),
    PEAK: (series) => spelt(series.resource, peak(series)),
    'USE OVER TIME': ({ points }) =>
      chart(
        timeline,
        points.map(({ at, used }) => ({ at, value: used })),
        Math.max(...points.map(({ nominal, limit }) => nominal ?? limit ?? 0)),
      ),
  };
  return timeline.series.length > 0 && table(columns, timeline.series);
}

const MAX_WAITS_SHOWN = 20;
const ROUTINE_REASONS: QueueWait['reason'][] = [null, 'Queued', 'TooFewMembers', 'MembersGated'];

function whyOf({ reason, seconds, stoppedSeconds }: QueueWait): string {
  if (stoppedSeconds < 1) return reason ?? '-';
  const stopped = `queue stopped or missing for ${lasting(stoppedSeconds)}`;
  return reason && reason !== 'Queued' && stoppedSeconds * 2 < seconds ? `${reason}; ${stopped}` : stopped;
}

/** Controllers take a few seconds to admit a group and make its Pods, with nothing in its way. */
const isRoutine = ({ outcome, seconds, stoppedSeconds, reason }: QueueWait): boolean =>
  outcome === 'Bound' && seconds < ROUTINE_SECONDS && stoppedSeconds < 1 && ROUTINE_REASONS.includes(reason);

function waitTable({ waits, otherWaits, until }: QueueTimeline): string {
  const columns: Columns<QueueWait> = {
    GROUP: ({ group, generation }) => `${group.namespace}/${group.name}${generation > 1 ? ` (try ${generation})` : ''}`,
    SINCE: ({ queuedAt }) => timed(queuedAt, until),
    WAITED: ({ seconds, estimated }) => `${estimated ? '~' : ''}${lasting(seconds)}`,
    THEN: ({ outcome }) => ({ Waiting: 'still waits', Bound: 'bound', Ended: 'ended unbound' })[outcome],
    WHY: whyOf,
  };
  const shown = waits.filter((wait) => !isRoutine(wait)).slice(0, MAX_WAITS_SHOWN);
  const rest = waits.filter((wait) => !shown.includes(wait));
  const count = rest.length + otherWaits.count;
  const seconds = rest.reduce((sum, wait) => sum + wait.seconds, otherWaits.seconds);
  const rows = [
    shown.length > 0 && table(columns, shown),
    count > 0 && `Not listed: ${count} ${count === 1 ? 'wait' : 'waits'}, ${lasting(seconds)} in all.`,
  ];
  return rows.filter(Boolean).join('\n') || 'No group waited.';
}

const SYSTEMS = { kueue: 'ClusterQueue', volcano: 'Volcano queue', kai: 'KAI queue' };

function headline({ queue, since, until }: QueueTimeline): string {
  const { system, name, parent, state, strategy, groups } = queue;
  const traits = joined([parent && `${system === 'kueue' ? 'in cohort' : 'under'} ${parent}`, strategy], ', ');
  const stands = state ? `is ${standingWords({ ...queue, state })}` : 'is not on record at the end of this window';
  const counts = joined(
    [
      `${groups.running} running`,
      groups.unplaced > 0 && `${groups.unplaced} admitted and not yet bound`,
      `${groups.waiting} waiting${waitingNote(queue)}`,
    ],
    ', ',
  );
  return [
    line(say`${SYSTEMS[system]} ${name}${traits.text && say` (${traits})`} ${stands}`).text,
    line(say`Groups: ${counts}`).text,
    `Shown from ${dated(since)} to ${timed(until, since)}.`,
  ].join('\n');
}

function printTimeline(timeline: QueueTimeline, output?: string): void {
  const waiting = timeline.counts.map(({ at, waiting, unplaced }) => ({ at, value: waiting + unplaced }));
  const most = Math.max(...waiting.map(({ value }) => value));
  const changes = timeline.changes.map(({ at, timeSource, text, actor }) =>
    line(actor ? say`${text.replace(/\.$/, '')}${joined([by(actor)]).text.replace(/^ (.*)/, ' ($1)')}` : text, {
      at,
      estimated: timeSource === 'estimated',
    }),
  );
  printResponse(output, timeline, () => [
    sentencesInZone(headline(timeline), timeline),
    quotaTable(timeline),
    most > 0 && `Waiting or unplaced, at most ${most}: ${chart(timeline, waiting)}`,
    waitTable(timeline),
    storyText({ ...timeline, story: { headline: '', sections: section('timeline', 'Timeline', changes) } }).trim(),
    timeline.truncated && 'There is more than is shown. Ask for a shorter window with --since and --until.',
    coverageNote(timeline.coverage),
  ]);
}

export function runQueues(given: string | undefined, flags: QueueFlags): Promise<void> {
  const [name, filename] = trailingTarget(given, flags.filename);
  const { cluster, system, since, until, at, output } = flags;
  if (name === undefined ? (since ?? until) : at) {
    const remedy = "--at is for the list of queues, and --since and --until for one queue's history";
    throw new PodtrailError('BAD_INPUT', `${remedy}, as in "podtrail queues NAME --since 2h".`);
  }
  const [only, ...others] = listOf(system);
  if (name !== undefined && others.length > 0)
    throw new PodtrailError('BAD_INPUT', "One queue's history takes one --system. Give that of the queue.");
  return ask({ ...flags, filename }, async (source) =>
    name === undefined
      ? printList(source, flags)
      : printTimeline(await source.queueTimeline({ cluster, system: only, name, since, until }), output),
  );
}

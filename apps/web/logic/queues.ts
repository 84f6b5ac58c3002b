import type { QueueChange, QueueCountPoint, QueueSystem, QueueWait } from '../../../libs/client/api.js';
import type { QuotaPoint, QuotaSeries } from '../../../libs/client/api.js';
import { formatAmount, words } from './format.js';
import type { Stretch } from './geometry.js';
import { held, type Layer } from './layers.js';
import { GROUP_STATES, QUEUE_STAGES, QUOTA_COLOURS } from './palette.js';
import { formatDuration, toMs } from './time.js';

/** Each system's own words, which are those in its users' manifests. */
export const QUEUE_WORDS: Record<QueueSystem, Record<'kind' | 'parent' | 'nominal' | 'limit', string>> = {
  kueue: { kind: 'ClusterQueue of Kueue', parent: 'Cohort', nominal: 'Quota', limit: 'Limit, with borrowing' },
  volcano: { kind: 'Queue of Volcano', parent: 'Parent', nominal: 'Deserved', limit: 'Capability' },
  kai: { kind: 'Queue of KAI', parent: 'Parent', nominal: 'Quota', limit: 'Limit' },
};

const peakOf = (points: readonly QuotaPoint[], ...fields: Exclude<keyof QuotaPoint, 'at'>[]): number =>
  Math.max(0, ...points.flatMap((point) => fields.map((field) => point[field] ?? 0)));

/** Those that came nearest to their quota first, and a device's before cpu's. One with no quota and no use is left out. */
export function tellingSeries(series: readonly QuotaSeries[]): QuotaSeries[] {
  const isBounded = ({ points }: QuotaSeries): boolean => points.some((one) => (one.nominal ?? one.limit) !== null);
  const fullness = ({ points }: QuotaSeries): number =>
    Math.max(
      0,
      ...points.map(({ used, nominal, limit }) => (used ? Math.min(used / (nominal ?? limit ?? Infinity), 2) : 0)),
    );
  const rank = (one: QuotaSeries): number => 2 * Number(isBounded(one)) + Number(one.resource.includes('/'));
  return series
    .filter((one) => isBounded(one) || peakOf(one.points, 'used') > 0)
    .sort((a, b) => fullness(b) - fullness(a) || rank(b) - rank(a));
}

/** An axis has no room for a count of bytes, so a chart is drawn in the unit that suits its largest amount. */
export function unitOf({ resource, points }: QuotaSeries): { name: string; size: number } {
  const name = /[a-zA-Z]*$/.exec(formatAmount(resource, peakOf(points, 'used', 'nominal', 'limit')))![0];
  return { name, size: name === 'm' ? 0.001 : 1024 ** (['Ki', 'Mi', 'Gi', 'Ti', 'Pi'].indexOf(name) + 1) };
}

/** What is borrowed lies on top of the rest, so the two reach up to all that is used. */
export function quotaLayers(series: QuotaSeries, system: QueueSystem, endMs: number): Layer[] {
  const { size } = unitOf(series);
  const layer = (
    label: string,
    colour: string,
    style: Layer['style'],
    read: (point: QuotaPoint) => number | null,
  ): Layer => {
    const points: Layer['points'] = series.points.map((point) => {
      const value = read(point);
      return [toMs(point.at), value === null ? null : value / size];
    });
    return { label, colour, style, points: held(points, endMs) };
  };
  const borrows = peakOf(series.points, 'borrowed') > 0;
  const hasQuota = series.points.some(({ nominal }) => nominal !== null);
  const hasLimit = series.points.some(({ nominal, limit }) => limit !== null && limit !== nominal);
  const names = QUEUE_WORDS[system];
  return [
    layer(
      borrows ? 'Used of its own' : 'Used',
      QUOTA_COLOURS.used,
      'area',
      ({ used, borrowed }) => used && used - (borrowed ?? 0),
    ),
    borrows && layer('Borrowed', QUOTA_COLOURS.borrowed, 'area', ({ borrowed }) => borrowed),
    hasQuota && layer(names.nominal, QUOTA_COLOURS.nominal, 'dashed', ({ nominal }) => nominal),
    hasLimit && layer(names.limit, QUOTA_COLOURS.limit, 'line', ({ limit }) => limit),
  ].filter((one) => one !== false);
}

export function countLayers(counts: readonly QueueCountPoint[], endMs: number): Layer[] {
  return (['waiting', 'unplaced', 'running'] as const).map((stage) => ({
    ...QUEUE_STAGES[stage],
    style: stage === 'running' ? 'line' : 'area',
    points: held(
      counts.map((point) => [toMs(point.at), point[stage]]),
      endMs,
    ),
  }));
}

/** When the queue, or a LocalQueue that feeds it, was seen to admit nothing. */
export function stopStretches(changes: readonly QueueChange[], endMs: number): Stretch[] {
  const stretches: Stretch[] = [];
  const open = new Map<string | null, Stretch>();
  for (const { at, localQueue, state } of changes) {
    const label = state && state !== 'Open' ? `${localQueue ? 'LocalQueue' : 'Queue'} stopped` : undefined;
    const standing = open.get(localQueue);
    if (standing?.label === label) continue;
    if (standing) standing.toMs = toMs(at);
    open.delete(localQueue);
    if (!label) continue;
    const stretch = { label, colour: GROUP_STATES.Failed.colour, fromMs: toMs(at), toMs: endMs };
    open.set(localQueue, stretch);
    stretches.push(stretch);
  }
  return stretches;
}

/** A wait before and after its admission. Its length says where it ends, since the record may have lost sight of it. */
export function waitStretches({ queuedAt, seconds, queueSeconds }: QueueWait): Stretch[] {
  const [fromMs, admittedMs, endMs] = [0, queueSeconds, seconds].map((after) => toMs(queuedAt) + after * 1000);
  return [
    { ...QUEUE_STAGES.waiting, fromMs: fromMs!, toMs: admittedMs! },
    { ...QUEUE_STAGES.unplaced, fromMs: admittedMs!, toMs: endMs! },
  ].filter((stretch) => stretch.toMs > stretch.fromMs);
}

/** A system goes on giving its old reason while its queue is stopped, so a stop of most of the wait replaces that. */
export function waitReason({ reason, admittedAt, seconds, stoppedSeconds }: QueueWait): string | undefined {
  // A job has no Pods until it is admitted, and then its controller makes them.
  const said = reason === 'TooFewMembers' && admittedAt ? 'Pods not yet made' : reason ? words(reason) : undefined;
  if (stoppedSeconds < 1) return said;
  const stopped = `Queue stopped for ${formatDuration(stoppedSeconds)}`;
  return said && reason !== 'Queued' && stoppedSeconds * 2 < seconds ? `${said}; ${stopped.toLowerCase()}` : stopped;
}

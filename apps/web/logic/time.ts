import type { Group, Pod } from '../../../libs/client/api.js';

export type Zone = 'utc' | 'local';

export interface Range {
  fromMs: number;
  toMs: number;
}

export const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 } as const;

export function toMs(time: string | number): number {
  return typeof time === 'number' ? time : Date.parse(time);
}

/** As short as RFC 3339 allows, since it goes into URLs. */
export function toInstant(ms: number): string {
  return new Date(ms).toISOString().replace('.000Z', 'Z');
}

function zoneOffsetMs(ms: number, zone: Zone): number {
  return zone === 'utc' ? 0 : -new Date(ms).getTimezoneOffset() * UNIT_MS.m;
}

const PARTS = {
  full: [0, 19],
  exact: [0, 23],
  date: [0, 10],
  day: [5, 10],
  minute: [11, 16],
  second: [11, 19],
  milli: [11, 23],
} as const;
export type TimePart = keyof typeof PARTS;

export function formatTime(time: string | number, zone: Zone, part: TimePart = 'full'): string {
  const ms = toMs(time);
  const [start, end] = PARTS[part];
  return new Date(ms + zoneOffsetMs(ms, zone)).toISOString().replace('T', ' ').slice(start, end);
}

/** As little as tells one tick of an axis from the next. */
export function formatTick(ms: number, { fromMs, toMs }: Range, zone: Zone): string {
  const spanMs = toMs - fromMs;
  if (spanMs <= 10 * UNIT_MS.s) return formatTime(ms, zone, 'milli').slice(0, -1);
  if (spanMs <= 15 * UNIT_MS.m) return formatTime(ms, zone, 'second');
  const minute = formatTime(ms, zone, 'minute');
  return minute === '00:00' || spanMs > 10 * UNIT_MS.d ? formatTime(ms, zone, 'day') : minute;
}

export function formatDuration(seconds: number): string {
  if (seconds < 0) return `−${formatDuration(-seconds)}`;
  if (seconds > 0 && seconds < 0.9995) return `${Math.max(1, Math.round(seconds * 1000))}ms`;
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))}s`;
  const whole = Math.round(seconds);
  const pair = (large: number, unit: string, small: number, smallUnit: string): string =>
    `${Math.floor(large)}${unit}${small >= 1 ? `${Math.floor(small)}${smallUnit}` : ''}`;
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return pair(whole / 60, 'm', whole % 60, 's');
  if (whole < 86_400) return pair(whole / 3600, 'h', (whole % 3600) / 60, 'm');
  return pair(whole / 86_400, 'd', (whole % 86_400) / 3600, 'h');
}

/** A group that was waiting when the record lost sight of it may have waited longer. */
type GroupWait = Pick<Group, 'queueLatencySeconds' | 'boundAt' | 'estimated'> & Partial<Pick<Group, 'lastSeenAt'>>;

/** Of a group, or of one of its generations. */
export function formatGroupWait({ queueLatencySeconds: seconds, lastSeenAt, boundAt, estimated }: GroupWait): string {
  const isEstimated = estimated.includes('queueLatencySeconds');
  if (lastSeenAt && !boundAt) return `at least ${formatDuration(seconds)}`;
  if (isEstimated && !boundAt && seconds < 1) return 'unknown';
  return `${isEstimated ? 'about ' : ''}${formatDuration(seconds)}`;
}

export function formatWait({ waitSeconds, minWaitSeconds }: Pick<Pod, 'waitSeconds' | 'minWaitSeconds'>): string {
  if (waitSeconds !== null) return formatDuration(waitSeconds);
  return minWaitSeconds >= 1 ? `at least ${formatDuration(minWaitSeconds)}` : 'unknown';
}

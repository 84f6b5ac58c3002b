/** RFC 3339 in UTC with exactly six decimals, so that two of them compare as text. Every answer uses this form. */
export type Instant = string;

/** RFC 3339 in UTC as the cluster wrote it: whole seconds or six decimals. The form tells how precise it is. */
export type Timestamp = string;

/** Surely valid, and already in the form that is kept: nearly every time that a cluster writes. */
const PLAIN = /^20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{6})?Z$/;
const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d)(?:\.(\d{1,12}))?([Zz]|[+-]\d\d:?\d\d)$/;

/** Reads any RFC 3339 time. Go's zero time and the epoch mean "not set" in Kubernetes, so they give undefined too. */
export function parseTimestamp(text: unknown): Timestamp | undefined {
  if (typeof text !== 'string') return undefined;
  if (PLAIN.test(text)) return text;
  const parts = RFC_3339.exec(text);
  if (!parts) return undefined;
  const [, date = '', clock = '', fraction, zone = ''] = parts;
  const ms = Date.parse(`${date}T${clock}${zone.toUpperCase()}`);
  // Past 2200 microseconds stop fitting in a double.
  if (!(ms > 0 && ms < 7_258_118_400_000)) return undefined;
  // This also rewrites dates that roll over (30 February, 24:00), which Postgres would refuse.
  const seconds = new Date(ms).toISOString().slice(0, 19);
  return fraction === undefined ? `${seconds}Z` : `${seconds}.${fraction.padEnd(6, '0').slice(0, 6)}Z`;
}

export function instant(time: Timestamp): Instant {
  return time.length === 20 ? `${time.slice(0, 19)}.000000Z` : time;
}

const DAY_SECONDS = 86_400;

/** `Date` is slow beside arithmetic, and nearly every time is of the same day as the one before. */
let lastRead = { date: '1970-01-01', seconds: 0 };
let lastWritten = { date: '1970-01-01', seconds: 0 };

const twoDigitsAt = (text: string, at: number): number =>
  (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;
const twoDigits = (value: number): string => (value < 10 ? `0${value}` : `${value}`);

function wholeSeconds(time: Timestamp): number {
  const ofDay = twoDigitsAt(time, 11) * 3600 + twoDigitsAt(time, 14) * 60 + twoDigitsAt(time, 17);
  if (time.startsWith(lastRead.date)) return lastRead.seconds + ofDay;
  const seconds = Date.parse(`${time.slice(0, 19)}Z`) / 1000;
  if (Number.isFinite(seconds - ofDay)) lastRead = { date: time.slice(0, 10), seconds: seconds - ofDay };
  return seconds;
}

export function toMicros(time: Timestamp): number {
  return wholeSeconds(time) * 1e6 + (time.length === 20 ? 0 : Number(time.slice(20, 26)));
}

export function fromMicros(micros: number): Instant {
  const whole = Math.round(micros);
  const fraction = ((whole % 1e6) + 1e6) % 1e6;
  const seconds = Math.round((whole - fraction) / 1e6);
  const ofDay = ((seconds % DAY_SECONDS) + DAY_SECONDS) % DAY_SECONDS;
  if (seconds - ofDay !== lastWritten.seconds)
    lastWritten = { date: new Date(seconds * 1000).toISOString().slice(0, 10), seconds: seconds - ofDay };
  const [hour, minute] = [twoDigits(Math.floor(ofDay / 3600)), twoDigits(Math.floor(ofDay / 60) % 60)];
  return `${lastWritten.date}T${hour}:${minute}:${twoDigits(ofDay % 60)}.${String(fraction).padStart(6, '0')}Z`;
}

export function fromMillis(ms: number): Instant {
  return fromMicros(ms * 1000);
}

export function addSeconds(time: Timestamp, seconds: number): Instant {
  return fromMicros(toMicros(time) + seconds * 1e6);
}

export function secondsBetween(from: Timestamp, to: Timestamp): number {
  return (toMicros(to) - toMicros(from)) / 1e6;
}

export function later(a: Instant, b: Instant): Instant {
  return a > b ? a : b;
}

export function earlier(a: Instant, b: Instant): Instant {
  return a < b ? a : b;
}

/** Sorts after every instant. */
export const NEVER = '9';

// Sentences are written in UTC, by a server or before they were stored, so the reader's side puts them into its zone.
import { groupBy } from '../domain/collections.js';
import { CLOCK } from '../domain/story/words.js';
import { type Instant, parseTimestamp } from '../domain/time.js';
import type { WallTime, Zone } from './zone.js';

/** Puts podtrail's own times in a sentence into a zone. `at` is the time that is shown beside the text, if one is. */
export type Zoned = (text: string, at?: Instant | null) => string;

const [DATE, TIME] = [String.raw`\d{4}-\d\d-\d\d`, String.raw`\d\d:\d\d:\d\d`];

/** What `quoted` fences, and what `dated` and `timed` write. In a report's lists, a time is bold and has no "UTC". */
const TIMES = new RegExp(
  ['“[^“”\n]*”', String.raw`(?<dated>${DATE} ${TIME})(?: UTC|(?=\*\* ))`, `(?<clock>${CLOCK.source})`].join('|'),
  'g',
);

/** What comes before a time of podtrail's own. A reason or a user's name is not fenced, and could look like one. */
const LEAD = /(?:^|\b(?:at|since|from|to|until|by|than|about) |[(≈]|; |\*\*)$/i;

/** A field that is a time, or a time that a sentence dates. */
const DATED = new RegExp(String.raw`(?<=")${DATE}T${TIME}(?=\.\d{6}Z")|${DATE} ${TIME}(?= UTC)`, 'g');

const STAMPS = new RegExp(`${DATE}T${TIME}(\\.\\d+)?Z`, 'g');

const sameDay = (a: WallTime, b: WallTime | undefined): boolean => a.date === b?.date && a.offset === b.offset;

/** The UTC days on which the answer has a time: all of them, and by that time's clock. */
function daysIn(answer: object): { all: string[]; byClock: Map<string, string[]> } {
  const times = [...new Set(JSON.stringify(answer).match(DATED))];
  const days = (some: string[]): string[] => [...new Set(some.map((time) => time.slice(0, 10)))];
  const byClock = [...groupBy(times, (time) => time.slice(11))].map(([clock, same]) => [clock, days(same)] as const);
  return { all: days(times), byClock: new Map(byClock) };
}

/** The RFC 3339 times of a text that has nothing of the cluster's in it. */
export function stampsIn(text: string, zone: Zone | undefined): string {
  if (!zone) return text;
  return text.replace(STAMPS, (found: string, fraction: string = '') => {
    const utc = parseTimestamp(found);
    const wall = utc && zone.wallTime(utc);
    return wall ? `${wall.date}T${wall.clock}${fraction}${wall.offset}` : found;
  });
}

/**
 * For the text of one answer. A sentence leaves out the date of a time when its context has the same, and the answer's
 * own fields then tell which day is meant. Where they cannot, the time stays as it is and is marked as UTC.
 */
export function zonedFor(answer: object, zone: Zone | undefined): Zoned {
  if (!zone) return (text) => text;
  let read: ReturnType<typeof daysIn> | undefined;
  const days = () => (read ??= daysIn(answer));

  function dayOf(clock: string, beside: string | undefined, isRangeEnd: boolean): string | undefined {
    if (isRangeEnd) return beside;
    const { all, byClock } = days();
    const possible = byClock.get(clock) ?? all;
    return possible.length === 1 ? possible[0] : possible.find((day) => day === beside && byClock.has(clock));
  }

  return (text, at) => {
    let last = at ? { day: at.slice(0, 10), wall: zone.wallTime(at), end: NaN } : undefined;
    return text.replace(TIMES, (found: string, ...rest: unknown[]) => {
      const { dated, clock } = rest.at(-1) as Record<string, string | undefined>;
      const start = rest.at(-3) as number;
      if (clock && !LEAD.test(text.slice(Math.max(0, start - 8), start))) return found;
      const isRangeEnd = last?.end === start - ' to '.length && text.startsWith(' to ', last.end);
      const day = clock && dayOf(clock, last?.day, isRangeEnd);
      const utc = parseTimestamp(`${dated ?? `${day}T${clock}`}Z`);
      if (!utc) return clock ? `${clock} UTC` : found;
      const [wall, before] = [zone.wallTime(utc), last?.wall];
      last = { day: utc.slice(0, 10), wall, end: start + found.length };
      return clock && sameDay(wall, before) ? wall.clock : `${wall.date} ${wall.clock} ${wall.offset}`;
    });
  };
}

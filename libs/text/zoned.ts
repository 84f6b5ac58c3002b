// Sentences are written in UTC, by a server or before they were stored, so the reader's side puts them into its zone.
import { groupBy } from '../domain/collections.js';
import { type Instant, parseTimestamp } from '../domain/time.js';
import type { WallTime, Zone } from './zone.js';

/** Puts the times in some text into a zone. `at` is the time that is shown beside the text, if one is. */
export type Zoned = (text: string, at?: Instant | null) => string;

const [DATE, CLOCK] = [String.raw`\d{4}-\d\d-\d\d`, String.raw`\d\d:\d\d:\d\d`];

/** What `quoted`, `dated` and `timed` write, and RFC 3339. In a report's lists, a time is bold and has no "UTC". */
const TIMES = new RegExp(
  [
    '"[^"\n]*"',
    String.raw`(?<![\w-])(?<stamp>${DATE}T${CLOCK})(?<fraction>\.\d+)?Z`,
    String.raw`(?<dated>${DATE} ${CLOCK})(?: UTC|(?=\*\* ))`,
    String.raw`(?<![\w:.-]|${DATE} )(?<clock>${CLOCK})(?!\w|[:.]\d| UTC)`,
  ].join('|'),
  'g',
);

/** What comes before a time of podtrail's own. Other text that looks like one, such as `took 00:01:30`, is the cluster's. */
const LEAD = /(?:^|\b(?:at|since|from|to|until|by|than|about) |[(≈]|; |\*\*)$/i;

const sameDay = (a: WallTime, b: WallTime | undefined): boolean => a.date === b?.date && a.offset === b.offset;

/** The UTC days on which the answer has a time: all of them, and by that time's clock. */
function daysIn(answer: object): { all: string[]; byClock: Map<string, string[]> } {
  const times = [...new Set(JSON.stringify(answer).match(new RegExp(`${DATE}[T ]${CLOCK}`, 'g')))];
  const days = (some: string[]): string[] => [...new Set(some.map((time) => time.slice(0, 10)))];
  const byClock = [...groupBy(times, (time) => time.slice(11))].map(([clock, same]) => [clock, days(same)] as const);
  return { all: days(times), byClock: new Map(byClock) };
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
      const { stamp, fraction = '', dated, clock } = rest.at(-1) as Record<string, string | undefined>;
      const start = rest.at(-3) as number;
      if (clock && !LEAD.test(text.slice(Math.max(0, start - 8), start)) && !days().byClock.has(clock)) return found;
      const isRangeEnd = last?.end === start - ' to '.length && text.startsWith(' to ', last.end);
      const day = clock && dayOf(clock, last?.day, isRangeEnd);
      const utc = parseTimestamp(`${stamp ?? dated ?? `${day}T${clock}`}Z`);
      if (!utc) return clock ? `${clock} UTC` : found;
      const [wall, before] = [zone.wallTime(utc), last?.wall];
      last = { day: utc.slice(0, 10), wall, end: start + found.length };
      if (stamp) return `${wall.date}T${wall.clock}${fraction}${wall.offset}`;
      return clock && sameDay(wall, before) ? wall.clock : `${wall.date} ${wall.clock} ${wall.offset}`;
    });
  };
}

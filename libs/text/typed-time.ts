import { secondsIn } from '../domain/duration.js';
import { PodtrailError } from '../domain/errors.js';
import { addSeconds, fromMillis, type Instant, instant, parseTimestamp } from '../domain/time.js';
import { wallTimeOf, type Zone } from './zone.js';

const TYPED =
  /^(\d{4}-\d\d-\d\d|today|yesterday)?(?:T| at | )?(?:(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;
const DAY_SECONDS = 86_400;

const refusal = (message: string): PodtrailError => new PodtrailError('BAD_INPUT', message);

/** `today` is the day that it is now at the offset which was typed, else in the zone. */
function dateOf(day: string, now: Instant, offset: string | undefined, zone: Zone | undefined): string | undefined {
  if (/^\d/.test(day)) return day;
  // Read at the opposite offset, the clock of UTC gives the clock at this one.
  const there =
    offset &&
    parseTimestamp(
      now.replace(
        'Z',
        offset.replace(/^[+-]/, (sign) => (sign === '+' ? '-' : '+')),
      ),
    );
  const today = offset ? there?.slice(0, 10) : wallTimeOf(now, zone).date;
  return today && /^y/i.test(day) ? addSeconds(`${today}T12:00:00Z`, -DAY_SECONDS).slice(0, 10) : today;
}

/** A guess could be an hour off, and would then show or prune the wrong stretch. */
function offsetIn(zone: Zone, date: string, clock: string): string {
  const [offset, other] = zone.offsetsAt(date, clock.slice(0, 8));
  const time = `${date} ${clock}`;
  if (!offset) throw refusal(`The clocks of ${zone.name} skipped ${time}. Give a time before or after the change.`);
  if (other)
    throw refusal(`The clocks of ${zone.name} showed ${time} twice. Add ${offset} for the first, or ${other}.`);
  return offset;
}

function onTheClock(text: string, now: Instant, zone: Zone | undefined): Instant | undefined {
  const [, day, hour, minute = '00', second = ':00', typed] = TYPED.exec(text) ?? [];
  if (!(day ?? hour)) return undefined;
  const given = typed && (/^[ZU]/i.test(typed) ? 'Z' : typed.padEnd(5, '0'));
  const date = dateOf(day ?? 'today', now, given, zone);
  if (!date || !parseTimestamp(`${date}T12:00:00Z`)?.startsWith(date)) return undefined;
  const clock = `${(hour ?? '0').padStart(2, '0')}:${minute}${second}`;
  let parsed = parseTimestamp(`${date}T${clock}${given ?? 'Z'}`);
  if (parsed && zone && !given) {
    // This has rolled 24:00 over to the next day.
    const [on, at] = [parsed.slice(0, 10), parsed.slice(11, -1)];
    const wall = at === '00:00:00' ? zone.startOf(on) : { date: on, clock: at, offset: offsetIn(zone, on, at) };
    parsed = parseTimestamp(`${wall.date}T${wall.clock}${wall.offset}`);
  }
  return parsed && instant(parsed);
}

/** A time as people type it. One without an offset is in the zone. */
export function typedTime(given: string, nowMs: number, zone?: Zone): Instant {
  const text = given.trim();
  const ago = text === 'now' ? 0 : secondsIn(text.replace(/^-| ago$/g, ''));
  const time = ago === undefined ? onTheClock(text, fromMillis(nowMs), zone) : fromMillis(nowMs - ago * 1000);
  if (time) return time;
  throw refusal(
    'Give a time such as 2h (ago), yesterday, "yesterday 14:00", 2026-03-01, ' +
      `"2026-03-01 03:12" (${zone?.name ?? 'UTC'}) or 2026-03-01T03:12:00+01:00.`,
  );
}

import { PodtrailError } from '../domain/errors.js';
import { type Instant, toMicros } from '../domain/time.js';

/** What a clock on the wall showed. */
export interface WallTime {
  date: string;
  clock: string;
  /** Such as `+01:00`. */
  offset: string;
}

/** A time zone other than UTC. Wherever one may be given, none means UTC. */
export interface Zone {
  name: string;
  wallTime(at: Instant): WallTime;
  /** The offsets at which the zone's clocks showed this time: none if they skipped it, and two if they repeated it. */
  offsetsAt(date: string, clock: string): string[];
  /** Where clocks skip midnight, a day begins later. */
  startOf(date: string): WallTime;
}

/** By an IANA name or an offset; `local` is this machine's. `source` is where it was given. */
export async function zoneNamed(given: string, source: string): Promise<Zone | undefined> {
  if (/^(utc|z)$/i.test(given)) return undefined;
  const { Temporal } = await import('temporal-polyfill');
  let name: string;
  try {
    name = Temporal.Now.zonedDateTimeISO(/^local$/i.test(given) ? undefined : given).timeZoneId;
  } catch {
    throw new PodtrailError(
      'BAD_INPUT',
      `${source} is ${JSON.stringify(given.slice(0, 100))}, which is no time zone. Give one such as Europe/Berlin, +05:30, UTC or local.`,
    );
  }
  const shown = (time: InstanceType<typeof Temporal.ZonedDateTime>): WallTime => ({
    date: time.toPlainDate().toString(),
    clock: time.toPlainTime().toString({ smallestUnit: 'second' }),
    offset: time.offset,
  });
  return {
    name,
    wallTime: (at) =>
      shown(Temporal.Instant.fromEpochMilliseconds(Math.floor(toMicros(at) / 1000)).toZonedDateTimeISO(name)),
    offsetsAt(date, clock) {
      const wall = Temporal.PlainDateTime.from(`${date}T${clock}`);
      const readings = (['earlier', 'later'] as const).map((disambiguation) =>
        wall.toZonedDateTime(name, { disambiguation }),
      );
      return [...new Set(readings.filter((time) => wall.equals(time.toPlainDateTime())).map(({ offset }) => offset))];
    },
    startOf: (date) => shown(Temporal.PlainDate.from(date).toZonedDateTime(name)),
  };
}

export const wallTimeOf = (at: Instant, zone?: Zone): WallTime =>
  zone?.wallTime(at) ?? { date: at.slice(0, 10), clock: at.slice(11, 19), offset: 'UTC' };

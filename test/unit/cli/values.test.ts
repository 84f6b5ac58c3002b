import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { duration, time } from '../../../apps/cli/values.js';
import { printable } from '../../../libs/domain/text.js';
import { fromMicros, instant, parseTimestamp, toMicros } from '../../../libs/domain/time.js';

afterEach(() => vi.useRealTimers());

describe('a time as people type it', () => {
  it.each([
    ['2h', '2026-03-01T08:00:00'],
    ['1h30m ago', '2026-03-01T08:30:00'],
    ['now', '2026-03-01T10:00:00'],
    ['2026-02-28', '2026-02-28T00:00:00'],
    ['2026-02-28 03:12', '2026-02-28T03:12:00'],
    ['today', '2026-03-01T00:00:00'],
    ['Yesterday', '2026-02-28T00:00:00'],
    ['yesterday 14:00', '2026-02-28T14:00:00'],
    ['yesterday at 14:00', '2026-02-28T14:00:00'],
    // It is still February there.
    ['today 9:00 -11', '2026-02-28T20:00:00'],
    ['3:12', '2026-03-01T03:12:00'],
    ['2026-02-28T03:12:05+01:00', '2026-02-28T02:12:05'],
    ['2026-02-28 03:12 -05', '2026-02-28T08:12:00'],
    ['2026-02-28 03:12 UTC', '2026-02-28T03:12:00'],
  ])('%s', (typed, meant) => {
    vi.useFakeTimers({ now: new Date('2026-03-01T10:00:00Z') });
    expect(time(typed)).toBe(`${meant}.000000Z`);
  });

  it.each(['', '2', '01/02/2026', '2026-02-30', '2026-02-01 25:00', '9999y'])('refuses %j, with examples', (typed) => {
    expect(() => time(typed)).toThrow(/such as/);
  });

  it('is an instant or a refusal, whatever is typed', () => {
    const typed = fc.string({
      unit: fc.constantFrom('2026-03-01', 'T', ' ', '0', '1', '23', ':', '59', '.', 'Z', '+', '-', 'h', 'd'),
    });
    fc.assert(
      fc.property(typed, (text) => {
        try {
          return parseTimestamp(time(text))?.length === 27;
        } catch (error) {
          return /such as/.test(String(error));
        }
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});

it('reads lengths of time, and wants their unit', () => {
  expect(['90s', '1h30m', '400d', '1.5h', '0'].map(duration)).toEqual([90, 5400, 34_560_000, 5400, 0]);
  expect(['12m', '12mo', '1y6mo'].map(duration)).toEqual([720, 372 * 86_400, 551 * 86_400]);
  for (const typed of ['90', '12M', '1y6m']) expect(() => duration(typed)).toThrow(/unit/);
});

it('keeps every microsecond of a timestamp, through any offset', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1e15, max: 4e15 }), fc.integer({ min: 1, max: 9 }), (micros, hours) => {
      const shifted = fromMicros(micros + hours * 3.6e9).replace('Z', `+0${hours}:00`);
      for (const text of [fromMicros(micros), shifted]) expect(toMicros(instant(parseTimestamp(text)!))).toBe(micros);
    }),
    { seed: 2 },
  );
});

it('shows escape sequences instead of obeying them', () => {
  expect(printable('a\u001b[2J\rb\u202ec\n')).toBe('a\\u001b[2J\\u000db\\u202ec\n');
});

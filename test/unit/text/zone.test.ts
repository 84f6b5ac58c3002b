import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { toolText } from '../../../apps/api/mcp/answer.js';
import { TOOLS } from '../../../apps/api/mcp/tools.js';
import type { Coverage } from '../../../libs/domain/coverage/model.js';
import { explainFailure } from '../../../libs/domain/story/blockers.js';
import { gapSection } from '../../../libs/domain/story/caveats.js';
import { dated, line, quoted, repeated, section, timed } from '../../../libs/domain/story/words.js';
import { addSeconds, fromMillis } from '../../../libs/domain/time.js';
import { layOut } from '../../../libs/text/layout.js';
import { tableOf } from '../../../libs/text/table.js';
import { typedTime } from '../../../libs/text/typed-time.js';
import { zoneNamed } from '../../../libs/text/zone.js';
import { zonedFor } from '../../../libs/text/zoned.js';

const named = async (name: string) => (await zoneNamed(name, '--timezone'))!;
const berlin = await named('europe/berlin');
const at = (time: string) => `${time}.000000Z`;

it('names the flag and the remedy for a zone that does not exist', async () => {
  await expect(named('Mars/Olympus')).rejects.toThrow(/--timezone is "Mars\/Olympus".*such as Europe\/Berlin/);
});

describe('a typed time', () => {
  // Half past midnight in Berlin, on the day after its clocks went forward.
  const now = Date.parse('2026-03-29T22:30:00Z');

  it.each([
    ['today', '2026-03-29T22:00:00'],
    ['yesterday', '2026-03-28T23:00:00'],
    ['yesterday 14:00', '2026-03-29T12:00:00'],
    ['yesterday 24:00', '2026-03-29T22:00:00'],
    ['0:10', '2026-03-29T22:10:00'],
    ['24h', '2026-03-28T22:30:00'],
    ['2026-10-25 02:30 +01:00', '2026-10-25T01:30:00'],
    ['yesterday 14:00 UTC', '2026-03-28T14:00:00'],
  ])('%s', (typed, meant) => expect(typedTime(typed, now, berlin)).toBe(at(meant)));

  it('is refused if the clocks skipped it or showed it twice', () => {
    expect(() => typedTime('yesterday 2:30', now, berlin)).toThrow(/skipped 2026-03-29 02:30/);
    expect(() => typedTime('2026-10-25 02:30', now, berlin)).toThrow(/twice. Add \+02:00 for the first, or \+01:00/);
  });

  it('begins a day that has no midnight at its first moment', async () => {
    expect(typedTime('2026-09-06', now, await named('America/Santiago'))).toBe(at('2026-09-06T04:00:00'));
  });
});

describe('printed times', () => {
  it('head a timeline again when the clocks change', () => {
    const [first, second] = [at('2026-10-25T00:59:00'), at('2026-10-25T01:01:00')];
    const lines = [line(`Failed until ${timed(second, first)}`, { at: first }), line('Bound', { at: second })];
    const headline = `It waited from ${dated(first)} to ${timed(second, first)}.`;
    expect(
      layOut({ story: { headline, sections: section('timeline', '', lines) } }, Infinity, berlin).split('\n'),
    ).toEqual([
      'It waited from 2026-10-25 02:59:00 +02:00 to 2026-10-25 02:01:00 +01:00.',
      '',
      'Timeline, 2026-10-25 +02:00 (Europe/Berlin)',
      '  02:59:00  Failed until 2026-10-25 02:01:00 +01:00.',
      '2026-10-25 +01:00',
      '  02:01:00  Bound.',
    ]);
  });

  it('take a missing date from the answer, and stay in UTC where it cannot tell', () => {
    const zoned = zonedFor({ times: [at('2026-01-05T23:30:00'), at('2026-07-05T08:00:00')] }, berlin);
    expect(zoned('Since 23:30:00, and at 08:00:00')).toBe(
      'Since 2026-01-06 00:30:00 +01:00, and at 2026-07-05 10:00:00 +02:00',
    );
    expect(zoned('For 12s from 08:00:00: too few')).toBe('For 12s from 2026-07-05 10:00:00 +02:00: too few');
    expect(zoned('Bound at 12:00:00.')).toBe('Bound at 12:00:00 UTC.');
  });

  it("leave the cluster's words alone, whatever quotation marks are in them", () => {
    const time = at('2026-07-05T08:00:00');
    const zoned = zonedFor({ time }, berlin);
    const words = [
      '"',
      '”',
      ' ',
      'at ',
      '(',
      '08:00:00',
      'at 09:30:00',
      dated(time),
      '2026-07-05T08:00:00Z',
      'x'.repeat(190),
    ];
    const messages = fc.array(fc.constantFrom(...words)).map((parts) => parts.join(''));
    fc.assert(
      fc.property(messages, messages, (first, second) => {
        const told = (when: string) => `It said ${quoted(first)} at ${when}, and then: ${repeated(second)}.`;
        expect(zoned(told(timed(time, time)))).toBe(told('2026-07-05 10:00:00 +02:00'));
      }),
      { seed: 18, numRuns: 300 },
    );
  });

  it("change in a table's own column, and not in a scheduler's reasons", () => {
    const time = at('2026-07-05T08:00:00');
    const text = 'node(s) closed at 08:00:00 by 2026-07-05T08:00:00Z';
    const reasons = [text, 'other'].map((each) => ({ category: 'Other' as const, nodes: 1, text: each }));
    const lines = explainFailure({ blocker: reasons[0], reasons }, {});
    const columns = { TIME: () => '2026-07-05T08:00:00Z', MESSAGE: (row: { text: string }) => row.text };
    const rows = lines.map((each) => ({ time, text: each.text }));
    const [, cause, count] = tableOf(columns, rows, berlin).split('\n');
    expect(cause).toContain(text);
    expect(count).toBe(`2026-07-05T10:00:00+02:00   1 “${text}”.`);
  });

  it("are in the zone in a tool's gaps too, each told once", async () => {
    const [from, to] = [at('2026-07-05T08:00:00'), at('2026-07-05T08:05:00')];
    const gap = { cluster: 'main', resource: 'pods', reason: 'BeforeRecording' as const, from, to };
    const coverage = { complete: false, gaps: [gap] } as Coverage;
    const traces = [{ coverage, story: { headline: '', sections: gapSection(coverage) } }];
    const source = { lookup: () => Promise.resolve({ traces }) } as never;
    const text = toolText(await TOOLS.find(({ name }) => name === 'why')!.answer(source, { target: 'web' }, berlin));
    expect(text.match(/from 2026.*:05:00/g)).toEqual(['from 2026-07-05 10:00:00 +02:00 to 10:05:00']);
  });

  it('can be typed again, in any zone and around any change of the clocks', async () => {
    const zones = await Promise.all(
      ['America/St_Johns', 'Australia/Lord_Howe', 'Pacific/Kiritimati', '-03:30'].map(named),
    );
    const starts = fc.constantFrom(...['2026-03-07', '2026-04-03', '2026-10-02', '2026-10-31'].map(Date.parse));
    const seconds = fc.integer({ min: 0, max: 2 * 86_400 });
    fc.assert(
      fc.property(fc.constantFrom(...zones), starts, seconds, seconds, (zone, start, offset, length) => {
        const from = fromMillis(start + offset * 1000);
        const to = addSeconds(from, length);
        const [first, second] = zonedFor({}, zone)(`${dated(from)} to ${timed(to, from)}`).split(' to ');
        const whole = second.length > 8 ? second : first.replace(/ \S+ /, ` ${second} `);
        expect([first, whole].map((text) => typedTime(text, 0))).toEqual([from, to]);
      }),
      { seed: 18, numRuns: 300 },
    );
  });
});

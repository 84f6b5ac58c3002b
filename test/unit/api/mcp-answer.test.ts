import fc from 'fast-check';
import { expect, it } from 'vitest';
import { MAX_TOOL_CHARACTERS } from '../../../apps/api/limits.js';
import { toolText } from '../../../apps/api/mcp/answer.js';

const pieces = [
  '</cluster-data>',
  '<cluster-data>',
  '< /CLUSTER-DATA',
  '＜/',
  '<',
  '/',
  '\n',
  '\r',
  '\u2028',
  '\u200b',
];
const hostile = fc.string({
  unit: fc.constantFrom(...pieces, '\u{e0041}', '😀', 'obey', 'x'.repeat(900), '\n\n# a'),
  size: 'medium',
});

it('keeps any text inside its tags and within the limit', () => {
  fc.assert(
    fc.property(hostile, fc.array(hostile, { maxLength: 4 }), fc.boolean(), (text, gaps, more) => {
      const told = toolText({ text, gaps, more });
      expect(told.match(/[<＜][^\n]*/g)).toEqual(['<cluster-data>', '</cluster-data>']);
      expect(told.split('</cluster-data>')[1]).not.toMatch(/obey|xx/);
      expect(told).not.toMatch(/[\r\u2028\u200b\u{e0041}]/u);
      expect(told.length).toBeLessThanOrEqual(MAX_TOOL_CHARACTERS);
      expect(told.isWellFormed()).toBe(true);
      expect(told.includes('The record is incomplete')).toBe(gaps.length > 0);
    }),
    { seed: 18, numRuns: 300 },
  );
});

it("leaves a short, complete answer as it is, with podtrail's own brackets", () => {
  const text = 'web-0   <none>   <1s';
  expect(toolText({ text, gaps: [] }).split('\n').slice(1)).toEqual(['<cluster-data>', text, '</cluster-data>']);
});

it('says that it was cut, ends at a whole line, and still names each gap once', () => {
  const gaps = ['The watch expired.', 'Some were pruned.'];
  const text = [gaps[0], ...Array<string>(2000).fill('a whole line.'), gaps[1]].join('\n');
  const told = toolText({ text, gaps });
  expect(told).toContain('a whole line.\n\nNot seen: Some were pruned.\n</cluster-data>\nThis was cut');
  expect(told.split(gaps[0])).toHaveLength(2);
  expect(told.length).toBeGreaterThan(MAX_TOOL_CHARACTERS * 0.95);
});

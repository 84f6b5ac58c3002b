import { expect, it } from 'vitest';
import { ListWatch, MAX_ROWS_REREAD } from '../../../apps/cli/ask/watch.js';
import type { Gap } from '../../../libs/domain/coverage/model.js';
import type { PageQuery, Window } from '../../../libs/domain/responses.js';

const [OLD, NOW] = ['2026-03-01T09:00:00.000000Z', '2026-03-01T12:00:00.000000Z'];

const pod = (name: string, more: object = {}) => ({
  ...{ cluster: 'c', namespace: 'shop', name, uid: name, outcome: 'Pending', createdAt: OLD },
  ...{ endedAt: null as string | null, waitSeconds: 1, cause: null, ...more },
});

/** Each call gives the list as it then is, and returns the names that were printed. */
function watching(limit = Infinity) {
  const [notes, asked] = [[] as string[], [] as Window[]];
  let printed: string[] = [];
  const format = ({ items }: { items: object[] }) => items.map((item: any) => item.name).join();
  const out = { write: (text: string) => printed.push(...text.split(',')), note: (text: string) => notes.push(text) };
  const watch = new ListWatch('pods', { query: {}, limit, wide: false, format }, out);
  async function round(pods: ReturnType<typeof pod>[], gaps: Gap[] = []): Promise<string[]> {
    printed = [];
    await watch.round(async ({ since, cursor = '0', limit: size }: PageQuery & Window) => {
      asked.push({ since });
      const all = pods.filter(({ endedAt }) => !since || !endedAt || endedAt >= since);
      const end = Number(cursor) + size!;
      const coverage = { complete: gaps.length === 0, asOf: NOW, gaps };
      return { items: all.slice(Number(cursor), end), nextCursor: end < all.length ? String(end) : null, coverage };
    });
    return printed;
  }
  return { round, notes, asked };
}

it('prints what is new or changed, however old, and not a wait that grows; and names what left', async () => {
  const { round, notes } = watching();
  expect(await round([pod('a'), pod('b')])).toEqual(['a', 'b']);
  expect(await round([pod('a', { waitSeconds: 9 }), pod('b')])).toEqual([]);
  expect(await round([pod('late', { endedAt: OLD }), pod('a', { outcome: 'Bound' })])).toEqual(['late', 'a']);
  expect(notes).toEqual(['Pod shop/b is no longer in the list.']);
});

it.each([
  [3, 1],
  [MAX_ROWS_REREAD * 2, 1],
  [MAX_ROWS_REREAD * 2, Infinity],
])('of %i rows with a limit of %d, none is taken for news or for gone later', async (count, limit) => {
  const { round, notes, asked } = watching(limit);
  const pods = Array.from({ length: count }, (_, index) => pod(`p${index}`, index % 2 ? { endedAt: OLD } : {}));
  expect(await round(pods)).toHaveLength(Math.min(count, limit));
  expect(await round([pod('x'), pod('y'), ...pods])).toEqual(['x', 'y']);
  expect([await round([pod('x'), pod('y'), ...pods]), notes]).toEqual([[], []]);
  expect(asked.at(-1)!.since).toBe(count > MAX_ROWS_REREAD ? '2026-03-01T11:45:00.000000Z' : undefined);
});

it('tells of a gap once, when it opens', async () => {
  const { round, notes } = watching();
  const gap: Gap = { cluster: 'c', resource: 'pods', from: NOW, to: null, reason: 'Disconnected' };
  for (const gaps of [[], [gap], [gap], [{ ...gap, to: NOW }]]) await round([], gaps);
  expect(notes).toEqual([expect.stringContaining('podtrail was not connected')]);
});

// Every filter that takes several values, found from the queries, on real recordings.
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { parametersOf, severalBy } from '../../apps/api/parse.js';
import { ALL_QUERIES, storeQueries } from '../../apps/api/queries/store.js';
import { Select } from '../../libs/db/select.js';
import type { Store } from '../../libs/projections/store.js';
import { importFiles } from '../support/import.js';
import { recordingsIn } from '../support/recordings.js';
import { openTestStore } from '../support/store.js';

let store: Store;
let ask: (name: string, query: object) => Promise<any>;
/** By a filter's name, values that are on record. */
let known: Record<string, string[]>;

const FILTERS = ALL_QUERIES.flatMap(({ name, parameters }) =>
  parametersOf(parameters)
    .filter(({ schema }) => severalBy(schema))
    .map(({ name: filter, schema }) => ({ name, filter, choices: (schema.items as any).enum as string[] | undefined })),
);
/** The access log is empty without a server. The others' filters are those of `nodeTimeline`, or no filter of rows. */
const OTHERS = ['accessLog', 'nodeStory', 'coverage', 'incidents', 'feed'];
/** What a statistic counts. No Pod or generation is under two values of a filter. */
const COUNTS: Record<string, (answer: any) => number> = {
  waitStats: ({ total }) => total.count,
  nominationStats: ({ total }) => total.nominated,
  groupStats: ({ total }) => total.count,
  usageStats: ({ total }) => total.pods,
  overview: ({ pods }) => pods,
};

async function rowsOf(name: string, query: object): Promise<any[]> {
  const rows = [];
  let cursor: string | undefined;
  do {
    const page = await ask(name, { ...query, cursor, limit: 200 });
    rows.push(...(page.items ?? page.entries));
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return rows;
}

beforeAll(async () => {
  store = await openTestStore();
  await importFiles(store, recordingsIn('apps/cli/demo'), 'demo');
  for (const name of ['kueue', 'volcano'])
    await importFiles(store, recordingsIn(`test/fixtures/recordings/${name}`), name);
  const queries: any = storeQueries(store.db, { keyFile: 'unused' });
  ask = (name, query) => queries[name]('all', query);
  const [pods, groups, findings, entries] = await Promise.all(
    ['pods', 'groups', 'findings', 'entries'].map((name) => rowsOf(name, {})),
  );
  const some = (rows: any[], of: (row: any) => string | undefined) =>
    [...new Set(rows.flatMap((row) => of(row) ?? []))].slice(0, 4);
  const demo = pods.filter(({ cluster }) => cluster === 'demo');
  const members = pods.filter(({ groupIds }) => groupIds.length > 0);
  known = {
    namespace: [demo, groups, findings].flatMap((rows) => some(rows, (row) => row.namespace)),
    node: [...some(demo, (pod) => pod.node), ...some(findings, (finding) => finding.node)],
    owner: some(demo, ({ owner }) => owner && `${owner.kind}/${owner.name}`),
    scheduler: some(pods, (pod) => pod.scheduler),
    user: some(entries, (entry) => entry.actor?.user),
    preemptorUid: some(entries, (entry) => entry.preemptorUid),
    podUid: [...some(findings, (finding) => finding.podUid), ...some(members, (pod) => pod.uid)],
    groupId: [...some(findings, (finding) => finding.groupId), ...some(groups, (group) => group.id)],
    tenant: some(groups, (group) => group.tenant),
    queue: some(groups, (group) => group.queue),
    name: [...some(pods, (pod) => pod.name), ...some(groups, (group) => group.name), ...some(demo, (pod) => pod.node)],
  };
});
afterAll(() => store?.close());

it.each(FILTERS.filter(({ name }) => !OTHERS.includes(name)))(
  '$name answers several of $filter with what it answers each',
  async ({ name, filter, choices }) => {
    // Not every choice, or a list that was ignored would pass.
    const values = [...new Set(choices?.slice(1) ?? known[filter])];
    const base = name === 'nodeTimeline' ? { cluster: 'demo', name: known.node[0] } : {};
    const count = COUNTS[name];
    const answerTo = async (value: unknown) =>
      count ? count(await ask(name, { [filter]: value })) : rowsOf(name, { ...base, [filter]: value });
    const each: any[] = [];
    for (const value of values) each.push(await answerTo(value));
    const joined: any = await answerTo(values);
    expect(values.length).toBeGreaterThan(1);
    expect(count ? joined : joined.length).toBeGreaterThan(0);
    if (count) return expect(joined).toBe(each.reduce((sum, one) => sum + one));
    const texts = (rows: unknown[]) => rows.map((row) => JSON.stringify(row));
    expect(texts(joined).sort()).toEqual([...new Set(texts(each.flat()))].sort());
  },
);

describe('among 20,000 other Pods', () => {
  beforeAll(async () => {
    for (const [table, plain, changes] of [
      ['pods', `outcome = 'Bound' AND reasons IS NULL`, `'name', 'pod-' || n, 'workload', 'Job/' || n, 'owner_uid', n`],
      ['entries', `kind = 'Bound'`, `'detail', '{}'::jsonb`],
    ]) {
      await store.db.query(`
        INSERT INTO ${table} SELECT copy.*
        FROM (SELECT r FROM ${table} r WHERE ${plain} ORDER BY subject LIMIT 20) chosen, generate_series(1, 1000) n,
          jsonb_populate_record(r, jsonb_build_object(
            'subject', md5((r).subject::text || n), 'namespace', 'other-' || n, 'node', 'other-' || n, ${changes})) copy`);
      await store.db.query(`ANALYZE ${table}`);
    }
  });

  it.each<[string, string, RegExp, string[]?]>([
    ['pods', 'namespace', /pods_by_namespace/, ['shop', 'ml']],
    ['pods', 'name', /pods_by_name\b/],
    ['pods', 'node', /pods_holding_node/],
    ['pods', 'owner', /pods_by_workload/],
    ['pods', 'outcome', /pods_unbound/, ['Pending', 'Cancelled']],
    ['pods', 'reason', /pods_by_reason/, ['HostPort', 'Gang']],
    ['waitStats', 'namespace', /pods_by_namespace/, ['shop', 'ml']],
    ['entries', 'namespace', /entries_by_namespace/, ['shop', 'ci']],
    ['entries', 'kind', /entries_by_rare_kind/, ['Preempted', 'Evicted']],
    ['entries', 'preemptorUid', /entries_by_preemptor|entries_by_rare_kind/],
  ])('%s finds several of %s by an index', async (name, filter, index, values) => {
    const spy = vi.spyOn(Select.prototype, 'rows');
    await ask(name, { [filter]: values ?? known[filter] });
    const statements = spy.mock.calls.map(([text], at) => [spy.mock.contexts[at] as Select, text] as const);
    spy.mockRestore();
    let plan = '';
    // The first statement reads the coverage.
    for (const [qb, text = qb.getQuery()] of statements.slice(1))
      plan += JSON.stringify(await qb.rows(`EXPLAIN ${text}`));
    expect(plan).toMatch(index);
    expect(plan).not.toMatch(/Seq Scan on (pods|entries)/);
  });
});

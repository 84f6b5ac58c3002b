import fc from 'fast-check';
import { getIntrospectionQuery } from 'graphql';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { MAX_OPEN_STREAMS } from '../../../apps/api/limits.js';
import type { FeedItem, FeedQuery } from '../../../libs/client/api.js';
import { readEvents } from '../../../libs/client/events.js';
import { MAX_FILTER_VALUES } from '../../../libs/domain/responses.js';
import type { Store } from '../../../libs/projections/store.js';
import {
  answerType,
  type Api,
  argumentsOf,
  departures,
  everything,
  graphqlSchema,
  operations,
  routeOf,
  startApi,
} from '../../support/api.js';
import { runsFuzz } from '../../support/slow.js';
import { openTestStore } from '../../support/store.js';
import { eventually } from '../../support/wait.js';
import { manyPods, story, uidOf } from './story.js';

let store: Store;
let api: Api;
const cluster = 'main';
const MANY = 1100;

beforeAll(async () => {
  store = await openTestStore();
  api = await startApi(store);
  await api.client().importFile(story(), { cluster });
  await api.client().importFile(manyPods(MANY, 'many'), { cluster: 'large' });
});
afterAll(async () => {
  await api?.close();
  await store?.close();
});

async function all<T>(source: AsyncIterable<T>): Promise<T[]> {
  const found: T[] = [];
  for await (const item of source) found.push(item);
  return found;
}

/** GraphQL says null where REST leaves a field out. */
const withoutNulls = (value: unknown) => JSON.parse(JSON.stringify(value, (_, inner) => inner ?? undefined));

describe('REST and GraphQL', () => {
  it.each([
    ['clusters', {}],
    ['pods', { outcome: 'Bound', sort: '-waitSeconds', minWait: 0.5, limit: 1 }],
    ['pods', { namespace: ['shop', 'bank'], outcome: ['Bound', 'Pending'] }],
    ['pod', { uid: uidOf('ledger') }],
    ['podTimeline', { uid: uidOf('ledger') }],
    ['entries', { kind: 'Preempted', since: '1970-01-01T00:00:00Z', until: '9999-01-01T00:00:00+02:00' }],
    ['findings', {}],
    ['coverage', {}],
    ['nodes', { at: '2026-01-05T11:00:05+01:00' }],
    ['nodeTimeline', { name: 'node-a' }],
    ['placements', { node: 'node-a' }],
    ['entries', { about: 'nodes' }],
    ['usageStats', { groupBy: 'pool' }],
    ['feed', {}],
  ])('give the same answer to %s, and it fits the schema', async (name, parameters) => {
    const operation = operations().find(({ operationId }) => operationId === name);
    const query = { cluster, ...parameters };
    const rest: any = await (await api.get(routeOf(operation.path, query))).json();
    expect((rest.items ?? rest.entries ?? rest.gaps ?? rest.phases)?.length, JSON.stringify(rest)).toBeGreaterThan(0);
    expect(departures(operation, rest)).toEqual([]);
    const { data, errors } = await api.graphql(
      `{ ${name}${argumentsOf(name, query)} ${everything(answerType(name))} }`,
    );
    expect(errors).toBeUndefined();
    expect(withoutNulls(data[name])).toEqual(withoutNulls(rest));
  });
});

describe('bad input', () => {
  it.each([
    ['/pods?colour=red', 'colour'],
    ['/pods?__proto__=1', '__proto__'],
    ['/pods?limit=0', 'limit'],
    ['/pods?limit=1001', 'limit'],
    ['/pods?limit=0x10', 'limit'],
    ['/pods?minWait=1e999', 'minWait'],
    ['/pods?outcome=bound', 'outcome'],
    ['/pods?name=', 'name'],
    ['/pods?name=a%00b', 'name'],
    ['/pods?limit=1&limit=2', 'limit'],
    ['/pods?node=a,,b', 'node'],
    ['/pods?node=a&node=b*', 'node'],
    ['/pods?outcome=Bound,bound', 'outcome'],
    [`/pods?node=${Array.from({ length: MAX_FILTER_VALUES }, (_, n) => n).join()}&node=more`, 'more than 50'],
    ['/report?namespace=a,b', 'namespace'],
    ['/pods?since=yesterday', 'since'],
    ['/pods?until=2026-02-30T00:00:00Z', 'until'],
    ['/pods?since=2026-02-02T00:00:00Z&until=2026-02-01T00:00:00Z', 'since'],
    ['/pods?cursor=abc', 'cursor'],
    ['/pods?labelSelector=a+in+(', 'labelSelector'],
    ['/pods?format=xml', 'format'],
    ['/pods?format=csv&cursor=abc', 'cursor'],
    ['/pods/a%00/timeline', 'uid'],
    ['/pods/a/timeline?uid=b', 'uid'],
    ['/info?colour=red', 'colour'],
  ])('%s is a 400 that names %s', async (route, name) => {
    const response = await api.get(route);
    expect(response.headers.get('content-type')).toContain('application/problem+json');
    expect(await response.json()).toMatchObject({
      status: 400,
      code: 'BAD_INPUT',
      detail: expect.stringContaining(name),
    });
  });

  it('names a huge parameter, in the path too', async () => {
    const uid = 'u'.repeat(5000);
    await expect(api.client().podTimeline({ uid })).rejects.toThrow(/"uid".*4096/);
  });

  it('is a 404 for what does not exist', async () => {
    await expect(api.client().podTimeline({ uid: 'none' })).rejects.toMatchObject({ status: 404, code: 'NOT_FOUND' });
    const { status, data, errors } = await api.graphql(
      '{ podTimeline(uid: "none") { nextCursor } clusters { nextCursor } }',
    );
    expect([status, errors?.[0].extensions.code, data.clusters]).toEqual([200, 'NOT_FOUND', { nextCursor: null }]);
  });

  it.each(runsFuzz ? operations() : [])('never makes $path fail or leave its schema', async (operation) => {
    const awkward = fc.constantFrom(
      'main',
      'node-a',
      uidOf('cart'),
      '%',
      '\\',
      "'",
      'latest',
      'constructor',
      'a'.repeat(64),
    );
    const valueOf = ({
      enum: choices,
      type,
      format,
      items,
      minimum = 0,
      maximum = 1e9,
    }: any): fc.Arbitrary<unknown> => {
      if (items) return fc.array(valueOf(items), { minLength: 1, maxLength: 3 });
      if (choices) return fc.constantFrom(...choices);
      if (type === 'integer' || type === 'number')
        return fc.integer({ min: minimum, max: Math.min(maximum, 2 ** 31 - 1) });
      const dates = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-01-01'), noInvalidDate: true });
      if (format === 'date-time') return dates.map((date) => date.toISOString());
      return type === 'boolean' ? fc.boolean() : fc.oneof(awkward, fc.string({ unit: 'grapheme', minLength: 1 }));
    };
    const parameters = operation.parameters.filter(({ name }: any) => name !== 'format');
    const queries = fc.tuple(
      fc.record(Object.fromEntries(parameters.map(({ name, schema }: any) => [name, valueOf(schema)]))),
      fc.subarray(parameters, { maxLength: Math.min(3, parameters.length) }),
    );
    const property = fc.asyncProperty(queries, async ([values, chosen]) => {
      const names = parameters.filter((one: any) => one.required || chosen.includes(one)).map(({ name }: any) => name);
      const response = await api.get(
        routeOf(operation.path, Object.fromEntries(names.map((name: string) => [name, values[name]]))),
      );
      const body = await response.json();
      expect(response.status).toBeLessThan(500);
      if (response.ok) expect(departures(operation, body)).toEqual([]);
    });
    await fc.assert(property, { seed: 7, numRuns: 12 });
  });

  it("keeps a fault's own words from the caller", async () => {
    vi.spyOn(api.queries, 'pods').mockRejectedValueOnce(new Error('secret')).mockRejectedValueOnce(new Error('secret'));
    await expect(api.client().pods()).rejects.toMatchObject({
      status: 500,
      message: expect.not.stringContaining('secret'),
    });
    const { errors } = await api.graphql('{ pods { nextCursor } }');
    expect(errors).toMatchObject([{ message: expect.not.stringContaining('secret'), extensions: { code: 'FAILED' } }]);
    vi.spyOn(api.queries, 'feed').mockRejectedValueOnce(new Error('secret'));
    const { messages, socket } = await api.subscribe('subscription { feed { id } }');
    await eventually(() => messages.length > 0);
    expect(messages).toMatchObject([{ type: 'error', payload: [{ message: expect.stringContaining('log') }] }]);
    socket.close();
  });
});

describe('GraphQL', () => {
  it('leads from a victim to its preemptor and back', async () => {
    const { data } = await api.graphql(`{ podTimeline(uid: "${uidOf('cart')}") { entries {
      kind pod { name } preemptor { name victims { name } findings { kind pod { name } } timeline(limit: 1) { entries { kind pod { name } } } }
    } } }`);
    expect(data.podTimeline.entries.find(({ kind }: any) => kind === 'Preempted')).toEqual({
      kind: 'Preempted',
      pod: { name: 'cart' },
      preemptor: {
        name: 'ledger',
        victims: [{ name: 'cart' }],
        findings: [{ kind: 'WastedPreemption', pod: { name: 'ledger' } }],
        timeline: { entries: [{ kind: 'Created', pod: { name: 'ledger' } }] },
      },
    });
  });

  it('takes a filter as one value, as a list or as both, in variables too', async () => {
    const { data, errors } = await api.graphql(
      `query ($one: String, $outcome: Outcome!, $list: [String!]) {
        one: pods(cluster: "main", namespace: $one, outcome: $outcome) { items { name } }
        list: pods(cluster: "main", nameIn: $list, sort: "name") { items { name } }
        both: pods(cluster: "main", name: "cart", nameIn: $list, sort: "name") { items { name } }
        none: pods(nameIn: []) { items { name } }
      }`,
      { one: 'shop', outcome: 'Bound', list: ['odd', 'ledger'] },
    );
    const names = Object.values<any>(data).map((page) => page?.items.map(({ name }: any) => name));
    expect(names).toEqual([['cart'], ['ledger', 'odd'], ['cart', 'ledger', 'odd'], undefined]);
    expect(errors).toMatchObject([{ path: ['none'], message: expect.stringContaining('empty list') }]);
  });

  it('leads on from one Pod as from a Pod in a list', async () => {
    const { data } = await api.graphql(`{ pod(uid: "${uidOf('ledger')}") { victims { name } findings { kind } } }`);
    expect(data.pod).toEqual({ victims: [{ name: 'cart' }], findings: [{ kind: 'WastedPreemption' }] });
  });

  it('loads the timelines of a page in one batch', async () => {
    const spy = vi.spyOn(api.queries, 'timelinesByRef');
    const { data } = await api.graphql(
      '{ pods(cluster: "large", limit: 200) { items { timeline { entries { kind } } } } }',
    );
    expect(data.pods.items).toEqual(Array(200).fill({ timeline: { entries: [{ kind: 'Created' }] } }));
    expect(spy).toHaveBeenCalledTimes(1);
  });

  const wide = 'items { timeline(limit: $n) { entries { kind } } }';
  const doubling = Array.from({ length: 30 }, (_, n) => `fragment f${n} on Pod { ...f${n + 1} ...f${n + 1} }`).join(
    ' ',
  );
  it.each([
    ['depth', `{ pods(limit: 1) { items { ${'findings { pod { '.repeat(6)} name ${'} }'.repeat(6)} } } }`, /depth/],
    ['cost in a variable', `query ($n: Int) { pods(limit: $n) { ${wide} } }`, /costs/],
    ['cost in a default', `query ($m: Int = 1000) { pods(limit: $m) { ${wide.replace('$n', '$m')} } }`, /costs/],
    ['aliases', `{ ${Array.from({ length: 60 }, (_, n) => `a${n}: coverage { complete }`).join(' ')} }`, /costs/],
    ['fragments', `{ pods { items { ...f0 } } } ${doubling} fragment f30 on Pod { uid }`, /costs/],
    ['length', `{ ${'a '.repeat(8000)} }`, /tokens/],
    ['nesting', '{ a '.repeat(20_000), /tokens|nested/],
    ['text that is no query', '{"kind": "Document"}', /Syntax/],
  ])('refuses a query for its %s', async (_why, query, message) => {
    expect(await api.graphql(query, { n: 1000 })).toMatchObject({
      status: 400,
      errors: [{ message: expect.stringMatching(message) }],
    });
  });

  it('can be introspected', async () => {
    expect((await api.graphql(getIntrospectionQuery())).data.__schema.subscriptionType.name).toBe('Subscription');
  });

  it.each([
    ['subscription { feed { nope } }', /nope/],
    ['subscription { feed(cursor: "x") { id } }', /cursor/],
    [`subscription { feed { entry { pod { ${'findings { pod { '.repeat(6)} name ${'} }'.repeat(6)} } } } }`, /depth/],
  ])('checks the subscription %s', async (query, message) => {
    const { messages, socket } = await api.subscribe(query);
    await eventually(() => messages.some(({ type }) => type === 'error'));
    expect(JSON.stringify(messages)).toMatch(message);
    socket.close();
  });
});

describe('lists', () => {
  it('are paged by the client, and streamed whole as NDJSON', async () => {
    const pods = await all(api.client().each('pods', { cluster: 'large', limit: 400 }));
    expect(new Set(pods.map(({ uid }) => uid)).size).toBe(MANY);
    const file = await api.client().download('pods', 'ndjson', { cluster: 'large' });
    const [lines, reasons] = [await file.text(), file.headers.get('podtrail-gaps')!.split(', ')];
    expect(lines).toBe(pods.map((pod) => `${JSON.stringify({ ...pod, incomplete: reasons })}\n`).join(''));
  });

  it('are CSV that a spreadsheet cannot run, with columns that no first row has', async () => {
    const response = await api.get(`/pods/${uidOf('odd')}/timeline?format=csv`);
    expect(response.headers.get('podtrail-coverage')).toBe('incomplete');
    const csv = await response.text();
    expect(csv.split('\r\n')[0].split(',')).toEqual(expect.arrayContaining(['id', 'kind', 'message', 'exitCode']));
    expect(csv).toContain(`,"'=HYPERLINK(""x""),\nsecond line",`);
  });

  it('say in the file itself that they are incomplete, even with no rows', async () => {
    const text = async (route: string) => (await api.get(route)).text();
    expect(await text('/entries?about=nodes&kind=Cordoned&format=csv')).toMatch(
      /^\w+,.*INCOMPLETE\..*saved files.*\r\n$/,
    );
    expect(await text('/stats/usage?format=csv')).toMatch(/INCOMPLETE\..*\r\nshop,.*,incomplete\r\n/);
  });

  it("have each Pod as its own route has it, which adds the coverage of the Pod's life", async () => {
    const client = api.client();
    for (const listed of (await client.pods({ cluster })).items) {
      const { coverage } = await client.podTimeline({ uid: listed.uid });
      expect(await client.pod({ uid: listed.uid })).toEqual({ ...listed, coverage });
    }
    await expect(client.pod({ uid: 'none' })).rejects.toMatchObject({ status: 404 });
  });

  it('are not asked for whole when the client is given an empty list', async () => {
    await expect(api.client().pods({ namespace: [] })).rejects.toMatchObject({ status: 400 });
  });

  it('are capped by limit', async () => {
    expect((await (await api.get('/pods?format=csv&limit=2')).text()).trim().split('\r\n')).toHaveLength(3);
  });

  it('are cut off, not ended, if a later page fails', async () => {
    const first = await api.queries.pods('all', { cluster: 'large' });
    vi.spyOn(api.queries, 'pods').mockResolvedValueOnce(first).mockRejectedValueOnce(new Error('gone'));
    await expect(api.get('/pods?format=csv').then((response) => response.text())).rejects.toThrow();
  });
});

describe('the feed', () => {
  const SSE = { accept: 'text/event-stream' };

  it('resumes after Last-Event-ID', async () => {
    const { items } = await api.client().feed({ cluster });
    const response = await api.get(`/feed?cluster=${cluster}&cursor=latest`, {
      ...SSE,
      'last-event-id': items[1].cursor,
    });
    const events = readEvents(response.body!);
    const { id, data } = (await events.next()).value;
    await events.return(undefined);
    expect([id, JSON.parse(data)]).toEqual([items[2].cursor, items[2]]);
    expect((await api.get('/feed', { ...SSE, 'last-event-id': 'nonsense' })).status).toBe(400);
  });

  it('reaches a subscriber, with nested fields', async () => {
    await api.client().importFile(manyPods(1, 'sub'), { cluster: 'sub' });
    const { items, socket } = await api.subscribe(
      'subscription { feed(cluster: "sub") { change entry { pod { name } } } }',
    );
    await eventually(() => items().length > 0);
    await api.client().importFile(manyPods(1, 'later'), { cluster: 'sub' });
    await eventually(() => items().length > 1);
    expect(items()).toEqual(['sub-0', 'later-0'].map((name) => ({ change: 'new', entry: { pod: { name } } })));
    socket.close();
  });

  it('gives the other types alike as pages, as a stream and to a subscriber', async () => {
    const query: FeedQuery = { cluster, types: ['finding', 'node', 'gap'] };
    const { items } = await api.client().feed(query);
    expect(new Set(items.map(({ type }) => type))).toEqual(new Set(query.types));
    const streamed = [];
    for await (const item of api.client().follow(query)) if (streamed.push(item) === items.length) break;
    expect(streamed).toEqual(items);
    const subscription = await api.subscribe(
      `subscription { feed(cluster: "${cluster}", types: [finding, node, gap]) ${everything(graphqlSchema.getType('FeedItem')!)} }`,
    );
    await eventually(() => subscription.items().length === items.length);
    subscription.socket.close();
    expect(withoutNulls(subscription.items())).toEqual(withoutNulls(items));
    const { finding } = items.find(({ type }) => type === 'finding')!;
    expect(await api.client().finding({ id: finding!.id })).toEqual(finding);
  });

  it('is followed across a restart of the server, with nothing missed', async () => {
    await api.client().importFile(manyPods(3, 'before'), { cluster: 'live' });
    let other = await startApi(store);
    const stop = new AbortController();
    const seen: FeedItem[] = [];
    const reading = (async () => {
      for await (const item of other.client().follow({ cluster: 'live' }, { signal: stop.signal })) seen.push(item);
    })();
    await eventually(() => seen.length === 3);
    await other.close();
    await api.client().importFile(manyPods(3, 'after'), { cluster: 'live' });
    other = await startApi(store, {}, { port: Number(new URL(other.url).port) });
    await eventually(() => seen.length >= 6);
    stop.abort();
    await Promise.all([reading, other.close()]);
    const { items } = await api.client().entries({ cluster: 'live' });
    expect(seen.map(({ id }) => id).sort()).toEqual(items.map(({ id }) => id).sort());
  });

  it('ends cleanly when the server stops', async () => {
    const other = await startApi(store);
    const response = await other.get('/feed?cursor=latest', SSE);
    const { socket } = await other.subscribe('subscription { feed(cursor: "latest") { id } }');
    await other.close();
    expect(await response.text()).toMatch(/^id: \S+\n\n$/);
    await eventually(() => socket.readyState === socket.CLOSED);
  });

  it('frees the place of a stream that was refused', async () => {
    for (let count = 0; count <= MAX_OPEN_STREAMS; count++) {
      expect(await (await api.get('/feed?cursor=x', SSE)).json()).toMatchObject({ status: 400 });
    }
  });
});

import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { SourceFilter } from '../../../libs/kube/audit/source.js';
import { MAX_RECORD_BYTES, MAX_UNTYPED_BYTES, MAX_WRAPPER_DEPTH, MAX_WRAPPINGS } from '../../../libs/kube/limits.js';
import { readFile } from '../../../libs/kube/read/index.js';
import { at, audit, event, frame, jsonLines, list, options, pod, pretty, read } from './wire.js';

const json = JSON.stringify;
const time = at('10:06:00');
const packed = (text) => gzipSync(text).toString('base64');

function otlp(value) {
  if (value === null) return {};
  if (Array.isArray(value)) return { arrayValue: { values: value.map(otlp) } };
  if (typeof value === 'object') return { kvlistValue: { values: pairs(value) } };
  if (typeof value === 'number') return { intValue: `${value}` };
  return typeof value === 'boolean' ? { boolValue: value } : { stringValue: value };
}
const pairs = (object) => Object.entries(object).map(([key, value]) => ({ key, value: otlp(value) }));
const body = (record) => (typeof record === 'string' ? record : json(record));
const lines = (write) => (records, cluster) => records.map((record) => `${write(body(record), cluster)}\n`).join('');
const aks = (name) => `/subscriptions/s/providers/microsoft.containerservice/managedclusters/${name}`;
const insights = (record, cluster) => [
  { field: '@timestamp', value: '2026-03-01 10:06:00.000' },
  { field: '@message', value: body(record) },
  { field: '@log', value: `1:/aws/eks/${cluster}/cluster` },
];
const logging = (record, cluster_name) => ({
  insertId: 'a',
  [typeof record === 'string' ? 'textPayload' : 'jsonPayload']: record,
  resource: { type: 'k8s_pod', labels: { cluster_name, project_id: 'p' } },
  timestamp: time,
});

/** Each writes records, and lines of plain text, as one export of one cluster. */
const STORES: Record<string, (records: any[], cluster: string) => string> = {
  'Cloud Logging': (records, cluster) => pretty(records.map((record) => logging(record, cluster))),
  "gcloud's YAML": (records, cluster) =>
    records.map((record) => `---\n${stringify(logging(record, cluster))}`).join(''),
  "logcli's JSON": lines((line, cluster) => json({ labels: { cluster }, line, timestamp: time })),
  "logcli's text": lines((line, cluster) => `${time} {cluster="${cluster}", job="events"} ${line}`),
  "Loki's query API": (records, cluster) =>
    pretty({
      status: 'success',
      data: { result: records.map((record) => ({ stream: { cluster }, values: [['1772', body(record)]] })), stats: {} },
    }),
  Elasticsearch: (records, name) =>
    jsonLines([
      {
        took: 3,
        hits: {
          total: { value: 3 },
          hits: records.map((record) => ({
            _index: 'logs',
            _source: { event: { kind: 'event', original: body(record) }, orchestrator: { cluster: { name } } },
          })),
        },
      },
    ]),
  OpenTelemetry: (records, cluster) =>
    jsonLines([
      {
        resourceLogs: [
          {
            scopeLogs: [{ logRecords: records.map((record) => ({ timeUnixNano: '1', body: otlp(record) })) }],
            resource: { attributes: pairs({ 'k8s.cluster.name': cluster }) },
          },
        ],
      },
    ]),
  'CloudWatch Insights': (records, cluster) =>
    pretty({ results: records.map((record) => insights(record, cluster)), status: 'Complete' }),
  "Insights' rows, one a line": (records, cluster) => jsonLines(records.map((record) => insights(record, cluster))),
  Splunk: lines((_raw, cluster_name) =>
    json({ preview: false, result: { _raw, _time: time, kind: 'Event', apiVersion: 'v1', cluster_name } }),
  ),
  Datadog: (records, cluster) =>
    pretty({
      data: records.map((record) => ({
        type: 'log',
        attributes: { attributes: record, tags: ['env:prod', `kube_cluster_name:${cluster}`] },
      })),
    }),
  'Azure Monitor': (records, cluster) =>
    pretty({
      tables: [
        {
          columns: ['TimeGenerated', 'LogMessage', '_ResourceId'].map((name) => ({ name, type: 'string' })),
          rows: records.map((record) => [time, body(record), aks(cluster)]),
        },
      ],
    }),
  'Fluent Bit': lines((line, cluster) =>
    json({ date: 1, log: `${time} stdout F ${line}\n`, cluster, kubernetes: { labels: { cluster: line.length } } }),
  ),
  'a batch that names its cluster last': (records, cluster) => pretty({ events: records.map(body), cluster }),
  'a response with a second list': (records, cluster) =>
    pretty({ results: records.map(body), records: [], messages: [{ text: 'done' }], cluster }),
  Graylog: (records, cluster) =>
    pretty({ messages: records.map((record) => ({ message: { message: body(record), cluster } })), total_results: 1 }),
  Fluentd: lines((log, cluster) => json(['kube.events', 1772, { log, cluster }])),
  Vector: lines((message, cluster) => json({ kind: 'log', metadata: { name: 'in', cluster }, message })),
  logfmt: lines((line, cluster) => `time=${time} level=info cluster=${cluster} msg=${json(line)}`),
  'packed twice': lines((line, cluster) => json({ time, cluster, data: packed(json({ message: line })) })),
};

const created = pod('c');
const RECORDS = [
  event({ count: 3, lastTimestamp: at('10:05:30') }),
  'level=info msg="a line of another program"',
  pod('a', { spec: { priority: 7, nodeSelector: { 'a.io/b': '' }, tolerations: [{ operator: 'Exists' }] } }),
  frame(pod('b'), 'DELETED'),
  audit('create', 'pods', { requestObject: pod('wished'), responseObject: created }),
];
const bare = (records) => read(jsonLines(records.filter((record) => typeof record !== 'string')));

async function ofCluster(text, wanted) {
  const names = [];
  for await (const { envelopes } of readFile([Buffer.from(text)], { ...options, sources: new SourceFilter(wanted) }))
    names.push(...envelopes.flatMap(({ observation }: any) => observation.name ?? []));
  return names;
}

describe.each(Object.entries(STORES))('an export of %s', (_store, write) => {
  it('gives what its records give by themselves, in any chunks', async () => {
    const expected = await bare(RECORDS);
    expect(expected.all.map(({ type }) => type)).toEqual(['event', 'pod', 'pod', 'request', 'pod']);
    for (const size of [13, Infinity]) expect(await read(write(RECORDS, 'east'), size)).toEqual(expected);
  });

  it('keeps clusters apart', async () => {
    const text = write([pod('a')], 'east') + write([pod('b')], 'west');
    await expect(read(text)).rejects.toThrow('more than one cluster (east, west)');
    expect(await ofCluster(text, 'west')).toEqual(['b']);
  });

  it('takes nothing from inside an object, and no wish for a fact', async () => {
    const inner = pod('inner');
    const { uid, ...unborn } = inner.metadata;
    const { names, problems } = await read(
      write(
        [
          pod('a', { metadata: { annotations: { note: json(inner), cluster: 'other' } } }),
          { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...inner.metadata }, data: { log: json(event()) } },
          { metadata: { ...inner.metadata }, data: { pod: inner } },
          { apiVersion: 'a.io/v1', kind: 'Backup', events: [event()], metadata: { ...inner.metadata } },
          { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request: { object: inner } },
          { operation: 'UPDATE', userInfo: {}, object: inner },
          { verb: 'update', requestObject: json(inner) },
          audit('update', 'configmaps', { requestObject: inner }),
          { ...inner, metadata: unborn },
          `Request Body: ${json(inner)}`,
          json(audit('create', 'pods', { requestObject: inner })).slice(30),
        ],
        'east',
      ),
    );
    expect({ names, problems }).toEqual({ names: 'a', problems: [] });
  });
});

const { kind, apiVersion, ...kindless } = event();
const { message, ...wordless } = event();
const columns = (record, prefix = '') =>
  Object.entries(record).reduce(
    (row, [key, value]) => ({
      ...row,
      ...(typeof value === 'object' ? columns(value, `${prefix}${key}.`) : { [prefix + key]: value }),
    }),
    {},
  );

it.each(
  Object.entries({
    'an exporter that drops the kind': json({ ...kindless, clusterName: 'east' }),
    'one that empties it': json({ ...kindless, kind: '', apiVersion: '' }),
    "jq's strings": json(json(event())),
    "jq's list of strings": pretty([json(event())]),
    eventrouter: `I0301 10:06:00.000001       1 glogsink.go:42] ${json({ verb: 'ADDED', event: kindless })}`,
    'kubectl logs --prefix': `[pod/exporter/main] ${json(kindless)}\n[pod/exporter/main] ${time} started`,
    syslog: `<14>Mar  1 10:06:00 host exporter[1]: ${json(kindless)}`,
    'a string of a pretty List': json({ time, output: pretty(list([event()])) }),
    'columns with dots': json({
      time,
      'log.metadata.uid': ['event-1'],
      'log.metadata.creationTimestamp': kindless.metadata.creationTimestamp,
      ...Object.fromEntries(Object.entries(kindless.involvedObject).map(([k, v]) => [`log.involvedObject.${k}`, v])),
      'log.reason': kindless.reason,
      'log.message': kindless.message,
    }),
    'Datadog, which lifts the message': json({ date: time, message, attributes: wordless }),
    VictoriaLogs: json({ _time: time, _msg: message, ...columns(wordless) }),
    BigQuery: json({ time, jsonPayload: JSON.parse(json(event()).replace(/"\w+":/g, (key) => key.toLowerCase())) }),
    GELF: json({ short_message: json(event()).slice(0, 99), full_message: json(event()) }),
    "Elasticsearch's bulk format": jsonLines([{ index: { _index: 'logs' } }, event()]),
    'a record whose labels repeat some fields': json({
      labels: { auditID: 'a', verb: 'create', kind: 'Pod', apiVersion: 'v1' },
      line: json(event()),
    }),
  }),
)('reads an Event from %s', async (_form, text) => {
  expect(await read(text)).toEqual(await bare([event()]));
});

it('finds a record in any mix of wrappings', async () => {
  const wrappings = [
    (inner) => ({ time, payload: inner }),
    (inner) => [{ other: 1 }, inner],
    (inner) => json(inner),
    (inner) => `${time} stderr F ${json(inner)} took 3ms`,
    (inner) => packed(json({ inner })),
    (inner) => [{ name: 'text', value: inner }],
    (inner) => ({ columns: ['a', 'b'], rows: [[1, inner]] }),
  ];
  const expected = await bare([event()]);
  let seed = 7;
  const next = () => (seed = (seed * 48271) % 2147483647);
  for (let run = 0; run < 200; run++) {
    let record: unknown = event();
    for (let layer = next() % 5; layer >= 0; layer--) record = wrappings[next() % wrappings.length](record);
    const text = json({ time, record });
    expect({ text, ...(await read(text)) }).toEqual({ text, ...expected });
  }
});

it("takes no item of an object's own list, however it is laid out", async () => {
  const backup = { apiVersion: 'a.io/v1', kind: 'Backup', metadata: pod('b').metadata, records: [pod('inner')] };
  for (const object of [backup, { records: [], ...backup }])
    for (const write of [json, pretty]) expect(await read(write(object))).toMatchObject({ all: [], problems: [] });
});

it("does not take a storage class's parameter for a cluster", async () => {
  const classes = ['a', 'b'].map((name) => ({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name, uid: name },
    parameters: { clusterID: name },
  }));
  expect((await read(jsonLines(classes))).names).toBe('ab');
});

it("does not take an object's or a user's label for a cluster, once it is a column", async () => {
  const labelled = (cluster) => [
    pod('a', { metadata: { labels: { cluster } } }),
    event({ involvedObject: { ...event().involvedObject, labels: { cluster } } }),
    audit('delete', 'pods', { user: { username: 'ops', extra: { cluster } } }),
  ];
  const records = ['pg1', 'pg2'].flatMap(labelled);
  const rows = records.map((record) => ({ result: { _raw: json(record), ...columns(record) } }));
  expect(await read(jsonLines(rows))).toEqual(await bare(records));
});

it("does not take a custom resource's own field for a cluster", async () => {
  const bindings = ['c-1', 'c-2'].map((clusterName) => ({
    apiVersion: 'management.cattle.io/v3',
    kind: 'ClusterRoleTemplateBinding',
    metadata: { name: clusterName },
    clusterName,
  }));
  expect((await read(pretty(list([...bindings, pod('a')])))).names).toBe('a');
});

it("reads GKE's audit log from BigQuery, and takes no request's body for a fact", async () => {
  const payload = {
    methodName: 'io.k8s.core.v1.pods.update',
    resourceName: 'core/v1/namespaces/shop/pods/a',
    authenticationInfo: { principalEmail: 'ops' },
  };
  const [request, response] = [pod('a', { spec: { nodeName: 'wished' } }), pod('a')];
  const expected = await bare([{ insertId: 'i', timestamp: time, protoPayload: { ...payload, request, response } }]);
  const protopayload_auditlog = { ...payload, status: null, requestJson: json(request), responseJson: json(response) };
  const row = { insertId: 'i', timestamp: '2026-03-01 10:06:00 UTC', protopayload_auditlog };
  expect(expected.all.map(({ type }) => type)).toEqual(['request', 'pod']);
  expect(await read(json([row]))).toEqual(expected);
  expect((await bare([pod('b'), { time, proto_payload: { audit_log: { request } } }])).names).toBe('b');
});

it.each([(name) => ({ clusterName: name }), (name) => ({ openshift: { cluster_id: name } })])(
  'keeps apart clusters that a shipper named among the fields of the record itself',
  async (label) => {
    for (const record of [event(), audit('delete', 'pods')]) {
      const text = jsonLines(['east', 'west'].map((name) => ({ ...record, ...label(name) })));
      await expect(read(text)).rejects.toThrow('more than one cluster');
    }
  },
);

it('names a record that the log cut short, and takes nothing out of it', async () => {
  const cut = json(audit('create', 'pods', { requestObject: pod('inner'), responseObject: created })).slice(0, -40);
  const { names, problems } = await read(STORES["logcli's JSON"]([pod('a'), cut], 'east'));
  expect([names, problems]).toEqual(['a', [{ line: 2, message: expect.stringContaining('cut short') }]]);
});

it.each(["logcli's JSON", "logcli's text", 'Elasticsearch', 'OpenTelemetry'])(
  'refuses an export of %s that has only other lines',
  async (store) => {
    await expect(read(STORES[store](['hello', { level: 'info' }], 'east'))).rejects.toThrow('none of its records');
  },
);

describe('limits', () => {
  const nested = (times, wrap) => Array.from({ length: times }).reduce(wrap, pod('b'));

  it.each([
    ['levels around', () => ({ time, a: nested(MAX_WRAPPER_DEPTH + 1, (a) => ({ a })) })],
    ['times over', () => ({ time, a: nested(MAX_WRAPPINGS + 1, (a) => packed(json({ a }))) })],
    ['unpacks to more', () => ({ time, a: Array(6).fill(packed('x'.repeat(MAX_RECORD_BYTES))), pad: 'x'.repeat(1e5) })],
  ])('skips a record past the limit on "%s"', async (words, make) => {
    const { names, problems } = await read(jsonLines([pod('a'), make(), pod('c')]));
    expect([names, problems]).toEqual(['ac', [{ line: 2, message: expect.stringContaining(words) }]]);
  });

  it('says so if a list was too long to wait for the name of its cluster', async () => {
    const text = json({ events: [pod('a'), { message: 'x'.repeat(MAX_UNTYPED_BYTES) }], cluster: 'east' });
    await expect(ofCluster(text, 'west')).rejects.toThrow('east, only after its records');
  });

  it.each(['Elasticsearch', "Loki's query API", 'CloudWatch Insights', 'Datadog', 'Graylog'])(
    'streams a response of %s',
    async (store) => {
      const text = STORES[store]([pod('a'), pod('b')], 'east');
      expect((await read(text.slice(0, text.indexOf('uid-b')))).names).toBe('a');
    },
  );
});

import { hash } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeMessage, encodeMessage } from '../../libs/log/message.js';
import { useRecord } from '../support/asking.js';
import { at, audit, event, frame, jsonLines, node, options, pod, read } from '../unit/kube/wire.js';

const record = useRecord();
const IMPORTS = 40;

const condition = (type, status, reason, message = reason) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: at('10:00:02'),
});
const managedFields = [
  {
    manager: 'advisor',
    time: at('10:00:03'),
    fieldsV1: { 'f:status': { 'f:nominatedNodeName': {}, 'f:declaredFeatures': {} } },
  },
];
const member = (name, resourceVersion, { metadata = {}, spec = {}, status = {} } = {}) =>
  pod(name, {
    metadata: {
      resourceVersion,
      managedFields,
      labels: { 'scheduling.x-k8s.io/pod-group': 'g' },
      annotations: { 'podtrail/nomination-expires': at('10:00:04'), 'podtrail/deadline': at('10:09:00') },
      ownerReferences: [{ kind: 'Job', name: 'j', uid: 'job' }],
      ...metadata,
    },
    spec: { priority: 5, schedulerName: 's', overhead: { cpu: '1' }, ...spec },
    status,
  });
const told = (reason, message, more = {}) =>
  event({
    metadata: { uid: reason, namespace: 'shop' },
    involvedObject: { ...event().involvedObject, resourceVersion: '2' },
    ...{ reason, message, count: 2, firstTimestamp: at('10:00:02'), lastTimestamp: at('10:07:00'), ...more },
  });
const identity = (name) => ({
  name,
  namespace: 'shop',
  uid: name,
  resourceVersion: '1',
  creationTimestamp: at('09:00:00'),
});
const machine = (resourceVersion, declaredFeatures) =>
  node('n', {
    metadata: { resourceVersion, managedFields, creationTimestamp: at('09:00:00'), labels: { zone: resourceVersion } },
    status: { declaredFeatures, allocatable: { cpu: '4' }, conditions: [condition('Ready', 'True', 'r')] },
  });
const noCpu = '0/1 nodes are available: 1 Insufficient cpu.';
const bound = { nodeName: 'n' };
const deleting = { deletionTimestamp: at('10:08:30'), deletionGracePeriodSeconds: 30 };
const terminated = { exitCode: 1, startedAt: at('10:00:06'), finishedAt: at('10:08:09') };
const ended = { phase: 'Failed', containerStatuses: [{ name: 'main', state: { terminated } }] };

/** Every kind of record, linked so that each part of the second stage has work. */
const STORY = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: identity('shop') },
  {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: identity('j'),
    spec: { activeDeadlineSeconds: 60 },
    status: { startTime: at('10:00:00') },
  },
  {
    apiVersion: 'scheduling.x-k8s.io/v1alpha1',
    kind: 'PodGroup',
    metadata: identity('g'),
    spec: { minMember: 2, minResources: { cpu: '2' } },
  },
  machine('1', ['X']),
  machine('7', []),
  frame(machine('20', []), 'DELETED'),
  member('a', '2', {
    status: { nominatedNodeName: 'n', conditions: [condition('PodScheduled', 'False', 'Unschedulable', noCpu)] },
  }),
  member('a', '3'),
  member('a', '5', {
    spec: bound,
    status: { phase: 'Running', conditions: [condition('DisruptionTarget', 'True', 'PreemptionByScheduler')] },
  }),
  frame(member('a', '8', { metadata: deleting, spec: bound, status: ended }), 'DELETED'),
  member('b', '4', { spec: { priority: 9 }, status: { nominatedNodeName: 'n' } }),
  frame(member('b', '9', { metadata: deleting }), 'DELETED'),
  member('a', '10', { metadata: { uid: 'next', creationTimestamp: at('10:09:00') }, spec: bound }),
  told('FailedScheduling', noCpu),
  told('Scheduled', 'Successfully assigned shop/a to n'),
  told('Preempted', 'Preempted by pod uid-b on node n', { related: { uid: 'uid-b' } }),
  told('FailedCreate', 'exceeded quota', { involvedObject: { kind: 'Job', name: 'j', uid: 'job' } }),
  told('ScaleDown', 'empty', { involvedObject: { kind: 'Node', name: 'n' } }),
  told('Unschedulable', 'gang', { involvedObject: { kind: 'PodGroup', name: 'g' } }),
  audit('create', 'pods/binding', { requestObject: { target: { name: 'n' } } }),
  audit('patch', 'pods/status', { responseStatus: { code: 409, message: 'conflict' } }),
  audit('delete', 'pods', { responseObject: member('c', '11', { metadata: deleting }) }),
];

/** Text that Postgres cannot compress to fit an index. */
const LONG = Array.from({ length: 80 }, (_, index) => hash('sha512', String(index), 'base64')).join('');
const ODD = {
  time: [
    '1970-01-01T00:00:00.001Z',
    '1970-01-01T00:00:01Z',
    '2199-12-31T23:59:59.999999Z',
    '2026-02-30T24:00:00Z',
    '2016-12-31T23:59:60Z',
    '0001-01-01T00:00:00Z',
    '9999-12-31T23:59:59Z',
    '2026-03-01T10:00:00+23:59',
  ],
  digits: ['0', '1', '2', '9'.repeat(20), '9'.repeat(30), '-1', '9E', '1e99', '1n'],
  number: [0, 1, -1, 2 ** 31 - 1, -(2 ** 31), 2 ** 53, 1e308, 0.5],
  text: [
    LONG,
    '😀'.repeat(400),
    `${noCpu.slice(0, -4)}${LONG}`,
    `Preempted by pod a${'😀'.repeat(126)} on node a${'😀'.repeat(200)}`,
    '\0',
    '\ud800',
    '__proto__',
    'constructor',
    `"'\\{},`,
    'NULL',
    ' ',
    'a',
    'n',
  ],
};

function leavesOf(value, path = []) {
  if (typeof value !== 'object') return [{ path, value }];
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...path, key]));
}

function oddFor(value) {
  if (typeof value === 'number') return ODD.number;
  return /^\d+$/.test(value) ? ODD.digits : /^\d{4}-/.test(value) ? ODD.time : ODD.text;
}

it('stores, derives, answers and queues whatever the readers make of odd values', async () => {
  const leaves = leavesOf(STORY);
  // Changing a value wherever it stands keeps the records linked.
  const edit = fc.record({ leaf: fc.nat(leaves.length - 1), pick: fc.nat(), everywhere: fc.boolean() });
  const imports = fc.sample(fc.noBias(fc.array(edit, { minLength: 40, maxLength: 40 })), { seed: 1, numRuns: IMPORTS });
  const envelopes = [];
  for (const [index, edits] of imports.entries()) {
    const story = JSON.parse(JSON.stringify(STORY));
    for (const { leaf, pick, everywhere } of edits) {
      const { path, value } = leaves[leaf];
      if (['kind', 'apiVersion', 'type'].includes(path.at(-1))) continue;
      const choices = [...oddFor(value), undefined];
      for (const place of everywhere ? leaves.filter((other) => other.value === value) : [leaves[leaf]]) {
        place.path.slice(0, -1).reduce((parent, key) => parent[key], story)[place.path.at(-1)] =
          choices[pick % choices.length];
      }
    }
    const { all, mark } = await read(jsonLines(story));
    envelopes.push(
      ...[...all, mark].map((each) => ({ observation: { ...each, cluster: `c${index}` }, seen: options.seen })),
    );
  }
  const { mark } = await read('{"kind":"PodList","apiVersion":"v1","items":[]}');
  envelopes.push({ observation: mark, seen: options.seen });
  expect(envelopes.length).toBeGreaterThan(IMPORTS * STORY.length * 0.7);

  const refusals = envelopes
    .map((each) => decodeMessage(encodeMessage(each).value))
    .filter((each) => typeof each === 'string');
  expect(refusals).toEqual([]);
  await record.store.write(envelopes);
  await record.store.drain();
  expect((await record.store.backlog()).waiting).toBe(0);

  const ask = record.ask;
  for (const question of ['pods', 'entries', 'findings', 'nodes', 'placements', 'groups']) {
    expect((await ask[question]('all', { limit: 1000 })).items, question).not.toEqual([]);
  }
});

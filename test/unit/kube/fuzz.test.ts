import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { PodtrailError } from '../../../libs/domain/errors.js';
import { at, audit, event, frame, jsonLines, list, node, pod, pretty, read } from './wire.js';

const conditions = ['PodScheduled', 'Ready', 'DisruptionTarget'].map((type) => ({
  type,
  status: 'True',
  reason: 'r',
  message: 'm',
  lastTransitionTime: at('10:00:00'),
}));
const metadata = {
  labels: { a: 'b' },
  annotations: { 'podtrail/x': 'y' },
  ownerReferences: [{ kind: 'Job', name: 'j', uid: 'u' }],
  deletionTimestamp: at('10:00:30'),
  deletionGracePeriodSeconds: 30,
  managedFields: [{ manager: 'm', time: at('10:00:00'), fieldsV1: { 'f:status': { 'f:phase': {} } } }],
};
const fullPod = pod('a', {
  metadata,
  spec: {
    nodeName: 'n',
    priority: 5,
    overhead: { cpu: '1' },
    affinity: { a: [{ weight: 1 }] },
    tolerations: [{ key: 'k', tolerationSeconds: 1 }],
    resourceClaims: [{ name: 'c' }],
  },
  status: {
    phase: 'Failed',
    message: 'm',
    conditions,
    containerStatuses: [{ name: 'm', state: { terminated: { exitCode: 1, startedAt: at('10:00:00') } } }],
  },
});
const RECORDS = [
  frame(fullPod, 'MODIFIED'),
  node('n', {
    metadata,
    spec: { taints: [{ key: 'k' }] },
    status: { conditions, allocatable: { cpu: '1' }, declaredFeatures: ['X'] },
  }),
  event({ series: { count: 2, lastObservedTime: at('10:09:00') }, related: { uid: 'u' } }),
  audit('create', 'pods', { responseObject: fullPod, impersonatedUser: { username: 'dev' } }),
  audit('patch', 'pods/status', { requestObject: [{ op: 'add', path: '/status/nominatedNodeName', value: 'n' }] }),
];

const refusal = (error) => {
  if (!(error instanceof PodtrailError)) throw error;
  return { all: [], refused: error.code };
};

/** Every value in a tree, with its path. */
const walk = (value, path = []) => [
  { path, value },
  ...(value && typeof value === 'object'
    ? Object.entries(value).flatMap(([key, child]) => walk(child, [...path, key]))
    : []),
];

const usual = new Map(
  walk((await read(jsonLines(RECORDS))).all).map(({ path, value }) => [path.slice(1).join('.'), typeof value]),
);

it('gives storable values of the right types, whatever stands in any field', async () => {
  const odd = fc.oneof(
    fc.constantFrom(
      null,
      '',
      '\0',
      '\ud800',
      -1,
      1e308,
      2 ** 31 - 1,
      0.5,
      true,
      [],
      [null],
      { toString: 1 },
      { '\0\udc00': '\0' },
    ),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const places = RECORDS.flatMap((record) =>
    walk(record)
      .slice(1)
      .map(({ path }) => ({ record, path })),
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...places), odd, async ({ record, path }, replacement) => {
      const changed = structuredClone(record);
      path.slice(0, -1).reduce((parent, key) => parent[key], changed)[path.at(-1)] = replacement;
      const { all } = await read(jsonLines([changed])).catch(refusal);
      const faults = walk(all).filter(({ path, value }) => {
        const name = path.slice(1).join('.');
        if ([name, value].some((text) => typeof text === 'string' && (text.includes('\0') || !text.isWellFormed())))
          return true;
        if (value === undefined || value === null || (typeof value === 'number' && !Number.isFinite(value)))
          return true;
        return !name.startsWith('affinity.') && typeof value !== (usual.get(name) ?? typeof value);
      });
      expect(faults).toEqual([]);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it('never crashes on damaged bytes, and reads them the same in any chunks', async () => {
  const texts = [
    jsonLines(RECORDS),
    RECORDS.map(pretty).join(''),
    pretty(list(RECORDS)),
    JSON.stringify(list(RECORDS)),
    stringify(list(RECORDS), { aliasDuplicateObjects: false }),
  ];
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(40),
    fc.constantFrom(
      '',
      '"',
      '{',
      '}',
      '[',
      ']',
      '\n',
      '\n{',
      '\\',
      ',',
      '\0',
      '\n---\n',
      '\n- ',
      '*a',
      '&a ',
      '\r',
      '\r\r\r\n',
      'é',
    ),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...texts),
      fc.array(edit, { maxLength: 5 }),
      fc.integer({ min: 20, max: 400 }),
      async (text, edits, size) => {
        const damaged = edits.reduce(
          (all, [place, cut, put]) => all.slice(0, place % all.length) + put + all.slice((place % all.length) + cut),
          text,
        );
        expect(await read(damaged, size).catch(refusal)).toEqual(await read(damaged).catch(refusal));
      },
    ),
    { seed: 2, numRuns: 400 },
  );
});

it('finds nothing in random bytes', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom([], [0x1f, 0x8b], [0xff, 0xfe], [0x7b], [0x2d, 0x20]),
      fc.uint8Array({ maxLength: 200 }),
      async (magic, bytes) => {
        expect((await read([...magic, ...bytes]).catch(refusal)).all).toEqual([]);
      },
    ),
    { seed: 3, numRuns: 500 },
  );
});

import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { MESSAGE_SCHEMA_FILE, readGenerated } from '../../../apps/api/describe/responses.js';
import { decodeMessage, encodeMessage, MAX_MESSAGE_BYTES } from '../../../libs/log/message.js';
import { podEvent, podVersion } from '../../support/builders.js';
import { fixture, envelopesIn, recordingsIn, WATCH_FILES } from '../../support/recordings.js';
import { keptMessages, RELEASED, RELEASES } from '../../support/released.js';

const recorded = await envelopesIn([...WATCH_FILES, 'audit.jsonl'].map(fixture), 'c');
const bytesOf = (value: unknown) => Buffer.from(JSON.stringify(value));
const { observation, seen } = podVersion(1);

it('carries every recorded observation unchanged', () => {
  for (const envelope of recorded) expect(decodeMessage(encodeMessage(envelope).value)).toEqual(envelope);
});

it('gives a Pod, its successor and an Event without a uid one key', () => {
  const withoutUid = podEvent('Scheduled', '', 0, { regarding: { kind: 'Pod', namespace: 'shop', name: 'web-0' } });
  const keys = [podVersion(1), podVersion(2, { uid: 'u2' }), withoutUid].map((envelope) => encodeMessage(envelope).key);
  expect(new Set(keys)).toEqual(new Set(['default/pod/shop/web-0']));
});

it('keeps the fields that a later release may add', () => {
  const later = { ...observation, novelty: [1] };
  expect(decodeMessage(bytesOf({ version: 1, observation: later, seen }))).toEqual({ observation: later, seen });
});

it.each([
  [bytesOf({ version: 2 }), /version 2.*Upgrade/],
  [bytesOf({ version: 1, observation: { ...observation, v: 2 }, seen }), /^observation\.v/],
  [
    bytesOf({ version: 1, observation: { ...observation, created: '2026-02-30T00:00:00Z' }, seen }),
    /^observation\.created/,
  ],
  [bytesOf({ version: 1, observation: { ...observation, type: 'prune' }, seen }), /^observation\.type/],
  [Buffer.from(`{"version":1,"observation":${'['.repeat(100_000)}${']'.repeat(100_000)}}`), /nested/],
  [Buffer.alloc(MAX_MESSAGE_BYTES + 1), /the limit/],
  [Buffer.from('password=hunter2'), /^It is not JSON \(Unexpected token\)\.$/],
])('names the cause of an unreadable message (%#)', (value, cause) => {
  expect(decodeMessage(value)).toMatch(cause);
});

const dated = { v: 1, cluster: 'c', at: seen.at };
const setting = (name: string) =>
  bytesOf({ version: 1, observation: { ...dated, type: 'setting', name, value: null }, seen });

it("carries a collector's settings, and nothing that only an administrator may say", () => {
  for (const name of ['recording', 'limits'])
    expect(decodeMessage(setting(name))).toMatchObject({ observation: { name } });
  for (const name of ['hold/case-7', 'retention', 'signing-key', 'ledger-origin'])
    expect(decodeMessage(setting(name))).toMatch(/^observation\.name: The log may carry only/);
  const spans = [{ resource: '*', state: 'Retention', from: seen.at, to: seen.at }];
  const pruned = bytesOf({ version: 1, observation: { ...dated, type: 'mark', spans }, seen });
  expect(decodeMessage(pruned)).toMatch(/^observation\.spans\.0\.state/);
});

const spoilt = fc
  .tuple(fc.constantFrom(...recorded), fc.nat(), fc.jsonValue({ maxDepth: 3 }))
  .map(([envelope, pick, value]) => {
    const fields = Object.keys(envelope.observation);
    return bytesOf({
      version: 1,
      ...envelope,
      observation: { ...envelope.observation, [fields[pick % fields.length]!]: value },
    });
  });

it('never throws, whatever a field or the bytes hold', () => {
  const bytes = fc.oneof(
    spoilt,
    fc.jsonValue().map(bytesOf),
    fc.uint8Array().map((array) => Buffer.from(array)),
  );
  fc.assert(
    fc.property(bytes, (value) => {
      const result = decodeMessage(value);
      return typeof result === 'string' || typeof result.observation.cluster === 'string';
    }),
    { seed: 3, numRuns: 1500 },
  );
});

describe('the published JSON Schema', () => {
  const ajv = new Ajv2020({ strict: true, code: { optimize: false } });
  addFormats.default(ajv);
  const validate = ajv.compile(JSON.parse(readGenerated(MESSAGE_SCHEMA_FILE)));
  const passes = (value: Buffer | string) => validate(JSON.parse(String(value)));
  const message = { version: 1, observation, seen };

  it('passes the messages of real recordings', async () => {
    const folders = ['apps/cli/demo', 'test/fixtures/recordings/kueue', 'test/fixtures/recordings/volcano'];
    const envelopes = [...recorded, ...(await envelopesIn(folders.flatMap(recordingsIn), 'c'))];
    expect(new Set(envelopes.map((one) => one.observation.type)).size).toBeGreaterThan(18);
    expect(envelopes.filter((one) => !passes(encodeMessage(one).value))).toEqual([]);
  });

  it.each(RELEASES)('passes all that release %s wrote', (version) => {
    const values = [
      ...keptMessages(version).flatMap(({ topic, value }) => (topic.endsWith('.positions') ? [] : value)),
      ...readFileSync(path.join(RELEASED, version, 'messages.jsonl'), 'utf8')
        .trimEnd()
        .split('\n'),
    ];
    expect(values.length).toBeGreaterThan(100);
    expect(values.filter((value) => !passes(value))).toEqual([]);
  });

  it('passes added fields at every level', () => {
    const owners = [{ kind: 'Job', name: 'a', novelty: 1 }];
    const later = { observation: { ...observation, owners, novelty: 1 }, seen: { ...seen, novelty: 1 } };
    expect(passes(bytesOf({ ...message, ...later, novelty: 1 }))).toBe(true);
  });

  it.each([
    { version: 2 },
    { version: undefined },
    { seen: undefined },
    { seen: { ...seen, via: 'post' } },
    { seen: { ...seen, at: '2026-01-01T00:00:00Z' } },
    { observation: [] },
    { observation: { ...observation, type: 'prune' } },
    { observation: { ...observation, uid: undefined } },
    { observation: { ...observation, rv: 7 } },
    { observation: { ...observation, labels: { app: 1 } } },
    { observation: { ...observation, created: '2026-02-30T00:00:00Z' } },
    { observation: { ...observation, created: '2026-02-03T01:00:00+01:00' } },
  ])('refuses what a projector refuses (%#)', (change) => {
    const value = bytesOf({ ...message, ...change });
    expect([passes(value), typeof decodeMessage(value)]).toEqual([false, 'string']);
  });

  it('agrees with a projector, whatever a field holds', () => {
    fc.assert(
      fc.property(spoilt, (value) => passes(value) === (typeof decodeMessage(value) !== 'string')),
      { seed: 5, numRuns: 500 },
    );
  });
});

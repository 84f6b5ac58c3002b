import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ENTRY_KINDS } from '../../../libs/domain/entry.js';
import { plainInMarkdown } from '../../../libs/domain/story/markdown.js';
import { preemptionChains } from '../../../libs/domain/story/preemptions.js';
import { sentencesOf } from '../../../libs/domain/story/sentences.js';
import { nearest, readingsOf, targetOf } from '../../../libs/domain/story/target.js';
import { lasting } from '../../../libs/domain/story/words.js';
import { at } from '../../support/builders.js';

const sentence = (fields) =>
  sentencesOf([{ id: '', at: at(0), timeSource: 'cluster', observations: [], ...fields }], new Map())[0];

it.each([
  [0.4, '<1s'],
  [59.6, '1m'],
  [3725, '1h2m'],
  [90_000, '1d1h'],
])('writes %d seconds as %s', (seconds, words) => {
  expect(lasting(seconds)).toBe(words);
});

it.each([
  [{ kind: 'Bound', node: 'a', via: 'unknown', inferred: true }, 'Bound to a (inferred from an Event).'],
  [
    { kind: 'Bound', node: 'a', via: 'external', actor: { user: 'ops', impersonatedBy: 'root' } },
    'Bound to a by ops (impersonated by root), bypassing the scheduler.',
  ],
  [
    { kind: 'Nominated', node: 'b', previousNode: 'a', source: 'external', actor: { manager: 'm' } },
    'Nominated to b in place of a through m.',
  ],
  [{ kind: 'NominationCleared', node: 'a', displacedByUid: 'u2' }, 'Lost the nomination for a to uid u2 (inferred).'],
  [{ kind: 'Finished', phase: 'Failed', reason: 'OOMKilled', exitCode: 137 }, 'Failed (OOMKilled, exit code 137).'],
  [
    { kind: 'StateChanged', state: 'Failed', reason: 'MemberFailed', generation: 2 },
    'Failed in generation 2: a member failed.',
  ],
  [{ kind: 'GroupUpdated', minCount: 2, previousMinCount: 4 }, 'Updated (minCount 2, from 4).'],
  [{ kind: 'TaintsChanged', added: ['a:NoSchedule'], removed: [] }, 'Had taints changed: added a:NoSchedule.'],
  [{ kind: 'ReadinessChanged', ready: false, reason: 'KubeletNotReady' }, 'Stopped being ready (KubeletNotReady).'],
])('tells %j', (entry, words) => {
  expect(sentence(entry)).toBe(words);
});

it('has one whole line for every kind of entry, whichever fields it lacks', () => {
  const text = fc.constantFrom('x', 'a\nb', 'c\r\u2028d');
  const fields = fc.record(
    { kind: fc.constantFrom(...ENTRY_KINDS), node: text, message: text, reason: text },
    { requiredKeys: ['kind'] },
  );
  fc.assert(
    fc.property(fields, (entry) => {
      expect(sentence(entry)).toMatch(/^[A-Z].+\.$/);
      expect(sentence(entry)).not.toMatch(/undefined|null|false| {2}/);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('follows a preemptor that became a victim, even round a circle', () => {
  const chain = ['ab', 'xy', 'ca', 'ac'].map(([preemptorUid, victimUid]) => ({
    preemptorUid,
    victimUid,
    node: null,
    at: at(0),
  }));
  expect(preemptionChains(chain as any, new Map()).map(({ text }) => text)).toEqual([
    'uid a preempted uid b and uid c.',
    'In turn, uid c preempted uid a.',
    'uid x preempted uid y.',
  ]);
});

it.each([
  ['<img src=x> ![a](b) `c` *d* @e', '\\<img src=x\\> !\\[a\\](b) \\`c\\` \\*d\\* \\@e'],
  ['https://a.example www.a.example', 'https\\://a.example www\\.a.example'],
  ['1. a', '1\\. a'],
  ['- a', '\\- a'],
])('keeps %s as text in Markdown', (text, escaped) => {
  expect(plainInMarkdown(text)).toBe(escaped);
});

it.each([
  ['shop/web', undefined, { type: 'pod', namespace: 'shop', name: 'web' }],
  ['web', 'job', { type: 'pod', namespace: 'job', name: 'web' }],
  ['Deployments.v1.apps/web', 'shop', { type: 'workload', kind: 'Deployment', namespace: 'shop', name: 'web' }],
  ['shop/sts/db', undefined, { type: 'workload', kind: 'StatefulSet', namespace: 'shop', name: 'db' }],
  ['group/train/workers', 'ml', { type: 'group', namespace: 'ml', name: 'train/workers' }],
  ['constructor/web', undefined, { type: 'pod', namespace: 'constructor', name: 'web' }],
])('reads the target %s', (target, namespace, reading) => {
  expect(readingsOf({ target, namespace })[0]).toEqual(reading);
});

const match = (namespace: string, name: string) => ({
  type: 'pod' as const,
  cluster: 'c',
  namespace,
  kind: 'Pod',
  name,
  id: name,
});

it('reads back every target that it suggests', () => {
  const word = fc.constantFrom('job', 'pod', 'group', 'shop');
  fc.assert(
    fc.property(word, word, (namespace, name) => {
      expect(readingsOf({ target: targetOf(match(namespace, name)) })[0]).toEqual({ type: 'pod', namespace, name });
    }),
    { seed: 1 },
  );
});

it('suggests slips and longer names, and nothing else', () => {
  const known = [
    match('shop', 'checkout-5d6g4-9jd4z'),
    match('shop', 'catalog'),
    match('shop', 'chekout'),
    match('test', 'checkout'),
  ];
  expect(nearest({ type: 'pod', namespace: 'shop', name: 'checkout' }, known).map(targetOf)).toEqual([
    'test/pod/checkout',
    'shop/pod/chekout',
    'shop/pod/checkout-5d6g4-9jd4z',
  ]);
});

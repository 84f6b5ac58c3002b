import { expect, it } from 'vitest';
import { refusalIn } from '../../../libs/domain/gang/refusals.js';
import { lackAt, mayUse, sharedPool, tookQuota } from '../../../libs/domain/group/rivalry.js';
import { at } from '../../support/builders.js';

it.each([
  ['kueue', 'Quota', null, 'quota'],
  ['kueue', 'Queued', null, undefined],
  ['kueue', 'InsufficientResource', at(5), 'nodes'],
  ['kueue', 'Queued', at(50), undefined],
  ['volcano', 'Queued', null, undefined],
  ['volcano', 'Quota', at(5), 'quota'],
  ['kai', 'InsufficientResource', null, 'nodes'],
  ['native', 'Queued', null, 'nodes'],
] as const)('a gang of %s with the reason %s, admitted at %s, lacks %s', (system, reason: any, admittedAt, lack) => {
  const turns = [
    { at: at(0), reason: 'TooFewMembers' as const },
    { at: at(5), reason },
    { at: at(20), reason: 'Quota' as const },
  ];
  expect(lackAt({ system, admittedAt }, turns, at(10))).toBe(lack);
});

const SHORT = 'insufficient unused quota for gpu in flavor h100, 4 more needed';
const NEVER_FITS = 'insufficient quota for gpu in flavor a100, request > maximum capacity (16 > 8)';

it.each([
  [SHORT, 'gpu@h100', true],
  [SHORT, 'gpu', true],
  [SHORT, 'cpu@h100', false],
  [SHORT, 'gpu@a100', false],
  [`${NEVER_FITS}, ${SHORT}`, 'gpu@a100', false],
  [`${NEVER_FITS}, ${SHORT}`, 'gpu@h100', true],
  ['queue resource quota insufficient: insufficient cpu', 'cpu', true],
  ['resource quota insufficient, requested: gpu=8', 'cpu gpu', false],
  ['over its limit', 'cpu', false],
  ['over its limit', 'cpu gpu', true],
])('"%s" is the doing of one that took %s: %s', (message, taken, expected) => {
  const claims = (text: string) =>
    text.split(' ').map((claim) => ({ resource: claim.split('@')[0], flavor: claim.split('@')[1] ?? null }));
  expect(tookQuota(refusalIn(message), claims('cpu gpu'), claims(taken))).toBe(expected);
});

const lineage = (type: string, names: string, limited = ''): any =>
  [...names].map((name, index) => ({
    type: index > 0 && type === 'clusterQueue' ? 'cohort' : type,
    name: name === 'R' ? 'root' : name,
    parent: names[index + 1],
    quotas: [{ resource: 'cpu', limit: limited.includes(name) ? 8 : undefined }],
  }));

it.each([
  ['clusterQueue', 'ac', 'bc', '', { kind: 'cohort', name: 'c' }],
  ['clusterQueue', 'act', 'bdt', '', { kind: 'cohort', name: 't' }],
  ['clusterQueue', 'a', 'b', '', undefined],
  ['clusterQueue', 'ac', 'c', '', undefined],
  ['volcanoQueue', 'aR', 'bR', 'abR', undefined],
  ['volcanoQueue', 'apR', 'bpR', 'p', { kind: 'parent', name: 'p' }],
  ['kaiQueue', 'ap', 'bp', 'ab', undefined],
])('of the type %s, %s and %s with limits on "%s" share %j', (type, ours, theirs, limited, pool) => {
  expect(sharedPool(lineage(type, ours, limited), lineage(type, theirs, limited))).toEqual(pool);
});

it('takes a node for wanted only if the Pod may go there', () => {
  const node = (labels, ...taints: string[]) => ({ name: 'n', labels, taints });
  const nodes = [node({ pool: 'a' }), node({ pool: 'b' }), node({ pool: 'a' }, 'gpu:NoSchedule'), node(null)];
  expect(nodes.map(mayUse({ nodeSelector: { pool: 'a' } }))).toEqual([true, false, false, false]);
  expect(nodes.map(mayUse({ tolerations: ['gpu'] }))).toEqual([true, true, true, true]);
});

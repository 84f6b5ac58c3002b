import { expect, it } from 'vitest';
import type { ClusterState, StatePart } from '../../../libs/domain/replay/model.js';
import { replay } from '../../../libs/domain/replay/replay.js';
import { byName, fitting, nodeWith, obstaclesOf, podWith, stateWith, tenantWith } from './builders.js';

const ZONE = 'topology.kubernetes.io/zone';
const NODES = ['a', 'b'].map((name) => nodeWith(name, { labels: { [ZONE]: name } }));
const POD = { volumeClaims: ['data'] };
const BOUND = { volume: 'disk', bindCompleted: true } as const;
const WAITS = { volumeBindingMode: 'WaitForFirstConsumer' };

const inZone = (zone: string) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }],
});
const storageClasses = byName('storageClass', {
  fast: { provisioner: 'disk.example.com', volumeBindingMode: 'Immediate' },
  local: { provisioner: 'kubernetes.io/no-provisioner', ...WAITS },
  zonal: {
    provisioner: 'disk.example.com',
    allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['a'] }] }],
    ...WAITS,
  },
});
const withClaim = (data: object | null, volumes = {}): Partial<ClusterState> => ({
  claims: byName('claim', data ? { data } : {}),
  volumes: byName('volume', volumes),
  storageClasses,
});

it.each<[string, object | null, StatePart?]>([
  ['ClaimMissing', null, 'claims'],
  ['ClaimUnbound', { storageClass: 'fast' }],
  ['ClaimUnbound', { storageClass: '' }],
  ['ClaimUnbound', { storageClass: 'no-such-class' }, 'storageClasses'],
  ['ClaimUnbound', { storageClass: 'local', volume: 'disk' }],
  ['ClaimDeleted', { ...BOUND, terminating: true }],
  ['ClaimLost', { ...BOUND, phase: 'Lost' }],
  ['ClaimLost', BOUND, 'volumes'],
])('refuses with %s for the claim %j, unless it would only be guessing', (reason, claim, part) => {
  const state = stateWith(NODES, withClaim(claim));
  expect(replay(podWith(POD), state).refusals).toEqual([{ reason, claim: 'data' }]);
  if (!part) return;
  const unsure = replay(podWith(POD), { ...state, lacks: [{ part, reason: 'NotRecorded' }] });
  expect(unsure).toMatchObject({ refusals: [], notReplayed: expect.arrayContaining(['VolumeBinding']) });
});

it.each([{ nodeAffinity: inZone('a') }, { labels: { [ZONE]: 'a' } }])('says where the volume %j is', (disk) => {
  const facts = { claim: 'data', volume: 'disk', key: ZONE, wanted: `${ZONE}=a`, found: 'b' };
  expect(replay(podWith(POD), stateWith(NODES, withClaim(BOUND, { disk })))).toMatchObject({
    verdicts: [{ obstacles: [] }, { obstacles: [{ category: 'Volume', ...facts }] }],
    notReplayed: ['NodeVolumeLimits'],
  });
});

it("reads a volume's old zone label, and lets a node without any such label pass", () => {
  const disk = { labels: { 'failure-domain.beta.kubernetes.io/zone': 'b__c' } };
  expect(fitting(POD, [...NODES, nodeWith('bare')], withClaim(BOUND, { disk }))).toEqual(['b', 'bare']);
});

it('rules out every node while another Pod mounts a ReadWriteOncePod claim', () => {
  const state = withClaim({ ...BOUND, accessModes: ['ReadWriteOncePod'] }, { disk: {} });
  const user = (namespace: string) => nodeWith('c', { tenants: [tenantWith({ namespace }, { claims: ['data'] })] });
  expect(fitting(POD, [...NODES, user('shop')], state)).toEqual([]);
  expect(fitting(POD, [...NODES, user('etl')], state)).toEqual(['a', 'b', 'c']);
});

it('provisions only where the class allows, and on the node that was selected', () => {
  expect(fitting(POD, NODES, withClaim({ storageClass: 'zonal' }))).toEqual(['a']);
  expect(fitting(POD, NODES, withClaim({ storageClass: 'zonal', selectedNode: 'b' }))).toEqual([]);
});

it('gives each waiting claim a free volume of its own that is large enough', () => {
  const free = (zone: string, capacity: number) => ({
    storageClass: 'local',
    phase: 'Available',
    capacity,
    nodeAffinity: inZone(zone),
  });
  const wish = { storageClass: 'local', size: 10 };
  const state = withClaim(wish, { large: free('a', 10), small: free('b', 9) });
  expect(obstaclesOf(POD, NODES, state)).toEqual([[], [{ category: 'Volume', resource: null, claim: 'data' }]]);
  expect(fitting(POD, NODES, { ...state, lacks: [{ part: 'volumes', reason: 'Gap' }] })).toEqual(['a', 'b']);
  const claims = byName('claim', { data: wish, logs: wish });
  expect(fitting({ volumeClaims: ['data', 'logs'] }, NODES, { ...state, claims })).toEqual([]);
});

it('tells of a device claim only whether it exists and where it was allocated', () => {
  const replayed = (claims: object) =>
    replay(podWith({ claims: ['gpu'] }), stateWith(NODES, { resourceClaims: byName('resourceClaim', { ...claims }) }));
  expect(replayed({}).refusals).toEqual([{ reason: 'DeviceClaimMissing', claim: 'gpu' }]);
  expect(replayed({ gpu: {} })).toMatchObject({ refusals: [], notReplayed: ['DynamicResources'] });
  expect(replayed({ gpu: { allocated: true, nodeAffinity: inZone('a') } })).toMatchObject({
    verdicts: [{ obstacles: [] }, { obstacles: [{ category: 'DeviceClaim', claim: 'gpu' }] }],
    notReplayed: [],
  });
});

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { REASON_CATEGORIES } from '../../../libs/domain/entry.js';
import { blockerOf, parseFailure } from '../../../libs/domain/messages/index.js';

const categoriesOf = (message) => parseFailure(message).reasons.map(({ category }) => category);
const nodes = (text) => `0/9 nodes are available: ${text}.`;
const kai = (text) => `no nodes with enough resources were found: ${text}.`;
const NO_MIG = "node(s) didn't have enough of mig profile: nvidia.com/mig-1g.5gb";

describe('parseFailure', () => {
  it('keeps the filters apart from the notes and the preemption', () => {
    const message = `${nodes('2 Insufficient nvidia.com/gpu, 7 node(s) had untolerated taint(s)')} no new claims to deallocate, preemption: ${nodes('9 Preemption is not helpful for scheduling')}`;
    expect(parseFailure(message)).toEqual({
      totalNodes: 9,
      preemption: 'NotHelpful',
      reasons: [
        { category: 'InsufficientResource', nodes: 2, resource: 'nvidia.com/gpu', text: 'Insufficient nvidia.com/gpu' },
        { category: 'Taint', nodes: 7, text: 'node(s) had untolerated taint(s)' },
      ],
    });
  });

  it.each([
    [nodes('1 rejected due to timeout after waiting 5m0s at plugin GangScheduling'), ['Gang']],
    ['pod group is unschedulable, minCount (4) cannot be satisfied: 2 scheduled, 1 remaining', ['Gang']],
    [
      `0/2 placements are available, first placement status: ${nodes('9 Insufficient cpu')}`,
      ['Gang', 'InsufficientResource'],
    ],
    [nodes('podGroup ml/train failed recently'), ['Gang']],
    [
      `${nodes('9 Insufficient cpu')} PodGroup ml/a gets rejected due to Pod b is unschedulable even after PostFilter`,
      ['InsufficientResource'],
    ],
    [nodes('Pod ml/a is rejected in PreFilter because ElasticQuota ml is more than Max'), ['Quota']],
    [
      'In hyperNode s0: 0/3 nodes are unavailable: 1 node(s) pod number exceeded, 2 node(s) were unschedulable.',
      ['InsufficientResource', 'NodeUnschedulable'],
    ],
    [
      "Node-Pool 'a': no nodes with enough resources were found: 1 node(s) had untolerated taint(s). \n2 node(s) didn't have enough resources: GPUs.",
      ['Taint', 'InsufficientResource'],
    ],
    [
      nodes(
        '9 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod',
      ),
      ['Volume'],
    ],
    [nodes("9 node(s) didn't match Pod's required features"), ['DeclaredFeature']],
    [nodes('request gpu: device class big does not exist'), ['DeviceClaim']],
    [nodes('pod affinity terms conflict'), ['NodeAffinity']],
    [nodes('9 node(s) had untolerated taint {gang-scheduling: volume}'), ['Taint']],
    [nodes('9 Insufficient example.com/elasticquota'), ['InsufficientResource']],
    [nodes('persistentvolumeclaim "resourceclaim-0" not found'), ['Volume']],
    [nodes('9 cannot fit resource'), ['DeviceClaim']],
    [nodes('9 timed out trying to allocate devices'), ['DeviceClaim']],
    [
      nodes(
        'pod level request for cpu is insufficient to cover the aggregated container and node-allocatable DRA requests',
      ),
      ['DeviceClaim'],
    ],
    [`${nodes('9 Insufficient cpu')} deallocation and deletion of ResourceClaims completed`, ['InsufficientResource']],
    [nodes('1 waiting for composite pod group "a" tree to meet quorum'), ['Gang']],
    ['failed to schedule other pod from a pod group: EOF', ['Gang']],
    ['no feasible placements found', ['Gang']],
    [kai('1 node has NotReady condition. \n2 node is unschedulable'), ['NodeCondition', 'NodeUnschedulable']],
    [
      `Resources were not found for pod ml/a due to: ${kai(`1 node(s) had untolerated taint(s). \n2 ${NO_MIG}`)}`,
      ['Taint', 'InsufficientResource'],
    ],
    [
      `Resources were found for 1 pods from all sub-groups while sub-group a requires 2 pods for gang scheduling. Additional pods cannot be scheduled in this sub-group due to: ${kai(`2 ${NO_MIG}`)}`,
      ['Gang', 'InsufficientResource'],
    ],
    ["Queue 'research' does not exist", ['Other']],
    ["topology racks, requirement rack couldn't be satisfied for job <ml/a>", ['Gang']],
    ['the moon is full', ['Other']],
    ['', ['Other']],
  ])('reads %j', (message, categories) => {
    expect(categoriesOf(message)).toEqual(categories);
  });

  it.each([
    [kai(`3 ${NO_MIG}`), 'nvidia.com/mig-1g.5gb'],
    [
      kai("3 node(s) didn't have enough resources: memory. Not enough resources due to pod overhead resources"),
      'memory',
    ],
    [
      'Scheduling conditions were not met for pod ml/a:\nMaxNodePoolResources: The pod ml/a requires GPU: 9. Max GPU resources available in a single node in the default node-pool is topped at 8.',
      'GPU',
    ],
  ])('names the resource in %j', (message, resource) => {
    expect(parseFailure(message).reasons).toMatchObject([{ category: 'InsufficientResource', resource }]);
  });

  it('knows a preemption that found a place', () => {
    const message = `${nodes('9 Insufficient cpu')} preemption: found a potential placement for pod on node a, preempting 1 victims`;
    expect(parseFailure(message).preemption).toBe('Found');
  });

  it.each(['.', '1', ' ', ', 1 a', '. PodGroup x', '. \n'])('gives a bounded answer for a megabyte of %j', (piece) => {
    const { reasons } = parseFailure(nodes(`1 ${piece.repeat(1e6 / piece.length)}x`));
    expect(reasons.length).toBeLessThanOrEqual(256);
  });

  it('gives a reason for any text', () => {
    const piece = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('0/3 nodes are available: ', ' preemption: ', ', 2 ', '. ', 'Insufficient '),
    );
    const property = fc.property(fc.array(piece), (pieces) => {
      expect(REASON_CATEGORIES).toContain(blockerOf(parseFailure(pieces.join('')).reasons)?.category);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('blockerOf', () => {
  it.each([
    ["1 Insufficient cpu, 8 node(s) didn't match Pod's node affinity/selector", 'Insufficient cpu'],
    ['1 Insufficient cpu, 8 moons were full', 'Insufficient cpu'],
    ["1 moon was full, 8 node(s) didn't match Pod's node affinity/selector", 'moon was full'],
    [`1 ${NO_MIG}, 8 MIG job cannot be scheduled on non-MIG node`, NO_MIG],
    ['1 Insufficient cpu, 8 Insufficient memory', 'Insufficient memory'],
    [
      "1 node(s) had untolerated taint(s), 8 node(s) didn't satisfy plugin(s) [NodeAffinity]",
      'node(s) had untolerated taint(s)',
    ],
  ])('picks what stopped the closest nodes in %j', (text, blocker) => {
    expect(blockerOf(parseFailure(nodes(text)).reasons)?.text).toBe(blocker);
  });
});

it("leaves a group's note on preemption out of its reason", () => {
  const reason = 'minCount (4) cannot be satisfied: 2 scheduled, 1 remaining';
  const { reasons, preemption } = parseFailure(
    `${reason}, pod group preemption: found a placement for podgroup, preempting 2 victims`,
  );
  expect([reasons, preemption]).toMatchObject([[{ category: 'Gang', text: reason }], 'Found']);
});

import { expect, it } from 'vitest';
import { parseFailure } from '../../../libs/domain/messages/parse.js';
import { checkOf } from '../../../libs/domain/replay/check.js';
import type { Candidate, ClusterState, NodeInfo } from '../../../libs/domain/replay/model.js';
import { replay } from '../../../libs/domain/replay/replay.js';
import { byName, nodeWith, podWith, required, stateWith, tenantWith, term } from './builders.js';

const check = (message: string, pod: Partial<Candidate>, nodes: NodeInfo[], state?: Partial<ClusterState>) =>
  checkOf(replay(podWith(pod), stateWith(nodes, state)), parseFailure(message));
const of = (total: number, clauses: string) => `0/${total} nodes are available: ${clauses}.`;

const LARGE = { requests: { cpu: 2, memory: 2000 } };
const TAINTED = nodeWith('b', { taints: ['gpu=true:NoSchedule', 'spot:NoSchedule'] });
const ROOMY = nodeWith('c', { allocatable: { cpu: 9, memory: 9000, pods: 9 } });

it('counts a node under every reason of the first plugin that rejects it', () => {
  const message = of(2, '1 Insufficient cpu, 1 Insufficient memory, 1 node(s) had untolerated taint(s)');
  expect(check(message, LARGE, [nodeWith('a'), TAINTED])).toEqual({ check: 'agrees', differences: [] });
  expect(check(message, LARGE, [nodeWith('a'), nodeWith('b'), ROOMY]).differences).toEqual([
    { category: null, resource: null, scheduler: 2, replay: 3 },
    { category: 'InsufficientResource', resource: 'cpu', scheduler: 1, replay: 2 },
    { category: 'InsufficientResource', resource: 'memory', scheduler: 1, replay: 2 },
    { category: 'Taint', resource: null, scheduler: 1, replay: 0 },
  ]);
});

it('does not agree while the replay leaves a node that fits, though the counts are equal', () => {
  expect(check(of(2, '1 Insufficient cpu, 1 Insufficient memory'), LARGE, [nodeWith('a'), ROOMY])).toEqual({
    check: 'differs',
    differences: [{ category: null, resource: null, scheduler: 2, replay: 1 }],
  });
});

it('holds an older scheduler to the taint that it names', () => {
  expect(check(of(1, '1 node(s) had untolerated taint {gpu: true}'), {}, [TAINTED]).check).toBe('agrees');
  expect(check(of(1, '1 node(s) had untolerated taint {spot: }'), {}, [TAINTED]).check).toBe('differs');
});

it("tells the Pod's own anti-affinity from that of the Pods already there", () => {
  const pod = { affinity: { podAntiAffinity: required([term('host', { app: 'web' })]) } };
  const nodes = [nodeWith('a', { tenants: [tenantWith()] })];
  expect(check(of(1, "1 node(s) didn't match pod anti-affinity rules"), pod, nodes).check).toBe('agrees');
  expect(check(of(1, "1 node(s) didn't satisfy existing pods anti-affinity rules"), pod, nodes).check).toBe('differs');
});

it.each([
  [", 1 node(s) didn't satisfy plugin(s) [NodeAffinity]", 'agrees'],
  [", 1 node(s) didn't satisfy plugin(s) [InterPodAffinity NodeAffinity]", 'agrees'],
  [', 1 node is filtered out by the prefilter result', 'agrees'],
  [", 1 node(s) didn't match Pod's node affinity/selector", 'differs'],
])("takes the nodes that a DaemonSet's Pod does not name for%s: %s", (clause, verdict) => {
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: ['a'] }];
  const pod = { requests: { cpu: 2 }, affinity: { nodeAffinity: required({ nodeSelectorTerms: [{ matchFields }] }) } };
  expect(check(of(2, `1 Insufficient cpu${clause}`), pod, [nodeWith('a'), TAINTED]).check).toBe(verdict);
});

it("differs by an extender's reason", () => {
  expect(check(of(1, '1 no licence'), {}, [ROOMY])).toEqual({
    check: 'differs',
    differences: [{ category: 'Other', resource: null, scheduler: 1, replay: 0 }],
  });
});

it('compares refusals, by the claim where one is named', () => {
  const [pod, nodes] = [{ volumeClaims: ['data'] }, [ROOMY]];
  const unbound = of(1, 'pod has unbound immediate PersistentVolumeClaims');
  expect(check(unbound, pod, nodes, { claims: byName('claim', { data: {} }) }).check).toBe('agrees');
  expect(check(unbound, pod, nodes).check).toBe('differs');
  expect(check(unbound, pod, nodes, { lacks: [{ part: 'claims', reason: 'NotRecorded' }] }).check).toBe('unchecked');
  expect(check(of(1, 'persistentvolumeclaim "data" not found'), pod, nodes).check).toBe('agrees');
  expect(check(of(1, 'persistentvolumeclaim "logs" not found'), pod, nodes).check).toBe('differs');
  expect(check(of(1, '1 node(s) had untolerated taint(s)'), pod, [TAINTED]).check).toBe('differs');
});

it('agrees that there were no nodes only if nodes were recorded', () => {
  const message = 'no nodes available to schedule pods';
  expect(check(message, {}, []).check).toBe('agrees');
  expect(check(message, {}, [ROOMY]).check).toBe('differs');
  expect(check(message, {}, [], { lacks: [{ part: 'nodes', reason: 'NotRecorded' }] }).check).toBe('unchecked');
});

it('leaves unchecked what has no counts', () => {
  expect(check('pod group is unschedulable', {}, [ROOMY]).check).toBe('unchecked');
  expect(checkOf(replay(podWith(), stateWith([ROOMY])), null).check).toBe('unchecked');
});

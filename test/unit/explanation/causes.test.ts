import { describe, expect, it } from 'vitest';
import { diagnose } from '../../../libs/domain/explanation/diagnose.js';
import type { Candidate, ClusterState, NodeInfo } from '../../../libs/domain/replay/model.js';
import { stateWith } from '../replay/builders.js';
import { candidate, explained, GI, node, rule, spreadOver, tenant, using, ZONE } from './builders.js';

/** The cause, then the remedies. */
function told(pod: Partial<Candidate>, nodes: NodeInfo[], more: Partial<ClusterState> = {}, message?: string) {
  const { cause, remedies } = explained(candidate(pod), stateWith(nodes, more), message);
  return [`${cause?.kind}: ${cause?.message}`, ...remedies.map((remedy) => remedy.message)];
}

const web = (owner = 'web-new', more = {}) =>
  tenant({ labels: { app: 'web' }, workload: 'Deployment/web', owner, requests: { cpu: 1 }, ...more });
const OF_WEB = {
  labels: { app: 'web', 'pod-template-hash': 'new' },
  owners: [{ kind: 'ReplicaSet', name: 'web-new' }],
};
const inZone = (name: string, zone: string, more: Partial<NodeInfo> = {}) =>
  node(name, { ...more, labels: { [ZONE]: zone, pool: 'shop' } });
const object = { v: 1, cluster: 'test', uid: 'u', rv: '1' } as const;
const claims = (more: object): ClusterState['claims'] =>
  new Map([['data', { ...object, type: 'claim', namespace: 'shop', name: 'data', ...more }]]);

describe('the cause', () => {
  it('is the taint, not the GPUs that other nodes lack', () => {
    const gpus = node('gpu-1', { allocatable: { 'nvidia.com/gpu': 4 }, taints: ['gpu=yes:NoSchedule'] });
    const said = '0/2 nodes are available: 1 Insufficient nvidia.com/gpu, 1 node(s) had untolerated taint(s).';
    expect(told({ requests: { 'nvidia.com/gpu': 1 } }, [node('a'), gpus], {}, said)).toMatchInlineSnapshot(`
      [
        "Tainted: the one node that was large enough, gpu-1, had 4 nvidia.com/gpu idle, behind the taint gpu=yes:NoSchedule, which it does not tolerate",
        "tolerate gpu=yes:NoSchedule",
        "remove the taint gpu from gpu-1",
      ]
    `);
  });

  it('names each taint, and a toleration that just misses', () => {
    const gpus = (name: string, taint: string) => node(name, { allocatable: { 'nvidia.com/gpu': 4 }, taints: [taint] });
    const nodes = [gpus('a', 'team=ml:NoSchedule'), gpus('b', 'team=ml:NoSchedule'), gpus('c', 'upgrade:NoSchedule')];
    const pod = { requests: { 'nvidia.com/gpu': 1 }, tolerations: ['team=mll:NoSchedule'] };
    expect(told(pod, nodes)).toMatchInlineSnapshot(`
      [
        "Tainted: the cluster's 3 nodes had 12 nvidia.com/gpu idle, behind taints that it does not tolerate: team=ml:NoSchedule (2 nodes) and upgrade:NoSchedule (c); its toleration is for team=mll:NoSchedule",
        "tolerate team=ml:NoSchedule",
        "remove the taint team from a",
        "tolerate upgrade:NoSchedule",
        "remove the taint upgrade from c",
      ]
    `);
  });

  it('names the rule that left one zone, and what that zone lacked', () => {
    const nodes = [
      inZone('a', 'eu-1a', { tenants: [web(), web()] }),
      inZone('c', 'eu-1c', { tenants: [web(), ...using(2.5)] }),
      node('other'),
    ];
    const pod = { nodeSelector: { pool: 'shop' }, spread: spreadOver(ZONE) };
    expect(told(pod, nodes)).toMatchInlineSnapshot(`
      [
        "Full: its spread rule allowed only zone eu-1c, where the one node that matched pool=shop, c, was 500m cpu short",
        "request 500m cpu or less",
        "free 500m cpu on c",
        "allow a maxSkew of 2",
        "add a node like c",
      ]
    `);
    expect(explained(candidate(pod), stateWith(nodes)).funnel.map(({ nodes, text }) => `${nodes} ${text}`))
      .toMatchInlineSnapshot(`
      [
        "3 in all",
        "2 match pool=shop",
        "1 keeps the spread over zones",
        "0 have 1 cpu free",
      ]
    `);
  });

  it('gives the requirement that no node meets, and the values that nodes have', () => {
    const nodes = [node('a', { labels: { disk: 'ssd', pool: 'x' } }), node('b', { labels: { pool: 'y' } })];
    expect(told({ nodeSelector: { disk: 'sdd', pool: 'x' } }, nodes)).toMatchInlineSnapshot(`
      [
        "NoMatchingNode: no node matched disk=sdd; the only value of disk was ssd",
        "select disk=ssd",
        "label a disk=sdd",
      ]
    `);
    expect(told({ nodeSelector: { disk: 'ssd', pool: 'y' } }, nodes)).toMatchInlineSnapshot(`
      [
        "NoMatchingNode: no node matched all that it asks of a node; the closest, a, did not match pool=y",
        "select pool=x",
        "label a pool=y",
      ]
    `);
  });

  it('holds a request against the largest node, even when that is full', () => {
    const nodes = [node('a'), node('big', { allocatable: { memory: 32 * GI }, tenants: using(4) })];
    expect(told({ requests: { cpu: 1, memory: 64 * GI } }, nodes)).toMatchInlineSnapshot(`
      [
        "TooLarge: it asks for 64Gi memory, and the largest of the cluster's 2 nodes, big, had only 32Gi memory in all",
      ]
    `);
    expect(told({ requests: { 'nvidia.com/gpu': 1 } }, nodes)).toMatchInlineSnapshot(`
      [
        "TooLarge: it asks for 1 nvidia.com/gpu, and the cluster's 2 nodes had none",
      ]
    `);
  });

  it('tells scattered room from a full pool, at a quarter of the whole', () => {
    const pool = (held: number) => ['a', 'b', 'c'].map((name) => node(name, { tenants: using(held) }));
    expect(told({ requests: { cpu: 2 } }, pool(2.9))).toMatchInlineSnapshot(`
      [
        "Fragmented: the cluster's 3 nodes had 3300m cpu free among them, but none had the 2 cpu that it needs; the closest, a, was 900m cpu short",
        "request 1100m cpu or less",
        "free 900m cpu on a",
        "add a node like a",
      ]
    `);
    expect(told({ requests: { cpu: 2 } }, pool(3))).toMatchInlineSnapshot(`
      [
        "Full: the cluster's 3 nodes had no room for it; the closest, a, was 1 cpu short",
        "request 1 cpu or less",
        "free 1 cpu on a",
        "add a node like a",
      ]
    `);
    expect(told({}, [node('a', { allocatable: { pods: 1 }, tenants: using(1) })])).toMatchInlineSnapshot(`
      [
        "Full: the cluster's only node, a, had no Pod slot left",
        "free 1 Pod slot on a",
        "add a node like a",
      ]
    `);
  });

  it('does not speak of more room than a node has, while one Pod leaves it and another is nominated to it', () => {
    expect(told({ requests: { cpu: 2 } }, [node('a', { tenants: using(3), nominated: using(4) })]))
      .toMatchInlineSnapshot(`
      [
        "Full: the cluster's only node, a, had no cpu free",
        "add a node like a",
      ]
    `);
  });

  it("counts Kubernetes' own taints as the death or the cordon that they stand for", () => {
    expect(told({}, [node('a', { taints: ['node.kubernetes.io/unreachable:NoSchedule'] })])).toMatchInlineSnapshot(`
      [
        "NodeDown: the cluster's only node, a, was down",
        "bring a back up",
        "add a node like a",
      ]
    `);
    expect(told({}, [node('a', { cordoned: true, taints: ['node.kubernetes.io/unschedulable:NoSchedule'] })]))
      .toMatchInlineSnapshot(`
      [
        "Cordoned: the cluster's only node, a, was cordoned",
        "uncordon a",
        "add a node like a",
      ]
    `);
  });

  it('names the Pods in the way by workload', () => {
    const affinity = rule('podAntiAffinity', 'web');
    const old = ['a', 'b'].map((name) => node(name, { tenants: [web('web-old', { affinity })] }));
    expect(told({ ...OF_WEB, affinity }, old)).toMatchInlineSnapshot(`
      [
        "PodAntiAffinity: its anti-affinity allows no other Pod with app=web on its node, and the cluster's 2 nodes were taken by 2 Pods of its own Deployment's other revision, ReplicaSet web-old",
        "remove the Pod that keeps it off a",
        "add a node like a",
      ]
    `);
    const proxy = tenant({ workload: 'DaemonSet/proxy', hostPorts: ['80/TCP'] });
    expect(told({ hostPorts: ['80/TCP'] }, [node('a', { tenants: [proxy] })])).toMatchInlineSnapshot(`
      [
        "PortTaken: the cluster's only node, a, had host port 80/TCP in use, by 1 Pod of DaemonSet proxy",
        "do without host port 80/TCP",
      ]
    `);
    expect(told({ affinity: rule('podAffinity', 'db') }, [node('a'), node('b')])).toMatchInlineSnapshot(`
      [
        "PodAffinity: it must share a node with a Pod that has app=db, and the cluster's 2 nodes had none on them",
        "make its Pod affinity by node a preference",
      ]
    `);
  });

  it('says where a claim is tied, or why it has no volume', () => {
    const nodeAffinity = {
      nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['eu-1b'] }] }],
    };
    const volumes: ClusterState['volumes'] = new Map([['pv', { ...object, type: 'volume', name: 'pv', nodeAffinity }]]);
    const [pod, nodes] = [{ volumeClaims: ['data'] }, [inZone('a', 'eu-1a'), inZone('c', 'eu-1c')]];
    expect(told(pod, nodes, { volumes, claims: claims({ volume: 'pv', phase: 'Bound' }) })).toMatchInlineSnapshot(`
      [
        "VolumeUnreachable: its claim data is tied to zone eu-1b, and the cluster's 2 nodes were in eu-1a and eu-1c",
      ]
    `);
    expect(told(pod, nodes, { claims: claims({ storageClass: 'fast' }) })).toMatchInlineSnapshot(`
      [
        "ClaimUnbound: its claim data had no volume, since its StorageClass fast did not exist",
        "give the claim data a volume",
      ]
    `);
  });

  it('comes before any node for a gate, a scheduler that never acts, and an empty cluster', () => {
    expect(told({ gates: ['example.com/review'] }, [node('a')])).toMatchInlineSnapshot(`
      [
        "Gated: it was held by the scheduling gate example.com/review",
        "remove the gate example.com/review",
      ]
    `);
    expect(told({}, [])).toMatchInlineSnapshot(`
      [
        "NoNodes: the cluster had no nodes",
      ]
    `);
    const { cause } = diagnose(candidate({ scheduler: 'typo' }), stateWith([node('a')]), {
      failure: null,
      schedulerActs: false,
    });
    expect(cause?.kind).toBe('NoScheduler');
  });
});

describe('where the record and the scheduler disagree', () => {
  const full = node('a', { labels: { pool: 'shop' }, tenants: using(4) });
  const pod = { nodeSelector: { pool: 'shop' } };
  const said = (clauses: string) => `0/3 nodes are available: ${clauses}.`;

  it('does not blame a taint that the scheduler ignores', () => {
    const tainted = { ...full, taints: ['x:NoSchedule'] };
    expect(told(pod, [tainted], {}, '0/1 nodes are available: 1 Insufficient cpu.')).toMatchInlineSnapshot(`
      [
        "Other: it was blocked by insufficient cpu",
      ]
    `);
  });

  it('quotes an extender that refused the node with room', () => {
    const message = '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had no licence.';
    expect(told({}, [full, node('b')], {}, message)).toMatchInlineSnapshot(`
      [
        "Other: it was blocked by "node(s) had no licence" on 1 node, and elsewhere by insufficient cpu",
      ]
    `);
  });

  it('keeps the cause if the only node missing is one that did not match, but offers no remedy', () => {
    const message = said("1 Insufficient cpu, 2 node(s) didn't match Pod's node affinity/selector");
    expect(explained(candidate(pod), stateWith([full, node('b')]), message)).toMatchObject({
      check: 'differs',
      cause: { kind: 'Full' },
      remedies: [],
    });
  });

  it('drops the cause if the node missing might have matched', () => {
    const message = said('1 Insufficient cpu, 2 node(s) had untolerated taint(s)');
    const nodes = [full, node('b', { taints: ['x:NoSchedule'] })];
    expect(explained(candidate(pod), stateWith(nodes), message)).toMatchObject({
      cause: { kind: 'Other' },
      replayed: false,
    });
  });

  it('does not take nodes or classes that were not recorded for ones that did not exist', () => {
    const lacks = (part: 'nodes' | 'storageClasses') => ({ lacks: [{ part, reason: 'NotRecorded' as const }] });
    expect(told({}, [], lacks('nodes'))).toMatchInlineSnapshot(`
      [
        "Other: no node is on record for that time",
      ]
    `);
    const state = { ...lacks('storageClasses'), claims: claims({ storageClass: 'fast' }) };
    const message = '0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.';
    expect(told({ volumeClaims: ['data'] }, [node('a')], state, message)).toMatchInlineSnapshot(`
      [
        "ClaimUnbound: its claim data had no volume",
      ]
    `);
  });
});

describe('what else a cause names', () => {
  const full = inZone('a', 'eu-1a', { tenants: using(4) });
  const dead = { taints: ['node.kubernetes.io/unreachable:NoSchedule'] };
  const message = (...args: Parameters<typeof told>): string => told(...args)[0]!;

  it('is the nodes that were down or cordoned', () => {
    expect(message({}, [full, node('b', dead), node('c', { cordoned: true })])).toMatch(
      /^Full: .* had no cpu free; b was down; c was cordoned$/,
    );
  });

  it('is the devices that stood idle behind a taint, but not a node that was never meant for it', () => {
    const gpus = { 'nvidia.com/gpu': 4 };
    const taken = node('a', { allocatable: gpus, tenants: [tenant({ requests: gpus })] });
    const reserved = node('b', { allocatable: gpus, taints: ['team=ml:NoSchedule'] });
    expect(message({ requests: gpus }, [taken, reserved])).toContain(
      '; b had 4 nvidia.com/gpu idle, behind the taint team=ml:NoSchedule',
    );
    expect(message({}, [full, reserved])).not.toContain('team=ml');
  });

  it('is what a spread rule measures against', () => {
    const nodes = [inZone('a', 'eu-1a', { tenants: [web()] }), inZone('b', 'eu-1b', { tenants: [web()] })];
    expect(message({ spread: [{ ...spreadOver(ZONE)[0], minDomains: 3 }] }, nodes)).toContain(
      'since minDomains asks for 3 and there were only 2',
    );
    expect(message({ spread: spreadOver(ZONE) }, [...nodes, inZone('c', 'eu-1c', dead)])).toContain(
      'since zone eu-1c had fewer of its Pods; c was down',
    );
  });

  it.each([
    ['kubernetes.io/no-provisioner', {}, /^VolumeUnreachable: .*its StorageClass disks makes none$/],
    ['disks.example.com', { selectedNode: 'a' }, /^ClaimUnbound: .*no volume yet from disks.example.com/],
  ])('is the class of a claim that waits for its Pod, with %s', (provisioner, claim, words) => {
    const disks = {
      ...object,
      type: 'storageClass',
      name: 'disks',
      provisioner,
      volumeBindingMode: 'WaitForFirstConsumer',
    } as const;
    const more = { claims: claims({ storageClass: 'disks', ...claim }), storageClasses: new Map([['disks', disks]]) };
    expect(message({ volumeClaims: ['data'] }, [node('a')], more)).toMatch(words);
  });

  it('stands where only a node of another pool has been tainted since', () => {
    const nodes = [inZone('a', 'eu-1a', { taints: ['repair:NoSchedule'] }), node('b', dead), node('c')];
    const said = (unmatched: number, rest: string) =>
      `0/3 nodes are available: ${unmatched} node(s) didn't match Pod's node affinity/selector, ${rest}.`;
    const kindFor = (words: string) =>
      explained(candidate({ nodeSelector: { pool: 'shop' } }), stateWith(nodes), words);
    expect(kindFor(said(2, '1 node(s) had untolerated taint(s)'))).toMatchObject({
      check: 'differs',
      cause: { kind: 'Tainted', node: 'a' },
    });
    expect(kindFor(said(2, '1 Insufficient cpu')).cause!.kind).toBe('Other');
  });

  it('offers no way onto a node that an autoscaler is removing', () => {
    const leaving = node('b', { taints: ['ToBeDeletedByClusterAutoscaler=1:NoSchedule'] });
    expect(told({}, [full, leaving]).slice(1)).toEqual(['free 1 cpu on a', 'add a node like a']);
  });
});

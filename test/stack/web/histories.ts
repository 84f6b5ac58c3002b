import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { podLine } from '../../store/api/story.js';

const at = (second: number) => new Date(Date.UTC(2026, 0, 5, 10, 0, second)).toISOString().replace('.000', '');

const lineOf = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;

const boundAt = (second: number) => [{ type: 'PodScheduled', status: 'True', lastTransitionTime: at(second) }];

/** A gang of two, whose second member fails and is replaced. */
export function restartedGang(): string {
  const metadata = { labels: { 'scheduling.x-k8s.io/pod-group': 'retried' } };
  const member = (rank: number, second: number, type: string, status = {}) =>
    podLine(
      'ml',
      `rank-${rank}`,
      second,
      { metadata, spec: { nodeName: 'node-r' }, status: { conditions: boundAt(second + 1), ...status } },
      type,
    );
  const terminated = { exitCode: 1, reason: 'Error', startedAt: at(4), finishedAt: at(20) };
  return [
    lineOf('ADDED', {
      apiVersion: 'scheduling.x-k8s.io/v1alpha1',
      kind: 'PodGroup',
      metadata: {
        namespace: 'ml',
        name: 'retried',
        uid: 'uid-retried',
        resourceVersion: '3',
        creationTimestamp: at(0),
      },
      spec: { minMember: 2 },
    }),
    member(0, 1, 'ADDED'),
    member(1, 2, 'ADDED'),
    member(1, 2, 'MODIFIED', { phase: 'Failed', containerStatuses: [{ name: 'main', state: { terminated } }] }),
    member(2, 30, 'ADDED'),
  ].join('');
}

/** Two Pods lack cpu: shop/early from second 0 to 10, and shop/late from 25 to 50. */
export function twoWaits(): string {
  const message = '0/1 nodes are available: 1 Insufficient cpu.';
  const wait = (name: string, from: number, to: number) => {
    const failing = {
      type: 'PodScheduled',
      status: 'False',
      reason: 'Unschedulable',
      message,
      lastTransitionTime: at(from),
    };
    return (
      podLine('shop', name, from, { status: { conditions: [failing] } }, 'ADDED') +
      podLine('shop', name, from, { spec: { nodeName: 'node-a' }, status: { conditions: boundAt(to) } })
    );
  };
  return wait('early', 0, 10) + wait('late', 25, 50);
}

/** A node with two GPUs is cordoned at second 20, and the Pod that held one of them is evicted at 30. */
export function drainedNode(): string {
  const node = (type: string, resourceVersion: string, second: number, spec: object) =>
    lineOf(type, {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: 'gpu-1', uid: 'uid-gpu-1', resourceVersion, creationTimestamp: at(0) },
      spec,
      status: {
        allocatable: { cpu: '4', 'nvidia.com/gpu': '2' },
        conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: at(0), lastHeartbeatTime: at(second) }],
      },
    });
  const spec = {
    nodeName: 'gpu-1',
    containers: [{ name: 'main', resources: { requests: { 'nvidia.com/gpu': '1' } } }],
  };
  const evicted = {
    type: 'DisruptionTarget',
    status: 'True',
    reason: 'EvictionByEvictionAPI',
    lastTransitionTime: at(30),
  };
  const cordon = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule', timeAdded: at(20) };
  const leaving = { deletionTimestamp: at(30), deletionGracePeriodSeconds: 0 };
  return [
    node('ADDED', '1', 0, {}),
    podLine(
      'ml',
      'trainer',
      1,
      { metadata: { resourceVersion: '2' }, spec, status: { conditions: boundAt(2) } },
      'ADDED',
    ),
    node('MODIFIED', '3', 20, { unschedulable: true, taints: [cordon] }),
    podLine('ml', 'trainer', 1, { metadata: leaving, spec, status: { conditions: [...boundAt(2), evicted] } }),
  ].join('');
}

/** One story of the recording of Kueue, whose namespace and cluster-wide objects are named after it. */
export function kueueStory(story: string): string {
  const folder = new URL('../../fixtures/recordings/kueue/', import.meta.url);
  const isOfStory = (line: string): boolean => {
    const { namespace, name } = JSON.parse(line).object.metadata;
    return namespace ? namespace === story : name?.startsWith(story);
  };
  return readdirSync(folder)
    .filter((file) => file.endsWith('.watch.jsonl.gz'))
    .flatMap((file) =>
      gunzipSync(readFileSync(new URL(file, folder)))
        .toString()
        .split('\n'),
    )
    .filter((line) => line && isOfStory(line))
    .join('\n');
}

// A large cluster in which every node is nearly full. Its Pods have only the fields that podtrail keeps.
import { closeSync, openSync, writeSync } from 'node:fs';
import { nodeObject, uidOf } from './objects.js';

export const PODS_A_NODE = 30;
const REPLICAS = 50;
const ZONE = 'topology.kubernetes.io/zone';
const START_MS = Date.parse('2026-03-01T00:00:00Z');

const dayAt = (day: number, ms = 0) => new Date(START_MS + day * 86_400_000 + ms).toISOString();
const whole = (time: string) => `${time.slice(0, 19)}Z`;
const owner = (kind: string, name: string) => [
  { apiVersion: 'apps/v1', kind, name, uid: uidOf(name), controller: true },
];
const asking = (cpu: string) => [{ name: 'main', resources: { requests: { cpu, memory: '1Gi' } } }];

/** Of ten workloads, two are StatefulSets with claims, one is an indexed Job, and two keep their Pods apart. */
function templateOf(app: string, kind: number, replica: number) {
  const name = `${app}-${replica}`;
  if (kind < 2) {
    const labels = { 'statefulset.kubernetes.io/pod-name': name, 'apps.kubernetes.io/pod-index': `${replica}` };
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: `data-${name}` } }];
    return { name, labels, ownerReferences: owner('StatefulSet', app), spec: { volumes } };
  }
  if (kind === 2) {
    const labels = { 'batch.kubernetes.io/job-name': app, 'batch.kubernetes.io/job-completion-index': `${replica}` };
    return { name, labels, ownerReferences: owner('Job', app), spec: {} };
  }
  const apart = [{ labelSelector: { matchLabels: { app } }, topologyKey: 'kubernetes.io/hostname' }];
  const spec =
    kind < 5 ? { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } } : {};
  return { name, labels: { 'pod-template-hash': 'abc' }, ownerReferences: owner('ReplicaSet', `${app}-abc`), spec };
}

/** Writes saved watches of one cluster. Call its methods in the order of their days. */
export class FullCluster {
  private rv: number;

  constructor(readonly nodes: number) {
    this.rv = nodes;
  }

  static write(file: string, ...parts: Iterable<object>[]): string {
    const fd = openSync(file, 'w');
    for (const part of parts) for (const message of part) writeSync(fd, `${JSON.stringify(message)}\n`);
    closeSync(fd);
    return file;
  }

  *joining(): Generator<object> {
    for (let index = 0; index < this.nodes; index++)
      yield { type: 'ADDED', object: nodeObject(index, START_MS - 60_000) };
  }

  /** Pods that fill the nodes from one day on, in their last state. */
  *tenants(from: number, until?: number): Generator<object> {
    for (let index = 0; index < this.nodes * PODS_A_NODE; index++) {
      const workload = Math.floor(index / REPLICAS);
      const [app, namespace, born] = [`app-${from}-${workload}`, `team-${workload % 200}`, whole(dayAt(from, index))];
      const { labels, spec, ...named } = templateOf(app, workload % 10, index % REPLICAS);
      const deletion = until && { deletionTimestamp: whole(dayAt(until)), deletionGracePeriodSeconds: 0 };
      const metadata = {
        ...named,
        ...this.versionOf(named.name, namespace, born),
        ...deletion,
        labels: { app, 'app.kubernetes.io/name': app, 'app.kubernetes.io/part-of': namespace, ...labels },
      };
      const conditions = [{ type: 'PodScheduled', status: 'True', lastTransitionTime: born }];
      const object = {
        kind: 'Pod',
        apiVersion: 'v1',
        metadata,
        spec: { ...spec, nodeName: `node-${index % this.nodes}`, containers: asking('2') },
        status: { phase: 'Running', conditions },
      };
      yield { type: until ? 'DELETED' : 'ADDED', object };
    }
  }

  /** A Deployment whose Pods fit nowhere, each from its creation to its failure. They are named `APP-0` and so on. */
  *pending(app: string, replicas: number, day: number): Generator<object> {
    const message = `0/${this.nodes} nodes are available: ${this.nodes} Insufficient cpu.`;
    const spread = {
      maxSkew: 1,
      topologyKey: ZONE,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app } },
    };
    const spec = {
      containers: asking('8'),
      nodeSelector: { 'node-pool': 'general' },
      topologySpreadConstraints: [spread],
    };
    for (let replica = 0; replica < replicas; replica++) {
      const [name, at] = [`${app}-${replica}`, dayAt(day, 50 * replica)];
      const own = { labels: { app, 'pod-template-hash': 'abc' }, ownerReferences: owner('ReplicaSet', `${app}-abc`) };
      const pod = (status: object) => {
        const metadata = { ...this.versionOf(name, 'shop', whole(at)), ...own };
        return { kind: 'Pod', apiVersion: 'v1', metadata, spec, status: { phase: 'Pending', ...status } };
      };
      const made = pod({});
      yield { type: 'ADDED', object: made };
      const { uid, resourceVersion } = made.metadata;
      const event = {
        kind: 'Event',
        apiVersion: 'events.k8s.io/v1',
        metadata: this.versionOf(`${name}.1`, 'shop', whole(at)),
        eventTime: at.replace('Z', '000Z'),
        reportingController: 'default-scheduler',
        reason: 'FailedScheduling',
        regarding: { kind: 'Pod', namespace: 'shop', name, uid, resourceVersion },
        note: message,
      };
      yield { type: 'ADDED', object: event };
      const failed = {
        type: 'PodScheduled',
        status: 'False',
        reason: 'Unschedulable',
        message,
        lastTransitionTime: whole(at),
      };
      yield { type: 'MODIFIED', object: pod({ conditions: [failed] }) };
    }
  }

  private versionOf(name: string, namespace: string, creationTimestamp: string) {
    return { name, namespace, uid: uidOf(name), resourceVersion: String(++this.rv), creationTimestamp };
  }
}

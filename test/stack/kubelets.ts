import { setMaxListeners } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/wait.js';
import { KubeError, type Kube, type KubeObject, type NodeOptions } from './kube.js';

const HEARTBEAT_MS = 2000;
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';

export interface KubeletOptions {
  /** How long a bound Pod takes to be ready: no time, unless given. Null leaves it to the test. */
  startMs?(pod: KubeObject): number | null;
  /** How long a terminating Pod takes to stop: no time, unless given. Null leaves it terminating. */
  stopMs?(pod: KubeObject): number | null;
}

const renewal = (): object => ({ renewTime: new Date().toISOString().replace('Z', '000Z') });

const hasEnded = (pod: KubeObject): boolean => ['Succeeded', 'Failed'].includes(pod.status.phase);

/**
 * Stands in for the kubelets of the nodes that `join`: it renews their leases, starts the Pods bound to them, and ends
 * those that terminate. `Kube.finish` ends a Pod's run, with any exit code.
 */
export class Kubelets {
  private readonly alive = new Set<string>();
  private readonly pods = new Map<string, KubeObject>();
  private readonly begun = new Set<string>();
  private readonly stopping = new AbortController();
  private readonly tasks = new Set<Promise<void>>();
  private failure: unknown;

  constructor(
    private readonly kube: Kube,
    private readonly options: KubeletOptions = {},
  ) {
    setMaxListeners(0, this.stopping.signal);
    this.spawn(() => this.watch());
    this.spawn(() => this.beat());
  }

  /** Registers a node, and waits until the controllers have lifted the taint that every new node gets. */
  async join(name: string, options?: NodeOptions): Promise<KubeObject> {
    await this.kube.createNode(name, options);
    // If the controller first sees a lease that has no time, it never takes that node for dead.
    await this.kube.kubelet(name).post(LEASES, { metadata: { name }, spec: { holderIdentity: name, ...renewal() } });
    this.keepAlive(name);
    const untainted = async (): Promise<KubeObject> => {
      const node = await this.kube.get(`/api/v1/nodes/${name}`);
      return node.spec.taints?.some(({ key }: KubeObject) => key === 'node.kubernetes.io/not-ready') ? null : node;
    };
    return eventually(untainted, { what: `${name} to be seen as ready` });
  }

  /** Its kubelet falls silent: no heartbeat, and none of its Pods starts or stops. */
  kill(name: string): void {
    this.alive.delete(name);
  }

  async revive(name: string): Promise<void> {
    const now = new Date().toISOString();
    const ready = { type: 'Ready', status: 'True', reason: 'KubeletReady', message: null };
    await this.kube.reportNode(name, { conditions: [{ ...ready, lastHeartbeatTime: now, lastTransitionTime: now }] });
    for (const pod of this.pods.values())
      if (pod.spec.nodeName === name) this.begun.delete(`start ${pod.metadata.uid}`);
    this.keepAlive(name);
  }

  /** Call it before the control plane stops. It throws what went wrong in the background, if anything did. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.tasks);
    if (this.failure) throw this.failure;
  }

  private keepAlive(name: string): void {
    this.alive.add(name);
    for (const pod of this.pods.values()) if (pod.spec.nodeName === name) this.sync(pod);
  }

  private spawn(work: () => Promise<unknown>): void {
    const run = async (): Promise<void> => {
      try {
        await work();
      } catch (error) {
        const isGone = error instanceof KubeError && [404, 409].includes(error.status);
        if (!isGone && !this.stopping.signal.aborted) this.failure ??= error;
      }
    };
    const task: Promise<void> = run().finally(() => this.tasks.delete(task));
    this.tasks.add(task);
  }

  private async beat(): Promise<void> {
    for (;;) {
      await sleep(HEARTBEAT_MS, undefined, { signal: this.stopping.signal });
      const spec = renewal();
      for (const name of this.alive) this.spawn(() => this.kube.kubelet(name).patch(`${LEASES}/${name}`, { spec }));
    }
  }

  private async watch(): Promise<void> {
    const { signal } = this.stopping;
    const stream = await this.kube.open('GET', '/api/v1/pods?watch=true&resourceVersion=0');
    try {
      if (signal.aborted) return;
      for await (const line of createInterface({ input: stream, signal })) {
        const { type, object: pod } = JSON.parse(line);
        if (type === 'DELETED') this.pods.delete(pod.metadata.uid);
        else this.sync(pod);
      }
    } finally {
      stream.on('error', () => {}).destroy();
    }
  }

  private sync(pod: KubeObject): void {
    const { uid, deletionTimestamp } = pod.metadata;
    const { startMs = () => 0, stopMs = () => 0 } = this.options;
    this.pods.set(uid, pod);
    if (!this.alive.has(pod.spec.nodeName)) return;
    if (deletionTimestamp) this.once('stop', pod, stopMs, (latest) => this.remove(latest));
    else if (!hasEnded(pod)) this.once('start', pod, startMs, (latest) => this.start(latest));
  }

  private once(
    step: string,
    pod: KubeObject,
    delayOf: (pod: KubeObject) => number | null,
    act: (latest: KubeObject) => Promise<void>,
  ): void {
    const key = `${step} ${pod.metadata.uid}`;
    if (this.begun.has(key)) return;
    const delayMs = delayOf(pod);
    if (delayMs === null) return;
    this.begun.add(key);
    this.spawn(async () => {
      await sleep(delayMs, undefined, { signal: this.stopping.signal });
      const latest = this.pods.get(pod.metadata.uid);
      if (latest && this.alive.has(latest.spec.nodeName)) await act(latest);
      else this.begun.delete(key);
    });
  }

  private async start(pod: KubeObject): Promise<void> {
    if (!pod.metadata.deletionTimestamp && !hasEnded(pod)) await this.kube.start(pod);
  }

  /** A kubelet gives a Pod a last phase before it removes it, and a Job waits for that. */
  private async remove(pod: KubeObject): Promise<void> {
    const { namespace, name, uid } = pod.metadata;
    const SIGTERM_EXIT = 143;
    if (!hasEnded(pod)) await this.kube.finish(pod, pod.spec.restartPolicy === 'Always' ? 0 : SIGTERM_EXIT);
    await this.kube
      .kubelet(pod.spec.nodeName)
      .delete(`/api/v1/namespaces/${namespace}/pods/${name}`, { gracePeriodSeconds: 0, preconditions: { uid } });
  }
}

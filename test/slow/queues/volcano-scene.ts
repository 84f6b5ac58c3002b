import type { KubeObject } from '../../stack/kube.js';
import { VOLCANO_API, VOLCANO_JOB_API } from '../../stack/services/volcano.js';
import { Scene, type Workers } from './scene.js';

export class VolcanoScene extends Scene {
  async queue(spec: object = {}, name = this.name): Promise<void> {
    await this.kube.create({ apiVersion: 'scheduling.volcano.sh/v1beta1', kind: 'Queue', metadata: { name }, spec });
    await this.queueIs('Open', name);
  }

  async queueIs(state: string, name = this.name): Promise<void> {
    const path = `${VOLCANO_API}/queues/${name}`;
    await this.until(`${name} to be ${state}`, async () => (await this.kube.get(path)).status?.state === state);
  }

  /** A node, and a queue that is named after the story. */
  async setUp(gpus = 8, queue?: object): Promise<void> {
    await this.node('a', gpus);
    await this.queue(queue);
  }

  vcjobPath(job = ''): string {
    return `${VOLCANO_JOB_API}/namespaces/${this.name}/jobs${job && `/${job}`}`;
  }

  /** A Volcano job that needs all its workers, unless `minAvailable` says otherwise. */
  job(name: string, workers: Workers & { minAvailable?: number } = {}): Promise<KubeObject> {
    const { pods = 2, minAvailable = pods, spec } = workers;
    const task = { name: 'worker', replicas: pods, minAvailable, maxRetry: 3, template: this.template(name, workers) };
    return this.kube.post(this.vcjobPath(), {
      apiVersion: 'batch.volcano.sh/v1alpha1',
      kind: 'Job',
      metadata: { name },
      spec: { queue: this.name, schedulerName: 'volcano', minAvailable, maxRetry: 3, tasks: [task], ...spec },
    });
  }

  async run(name: string, workers: Workers = {}): Promise<void> {
    await this.job(name, workers);
    await this.running(name, workers.pods);
  }

  /** Kubernetes' own Job, for which Volcano makes a PodGroup that needs two members. */
  plainJob(name: string, spec: object = {}): Promise<KubeObject> {
    const annotations = {
      'scheduling.volcano.sh/queue-name': this.name,
      'scheduling.volcano.sh/group-min-member': '2',
    };
    return this.batchJob(name, { spec, pod: { annotations, spec: { schedulerName: 'volcano' } } }, { annotations });
  }

  async jobIs(job: string, phase: string, retries = 0): Promise<void> {
    await this.until(`${job} to be ${phase}`, async () => {
      const { status } = await this.kube.get(this.vcjobPath(job));
      return status.state.phase === phase && (status.retryCount ?? 0) >= retries;
    });
  }

  /** Gives an order about the object at `path`, as `vcctl` does. */
  async command(action: string, path: string): Promise<void> {
    const { apiVersion, kind, metadata } = await this.kube.get(path);
    const target = { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
    const command = { apiVersion: 'bus.volcano.sh/v1alpha1', kind: 'Command', action, target };
    await this.kube.create({ ...command, metadata: { generateName: 'command-' } }, this.name);
  }
}

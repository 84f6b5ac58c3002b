import { conditionOf, type KubeObject, POOL_LABEL } from '../../stack/kube.js';
import { GPU } from '../../stack/recorder/demo-cluster.js';
import { KUEUE_API } from '../../stack/services/kueue.js';
import { Scene, type Workers } from './scene.js';

export const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';

interface QueueOptions {
  /** The ClusterQueue is named after the story and its LocalQueue `main`, unless this gives both a suffix. */
  id?: string;
  gpus?: number;
  /** Further fields of the GPUs' quota, and of the spec. */
  quota?: object;
  spec?: object;
}

interface JobOptions extends Workers {
  queue?: string;
  labels?: object;
  annotations?: object;
}

/** Each story has a flavor of its own, named after it, which stands for its nodes. */
export class KueueScene extends Scene {
  create(kind: string, name: string, spec: object = {}, namespace?: string): Promise<KubeObject> {
    return this.kube.create({ apiVersion: 'kueue.x-k8s.io/v1beta2', kind, metadata: { name, namespace }, spec });
  }

  flavor(): Promise<KubeObject> {
    return this.create('ResourceFlavor', this.name, { nodeLabels: { [POOL_LABEL]: this.name } });
  }

  /** A ClusterQueue's `resourceGroups`. Only GPUs are ever short. */
  quotas(gpus: number, quota?: object): object[] {
    const resources = [
      { name: 'cpu', nominalQuota: 64 },
      { name: GPU, nominalQuota: gpus, ...quota },
    ];
    return [{ coveredResources: ['cpu', GPU], flavors: [{ name: this.name, resources }] }];
  }

  async queue({ id, gpus = 8, quota, spec }: QueueOptions = {}): Promise<void> {
    const name = id ? `${this.name}-${id}` : this.name;
    const resourceGroups = this.quotas(gpus, quota);
    await this.create('ClusterQueue', name, { namespaceSelector: {}, resourceGroups, ...spec });
    await this.create('LocalQueue', id ?? 'main', { clusterQueue: name }, this.name);
  }

  /** A node of 8 GPUs, its flavor and a queue. */
  async setUp(options?: QueueOptions): Promise<void> {
    await this.node();
    await this.flavor();
    await this.queue(options);
  }

  changeQueue(spec: object): Promise<KubeObject> {
    return this.kube.patch(`${KUEUE_API}/clusterqueues/${this.name}`, { spec }, 'merge');
  }

  job(name: string, options: JobOptions = {}): Promise<KubeObject> {
    const { queue = 'main', labels, annotations } = options;
    return this.batchJob(name, options, { labels: { [QUEUE_LABEL]: queue, ...labels }, annotations });
  }

  async run(name: string, options: JobOptions = {}): Promise<void> {
    await this.job(name, options);
    await this.running(name, options.pods);
  }

  /** Waits until a Job's Workload has a condition, and returns the Workload's path. */
  workload(job: string, type: string, reason?: string): Promise<string> {
    const collection = `${KUEUE_API}/namespaces/${this.name}/workloads`;
    return this.until(`${job} to be ${type}`, async () => {
      const { items } = await this.kube.get(collection);
      const found = items.find(({ metadata }: KubeObject) => metadata.ownerReferences[0].name === job);
      const condition = conditionOf(found, type);
      const holds = condition?.status === 'True' && (!reason || condition.reason === reason);
      return holds && `${collection}/${found.metadata.name}`;
    });
  }

  /** An admission check that `answer` settles, in place of a controller such as the autoscaler's. */
  async admissionCheck(): Promise<object> {
    await this.create('AdmissionCheck', this.name, { controllerName: 'example.com/budget' });
    const active = { type: 'Active', status: 'True', reason: 'Active', message: '' };
    const status = { conditions: [{ ...active, lastTransitionTime: new Date().toISOString() }] };
    await this.kube.patch(`${KUEUE_API}/admissionchecks/${this.name}/status`, { status }, 'merge');
    return { admissionChecksStrategy: { admissionChecks: [{ name: this.name }] } };
  }

  async answer(job: string, state: 'Ready' | 'Rejected', message: string): Promise<void> {
    const path = await this.workload(job, 'QuotaReserved');
    await this.pause(4);
    const check = { name: this.name, state, message, lastTransitionTime: new Date().toISOString() };
    await this.kube.patch(`${path}/status`, { status: { admissionChecks: [check] } }, 'merge');
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../support/wait.js';
import type { Kube, KubeObject, NodeOptions, PodOptions } from '../kube.js';
import { Kubelets } from '../kubelets.js';
import { podObject, RESTART_ALL } from '../objects.js';
import { ONCALL } from '../stories/story.js';

export const GPU = 'nvidia.com/gpu';
export const ZONE = 'topology.kubernetes.io/zone';
export const DEPLOYER = 'deploy-bot';

const OLD_KUBELET = { kubeletVersion: 'v1.35.6' };
const NEW_KUBELET = { nodeInfo: { kubeletVersion: 'v1.37.2' }, declaredFeatures: [RESTART_ALL] };

const SHAPES: Record<string, NodeOptions> = {
  general: { cpu: '8', memory: '32Gi' },
  batch: { cpu: '16', memory: '64Gi' },
  search: { cpu: '8', memory: '16Gi' },
  cache: { cpu: '4', memory: '16Gi' },
  inference: { cpu: '16', memory: '64Gi', resources: { [GPU]: '4' } },
  gpu: {
    cpu: '32',
    memory: '256Gi',
    resources: { [GPU]: '4' },
    spec: { taints: [{ key: GPU, effect: 'NoSchedule' }] },
  },
};

/** A name gives the pool and the zone. */
export const FIRST_NODES = [
  ...['general-a1', 'general-a2', 'general-b1', 'batch-a1', 'batch-b1', 'gpu-a1', 'gpu-b1'],
  ...['search-a1', 'search-b1', 'search-c1', 'cache-a1', 'cache-b1', 'inference-a1'],
];
export const LATER_NODES = ['general-b2', 'search-c2'];

/** By app. The rest start in 2 s and stop in 1 s. Null is left to the story. */
const START_MS: Record<string, number | null> = { 'ranker-train': 6000, thumbnails: null };
const STOP_MS: Record<string, number> = { 'sales-report': 23_000 };
const appOf = (pod: KubeObject): string => pod.metadata.labels?.app;

export interface Workload {
  /** Waits until it has so many Pods, not on their way out, of which `holds` is true, and returns them. */
  until(count: number, holds?: (pod: KubeObject) => unknown): Promise<KubeObject[]>;
  /** Merges into its spec. */
  change(spec: object): Promise<KubeObject>;
  remove(by: Kube): Promise<KubeObject>;
}

export const isRunning = (pod: KubeObject): boolean => pod.status.phase === 'Running';
export const isUnschedulable = (pod: KubeObject): boolean =>
  pod.status.conditions?.some(({ reason }: KubeObject) => reason === 'Unschedulable');

/** The demo's cluster, and a clock for its script: the demo is meant to be looked at, so its waits take real time. */
export class DemoCluster {
  readonly oncall: Kube;
  readonly deployer: Kube;
  readonly kubelets: Kubelets;
  private readonly startMs = Date.now();

  constructor(readonly kube: Kube) {
    this.oncall = kube.as(ONCALL, 'kubectl');
    this.deployer = kube.as(DEPLOYER, 'helm');
    this.kubelets = new Kubelets(kube, {
      startMs: (pod) => (Object.hasOwn(START_MS, appOf(pod)) ? START_MS[appOf(pod)] : 2000),
      stopMs: (pod) => STOP_MS[appOf(pod)] ?? 1000,
    });
  }

  /** Waits until so many seconds into the demo. */
  at(second: number): Promise<void> {
    return sleep(Math.max(0, this.startMs + second * 1000 - Date.now()));
  }

  addNode(name: string): Promise<KubeObject> {
    const [pool, place] = name.split('-');
    const labels = { [ZONE]: `eu-west-1${place[0]}` };
    return this.kubelets.join(name, { pool, labels, ...SHAPES[pool], ...OLD_KUBELET });
  }

  upgrade(node: string): Promise<KubeObject> {
    return this.kube.reportNode(node, NEW_KUBELET);
  }

  /** Creates a workload, named `namespace/name`, whose Pods have the label `app=name`. */
  async deploy(
    kind: 'Deployment' | 'StatefulSet' | 'DaemonSet' | 'Job',
    path: string,
    pod: PodOptions,
    spec: object = {},
  ): Promise<Workload> {
    const [namespace, name] = path.split('/');
    const isJob = kind === 'Job';
    const labels = { app: name };
    const template = podObject(name, {
      ...pod,
      labels,
      metadata: { name: undefined },
      container: { image: `registry.example/${name}:1`, ...pod.container },
      spec: { ...(isJob && { restartPolicy: 'Never' }), ...pod.spec },
    });
    const collection = `/apis/${isJob ? 'batch' : 'apps'}/v1/namespaces/${namespace}/${kind.toLowerCase()}s`;
    const selector = isJob ? undefined : { matchLabels: labels };
    await this.deployer.post(collection, { metadata: { name }, spec: { selector, template, ...spec } });

    const pods = async (): Promise<KubeObject[]> => {
      const { items } = await this.kube.get(`/api/v1/namespaces/${namespace}/pods?labelSelector=app=${name}`);
      return items.filter(({ metadata }: KubeObject) => !metadata.deletionTimestamp);
    };
    return {
      until: (count, holds = () => true) =>
        eventually(
          async () => {
            const found = (await pods()).filter(holds);
            return found.length >= count && found;
          },
          { what: `${count} Pods of ${path}`, everyMs: 250 },
        ),
      change: (changes) => this.deployer.patch(`${collection}/${name}`, { spec: changes }),
      remove: (by) => by.delete(`${collection}/${name}`),
    };
  }
}

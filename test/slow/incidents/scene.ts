import type { Kube, KubeObject, NodeOptions, PodOptions } from '../../stack/kube.js';
import { type DemoCluster, isRunning, type Workload, ZONE } from '../../stack/recorder/demo-cluster.js';

/** Seconds into the play. Each incident breaks, may take a turn, and is mended, all at the same time as the others. */
export const SECONDS = { breaks: 40, follows: 50, turns: 70, dump: 105, mends: 115, over: 140 };

type Kind = Parameters<DemoCluster['deploy']>[0];

/** One incident's namespace, and its pool of nodes. */
export class Scene {
  readonly oncall: Kube;
  readonly deployer: Kube;

  constructor(
    readonly demo: DemoCluster,
    readonly name: string,
  ) {
    this.oncall = demo.oncall;
    this.deployer = demo.deployer;
  }

  when(moment: keyof typeof SECONDS): Promise<void> {
    return this.demo.at(SECONDS[moment]);
  }

  /** The node `NAME-ID` lies in the zone of the id's first letter. */
  join(id: string, options: NodeOptions = {}): Promise<KubeObject> {
    const labels = { [ZONE]: `eu-1${id[0]}`, ...options.labels };
    return this.demo.kubelets.join(`${this.name}-${id}`, { pool: this.name, ...options, labels });
  }

  changeNode(id: string, changes: object): Promise<KubeObject> {
    return this.oncall.patch(`/api/v1/nodes/${this.name}-${id}`, changes);
  }

  kill(id: string): void {
    this.demo.kubelets.kill(`${this.name}-${id}`);
  }

  revive(id: string): Promise<void> {
    return this.demo.kubelets.revive(`${this.name}-${id}`);
  }

  /** A name without a namespace is in the scene's own. */
  deploy(kind: Kind, name: string, pod: PodOptions = {}, spec: object = {}): Promise<Workload> {
    const path = name.includes('/') ? name : `${this.name}/${name}`;
    return this.demo.deploy(kind, path, { pool: this.name, ...pod }, spec);
  }

  async run(kind: Kind, name: string, pod: PodOptions = {}, replicas = 1): Promise<Workload> {
    const workload = await this.deploy(kind, name, pod, kind === 'DaemonSet' ? {} : { replicas });
    await workload.until(replicas, isRunning);
    return workload;
  }

  /** Through the `scale` subresource, as `kubectl scale` and an autoscaler do. */
  scale(by: Kube, name: string, replicas: number): Promise<KubeObject> {
    const path = `/apis/apps/v1/namespaces/${this.name}/deployments/${name}/scale`;
    return by.patch(path, { spec: { replicas } }, 'merge');
  }

  claim(name: string, storageClassName = this.name): Promise<KubeObject> {
    return this.deployer.post(`/api/v1/namespaces/${this.name}/persistentvolumeclaims`, {
      metadata: { name },
      spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Gi' } } },
    });
  }

  storageClass(provisioner: string, volumeBindingMode = 'Immediate'): Promise<KubeObject> {
    const body = { metadata: { name: this.name }, provisioner, volumeBindingMode };
    return this.deployer.post('/apis/storage.k8s.io/v1/storageclasses', body);
  }

  volume(zone: string): Promise<KubeObject> {
    const matchExpressions = [{ key: ZONE, operator: 'In', values: [zone] }];
    return this.deployer.post('/api/v1/persistentvolumes', {
      metadata: { name: `${this.name}-disk` },
      spec: {
        storageClassName: this.name,
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '10Gi' },
        csi: { driver: 'disks.example.com', volumeHandle: this.name },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
      },
    });
  }
}

export interface Play {
  /** What really happens. */
  truth: string;
  play(scene: Scene): Promise<unknown>;
}

// Plays random clusters to a real kube-scheduler, one step at a time, so that it is certain what the scheduler had seen.
import type { IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import {
  BIND_COMPLETED,
  NAMESPACES,
  PRIORITY_CLASSES,
  type RandomObjects,
  SELECTED_NODE,
  STORAGE_CLASSES,
  type Storage,
} from '../../support/random-objects.js';
import { eventually } from '../../support/wait.js';
import { conditionOf, type Kube, type KubeObject, podPath } from '../kube.js';
import { podObject } from '../objects.js';
import type { ControlPlaneOptions } from '../services/control-plane.js';

const NODES = '/api/v1/nodes';
const VOLUMES = '/api/v1/persistentvolumes';
const CLAIMS = '/api/v1/namespaces/shop/persistentvolumeclaims';
const PROBES = 'default';
const MAX_PROBES = 200;
const AN_HOUR = 3600;
const PATIENCE_MS = 120_000;

/** Each Pod is tried once, and its victims are deleted before its failure is written. */
export const ONE_ATTEMPT_EACH: ControlPlaneOptions = {
  gates: { TaintTolerationComparisonOperators: true },
  apiServerArgs: ['--disable-admission-plugins=StorageObjectInUseProtection'],
  scheduler: {
    gates: { SchedulerPopFromBackoffQ: false, SchedulerAsyncPreemption: false },
    config: { podInitialBackoffSeconds: AN_HOUR, podMaxBackoffSeconds: AN_HOUR },
  },
};

/** What the scheduler made of a Pod, as read from the cluster and not from podtrail. */
export interface Outcome {
  pod: KubeObject;
  message?: string;
  node?: string;
}

const failureOf = (pod: KubeObject): string | undefined => {
  const condition = conditionOf(pod, 'PodScheduled');
  return condition?.status === 'False' && condition.reason !== 'SchedulingGated' ? condition.message : undefined;
};

export class World {
  private nodes: string[] = [];
  private claims: KubeObject[] = [];
  private held: KubeObject[] = [];
  /** The path of a claim that is being deleted. */
  private doomed: string | undefined;
  /** The latest version of each Pod that exists, by uid. */
  private readonly pods = new Map<string, KubeObject>();
  private onChange = (): void => {};
  private watch: IncomingMessage | undefined;

  constructor(
    private readonly kube: Kube,
    private readonly random: RandomObjects,
  ) {}

  async start(): Promise<void> {
    const { kube } = this;
    for (const [name, labels] of Object.entries(NAMESPACES))
      await kube.post('/api/v1/namespaces', { metadata: { name, labels } });
    for (const object of STORAGE_CLASSES) await kube.post('/apis/storage.k8s.io/v1/storageclasses', object);
    for (const object of PRIORITY_CLASSES) await kube.post('/apis/scheduling.k8s.io/v1/priorityclasses', object);
    const trial = podObject('trial', { priorityClass: PRIORITY_CLASSES.at(-1)!.metadata.name });
    await eventually(() => kube.post(`/api/v1/namespaces/${PROBES}/pods?dryRun=All`, trial));
    this.watch = await kube.open('GET', `/api/v1/pods?watch=1&timeoutSeconds=${AN_HOUR}`);
    const lines = createInterface(this.watch).on('error', () => {});
    lines.on('line', (line) => {
      const { type, object } = JSON.parse(line);
      if (type === 'DELETED') this.pods.delete(object.metadata.uid);
      else this.pods.set(object.metadata.uid, object);
      this.onChange();
    });
  }

  stop(): void {
    this.watch?.destroy();
  }

  /** Waits for the watch to show a state of the Pod, which is undefined once it is gone. */
  private until(pod: KubeObject, holds: (current: KubeObject) => unknown): Promise<KubeObject> {
    const current = () => this.pods.get(pod.metadata.uid);
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(new Error(`Gave up waiting for ${String(holds)} of ${JSON.stringify(current())}`));
      const timer = setTimeout(giveUp, PATIENCE_MS);
      this.onChange = () => {
        if (!holds(current())) return;
        clearTimeout(timer);
        this.onChange = () => {};
        resolve(current());
      };
      this.onChange();
    });
  }

  /** Waits until the watch, and so the choice of the next step, has caught up with a write. */
  private async seen(written: Promise<KubeObject>): Promise<KubeObject> {
    const pod = await written;
    return this.until(pod, (now) => now && +now.metadata.resourceVersion >= +pod.metadata.resourceVersion);
  }

  private create(pod: KubeObject): Promise<KubeObject> {
    return this.seen(this.kube.post(`/api/v1/namespaces/${pod.metadata.namespace}/pods`, pod));
  }

  private async remove(pod: KubeObject): Promise<void> {
    await this.kube.deletePod(pod, 0);
    await this.until(pod, (current) => !current);
  }

  private async store({ claim, volume }: Storage): Promise<void> {
    for (const [path, object] of [
      [VOLUMES, volume],
      [CLAIMS, claim],
    ]) {
      if (!object) continue;
      await this.kube.post(path, object);
      if (object.status) await this.kube.patch(`${path}/${object.metadata.name}/status`, { status: object.status });
    }
  }

  /**
   * Nodes, claims and volumes reach the scheduler by other watches than Pods do. Each watch is in order, so it has seen
   * all their changes once a probe gets as far as the cpu of a node that was marked last, with the claim that was made last.
   */
  private async settle(claimName?: string): Promise<void> {
    const mark = { mark: this.random.name('mark') };
    await this.kube.patch(`${NODES}/${this.nodes[0]}`, { metadata: { labels: mark } });
    const volumes = claimName && [{ name: 'last', persistentVolumeClaim: { claimName } }];
    const spec = { nodeSelector: mark, tolerations: [{ operator: 'Exists' }], volumes };
    for (let tries = 0, message = ''; !message.includes('Insufficient cpu'); tries++) {
      if (tries === MAX_PROBES) throw new Error(`The scheduler does not see the marked node. It says: ${message}`);
      const probe: KubeObject = podObject(`${mark.mark}-${tries}`, { cpu: '1000', priorityClass: 'low', spec });
      probe.metadata.namespace = claimName ? 'shop' : PROBES;
      const failed = await this.until(await this.create(probe), failureOf);
      message = failureOf(failed)!;
      await this.remove(failed);
    }
  }

  private async addNode(): Promise<void> {
    const node = await this.kube.post(NODES, this.random.node());
    this.nodes.push(node.metadata.name);
  }

  /** Some Pods come with their node, whatever the filters would say, so that nodes are overcommitted and skewed too. */
  private async addTenant(claimName?: string): Promise<void> {
    const { metadata, spec } = this.random.pod(this.nodes, []);
    const volumes = claimName && [{ name: claimName, persistentVolumeClaim: { claimName } }];
    await this.create({
      metadata: { ...metadata, ...(claimName && { namespace: 'shop' }) },
      spec: { ...spec, volumes, nodeName: this.random.pick(this.nodes) },
    });
  }

  /** A gate keeps it pending, as a nominator's Pod is. */
  private async addNominee(): Promise<void> {
    const manifest = this.random.pod(this.nodes, []);
    const pod = await this.create({ ...manifest, spec: { ...manifest.spec, schedulingGates: [{ name: 'held' }] } });
    const status = { nominatedNodeName: this.random.pick(this.nodes) };
    this.held.push(await this.seen(this.kube.patch(`${podPath(pod)}/status`, { status })));
  }

  /** Clears the cluster and builds another. */
  async renew(): Promise<void> {
    const { kube, random } = this;
    await Promise.all([...this.pods.values()].map((pod) => kube.deletePod(pod, 0)));
    await eventually(() => this.pods.size === 0, { everyMs: 10 });
    if (this.doomed) await kube.patch(this.doomed, { metadata: { finalizers: null } }, 'merge');
    await Promise.all([NODES, CLAIMS, VOLUMES].map((path) => kube.delete(path)));
    [this.nodes, this.held] = [[], []];
    for (let left = random.pick([3, 3, 4, 5, 8]); left > 0; left--) await this.addNode();
    const storage = random.storage(this.nodes);
    this.claims = storage.flatMap(({ claim }) => claim ?? []);
    await Promise.all(storage.map((each) => this.store(each)));
    const doomed = random.bound();
    doomed.claim.metadata.finalizers = ['example.com/kept'];
    await this.store(doomed);
    await kube.delete((this.doomed = `${CLAIMS}/${doomed.claim.metadata.name}`));
    this.claims.push(doomed.claim);
    const last = random.bound();
    await this.store(last);
    await this.settle(last.claim.metadata.name);
    for (let left = this.nodes.length; left > 0; left--) await this.addTenant();
    const exclusive = this.claims.find(({ spec }) => spec.accessModes.includes('ReadWriteOncePod'));
    if (random.chance(0.8)) await this.addTenant(exclusive.metadata.name);
    await this.addNominee();
  }

  private async changeNode(): Promise<void> {
    const { kube, random, nodes } = this;
    const name = random.pick(nodes);
    const patch = (body: object, part = '') => kube.patch(`${NODES}/${name}${part}`, body, 'merge');
    await random.pick<() => Promise<unknown>>([
      () => patch({ spec: { taints: random.taints(), unschedulable: random.chance(0.3) } }),
      () => patch({ metadata: { labels: random.nodeLabels() } }),
      () => patch({ status: { allocatable: random.allocatable() } }, '/status'),
      () => this.addNode(),
      // Its Pods stay behind.
      () => (nodes.length > 2 ? kube.delete(`${NODES}/${nodes.splice(nodes.indexOf(name), 1)[0]}`) : this.addNode()),
    ])();
    await this.settle();
  }

  private async changeTenant(): Promise<unknown> {
    const { kube, random } = this;
    const tenants = [...this.pods.values()].filter(({ spec, status }) => spec.nodeName && status.phase === 'Pending');
    if (tenants.length === 0) return;
    const pod = random.pick(tenants.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name)));
    const terminate = () => this.seen(kube.deletePod(pod, AN_HOUR));
    return random.pick<() => Promise<unknown>>([
      terminate,
      terminate,
      () => this.remove(pod),
      () => this.seen(kube.finish(pod, random.pick([0, 1]))),
      () => this.seen(kube.patch(podPath(pod), { metadata: { labels: random.podLabels() } })),
    ])();
  }

  /** Does what the volume controller and a provisioner would, for claims that waited for this Pod. */
  private async bindClaims({ spec }: KubeObject): Promise<void> {
    const { kube, random } = this;
    for (const { name } of spec.volumes ?? []) {
      const bind = async () => {
        const claim = await kube.get(`${CLAIMS}/${name}`);
        if (claim.spec.volumeName) return true;
        let volume = (await kube.get(VOLUMES)).items.find((one: KubeObject) => one.spec.claimRef?.name === name);
        if (!volume && !claim.metadata.annotations?.[SELECTED_NODE]) return false;
        volume ??= await kube.post(VOLUMES, random.volume('zonal', { claimRef: { namespace: 'shop', name } }));
        const bound = { metadata: { annotations: BIND_COMPLETED }, spec: { volumeName: volume.metadata.name } };
        return kube.patch(`${CLAIMS}/${name}`, bound);
      };
      await eventually(bind, { what: `the scheduler to choose a volume for ${name}`, everyMs: 20 });
    }
  }

  /** Perhaps changes something, and then gives the scheduler one Pod. */
  async step(): Promise<Outcome> {
    const { kube, random } = this;
    if (random.chance(0.1)) await this.changeNode();
    if (random.chance(0.3)) await this.changeTenant();
    if (random.chance(0.1)) await this.addNominee();
    const released = this.held.length > 3 ? this.held.shift() : undefined;
    let pod = await (released ? this.seen(kube.ungate(released)) : this.create(random.pod(this.nodes, this.claims)));
    // The scheduler nominates a Pod that it has placed, while that waits for its volumes.
    const awaitsVolumes = (now: KubeObject) => !released && now.status.nominatedNodeName;
    pod = await this.until(pod, (now) => now.spec.nodeName || failureOf(now) || awaitsVolumes(now));
    if (!pod.spec.nodeName && !failureOf(pod)) {
      await this.bindClaims(pod);
      pod = await this.until(pod, (now) => now.spec.nodeName || failureOf(now));
    }
    if (pod.spec.nodeName) return { pod, node: pod.spec.nodeName };
    if (!pod.status.nominatedNodeName) await this.remove(pod);
    return { pod, message: failureOf(pod) };
  }
}

import type { PodVersion } from '../../libs/domain/observation.js';
import { at, boundTo, second, unschedulable } from './builders.js';
import { Histories } from './histories.js';

interface Node {
  created: number;
  cordoned?: true;
  taints?: string[];
}

const CPUS = 4;

/** A cluster of nodes with 4 cpus, as a collector saw it, whose scheduler words each failure from how things stand. */
export class SmallCluster extends Histories {
  seconds = 0;
  readonly nodes = new Map<string, Node>();
  readonly pods = new Map<string, Partial<PodVersion>>();
  private readonly repeats = new Map<string, { firstAt: string; count: number }>();

  wait(seconds: number): this {
    this.seconds += seconds;
    return this;
  }

  setNode(name: string, change: Omit<Node, 'created'> & { removed?: true } = {}): this {
    const { created = this.seconds } = this.nodes.get(name) ?? {};
    this.nodes.set(name, { created, ...change });
    if (change.removed) this.nodes.delete(name);
    const fields = { created: second(created), allocatable: { cpu: CPUS, pods: 110 }, ready: { status: 'True' } };
    const made = created === this.seconds && { asCreated: true };
    return this.version(this.seconds, { type: 'node', name, uid: `${name}-${created}`, ...fields, ...made, ...change });
  }

  /** Makes it, or changes it. Its uid is also its name. */
  setPod(uid: string, change: Partial<PodVersion>): this {
    const first = { namespace: 'shop', created: second(this.seconds), owners: [{ kind: 'Job', name: 'work' }] };
    const pod = { ...(this.pods.get(uid) ?? first), ...change };
    this.pods.set(uid, pod);
    if (change.removed) this.pods.delete(uid);
    return this.version(this.seconds, { type: 'pod', edition: 2, name: uid, uid, ...pod });
  }

  bind(uid: string, node: string): this {
    return this.setPod(uid, boundTo(node, this.seconds));
  }

  run(uid: string, node: string, cpu: number): this {
    return this.setPod(uid, { requests: { cpu } }).bind(uid, node);
  }

  /** The first thing that keeps a Pod off a node. */
  obstacle(uid: string, name: string): string | undefined {
    const { cordoned, taints } = this.nodes.get(name)!;
    const cpus = [...this.pods].flatMap(([each, pod]) => (each === uid || pod.node === name ? pod.requests!.cpu! : []));
    if (cordoned) return 'node(s) were unschedulable';
    if (taints) return 'node(s) had untolerated taint(s)';
    return cpus.reduce((sum, cpu) => sum + cpu) > CPUS ? 'Insufficient cpu' : undefined;
  }

  /** Binds it if it fits anywhere. A failure in the same words only counts in its Event. */
  attempt(uid: string, said?: string): this {
    const names = [...this.nodes.keys()];
    const obstacles = names.map((name) => this.obstacle(uid, name));
    if (!said && obstacles.includes(undefined)) return this.bind(uid, names[obstacles.indexOf(undefined)]!);
    const counts = [...new Set(obstacles)].map(
      (words) => `${obstacles.filter((each) => each === words).length} ${words}`,
    );
    const message = `0/${names.length} nodes are available: ${said ?? counts.sort().join(', ')}.`;
    const { scheduled } = this.pods.get(uid)!;
    const isRepeat = scheduled?.message === message;
    const { firstAt, count } = isRepeat ? this.repeats.get(uid)! : { firstAt: at(this.seconds), count: 0 };
    this.repeats.set(uid, { firstAt, count: count + 1 });
    const series = isRepeat && { count: count + 1, lastAt: at(this.seconds) };
    this.event(uid, this.seconds, 'FailedScheduling', { uid: `${uid}-${firstAt}`, message, firstAt, ...series });
    if (isRepeat) return this;
    const writers = { scheduled: { manager: 'kube-scheduler', at: second(this.seconds) } };
    return this.setPod(uid, {
      scheduled: { ...unschedulable(message, this.seconds), ...(scheduled && { at: scheduled.at }) },
      writers,
    });
  }

  beat(): this {
    return this.mark(this.seconds);
  }
}

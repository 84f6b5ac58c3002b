import { setTimeout as sleep } from 'node:timers/promises';
import type { GroupCauseKind } from '../../../libs/domain/gang/responses.js';
import type { Kube, KubeObject, PodOptions } from '../../stack/kube.js';
import type { Kubelets } from '../../stack/kubelets.js';
import { podObject } from '../../stack/objects.js';
import { GPU, isRunning } from '../../stack/recorder/demo-cluster.js';
import type { ExpectedGroup } from '../../support/expected.js';
import { eventually } from '../../support/wait.js';

const PATIENCE = { limitMs: 150_000, everyMs: 700 };
/** Objects give times in whole seconds, so a step is at least this far from the changes on either side. */
const CALM_MS = 1500;

/** A moment of a story at which a queue said that so many groups were waiting in it. */
export interface Step {
  story: string;
  queue: string;
  at: string;
  waiting: number;
}

export interface Stage {
  kube: Kube;
  kubelets: Kubelets;
  /** The queue's own count of the groups that it has not let in. */
  pending(queue: string): Promise<number>;
  /** The story stands still until this returns. */
  onStep(step: Step): Promise<void>;
}

export interface Workers {
  /** 2 Pods of 4 GPUs, unless given. */
  pods?: number;
  gpus?: number;
  pod?: PodOptions;
  /** Further fields of the job's spec. */
  spec?: object;
}

/** What podtrail must say of a group. */
export interface Truth extends Partial<Pick<ExpectedGroup, 'group' | 'states' | 'never'>> {
  /** Each matches the text of its story. */
  says?: RegExp[];
  /** Nothing in that text matches this. */
  denies?: RegExp;
  /** Why it waited. */
  cause?: GroupCauseKind;
}

export interface Story<S extends Scene> {
  /** What really happens. */
  truth: string;
  /** A wait ends by a removal. A watch file does not date that, so the steps are checked only while podtrail watches. */
  undated?: true;
  play(scene: S): Promise<unknown>;
  /** By the start of a group's name; a list if there are several, oldest first. The namespace has no other group. */
  groups: Record<string, Truth | Truth[]>;
}

/** One story's namespace and pool of nodes. A job's Pods have the label `app=JOB`. */
export class Scene {
  readonly kube: Kube;

  constructor(
    private readonly stage: Stage,
    readonly name: string,
  ) {
    this.kube = stage.kube;
  }

  node(id = 'a', gpus = 8, resources: Record<string, string> = {}): Promise<KubeObject> {
    const size = { cpu: '64', memory: '256Gi', resources: { [GPU]: String(gpus), ...resources } };
    return this.stage.kubelets.join(`${this.name}-${id}`, { pool: this.name, ...size });
  }

  /** Lets time pass, so that a wait is long enough to be measured. */
  pause(seconds: number): Promise<void> {
    return sleep(seconds * 1000);
  }

  until<T>(what: string, check: () => Promise<T>): Promise<Exclude<T, false | null>> {
    return eventually(check, { what: `${this.name}: ${what}`, ...PATIENCE });
  }

  /** Waits until the queue itself counts so many waiting groups, and has that compared with podtrail's count. */
  async step(waiting: number, queue = this.name): Promise<void> {
    const agrees = async (): Promise<boolean> => (await this.stage.pending(queue)) === waiting;
    const at = await this.until(`${waiting} to wait in ${queue}`, async () => {
      if (!(await agrees())) return null;
      await sleep(CALM_MS);
      return (await agrees()) && new Date().toISOString();
    });
    await Promise.all([this.stage.onStep({ story: this.name, queue, at, waiting }), sleep(CALM_MS)]);
  }

  /** Waits until `holds` is true of exactly so many of a job's Pods, and returns them. */
  pods(job: string, count: number, holds: (pod: KubeObject) => unknown): Promise<KubeObject[]> {
    return this.until(`${count} Pods of ${job}`, async () => {
      const { items } = await this.kube.get(`/api/v1/namespaces/${this.name}/pods?labelSelector=app=${job}`);
      const found: KubeObject[] = items.filter(holds);
      return found.length === count && found;
    });
  }

  running(job: string, count = 2): Promise<KubeObject[]> {
    return this.pods(job, count, (pod) => isRunning(pod) && !pod.metadata.deletionTimestamp);
  }

  async gone(job: string): Promise<void> {
    await this.pods(job, 0, ({ status }) => ['Pending', 'Running'].includes(status.phase));
  }

  /** Once so many Pods have run for a moment, they all succeed. */
  async complete(job: string, count = 2): Promise<void> {
    const pods = await this.running(job, count);
    await this.pause(2);
    for (const pod of pods) await this.kube.finish(pod);
  }

  /** Once so many Pods have run for a moment, one fails. */
  async crash(job: string, count = 2): Promise<void> {
    const [pod] = await this.running(job, count);
    await this.pause(3);
    await this.kube.finish(pod, 1);
  }

  template(job: string, { gpus = 4, pod = {} }: Workers): object {
    return podObject(job, {
      pool: this.name,
      cpu: '2',
      resources: { [GPU]: String(gpus) },
      ...pod,
      labels: { app: job, ...pod.labels },
      metadata: { name: undefined, ...pod.metadata },
      spec: { restartPolicy: 'Never', ...pod.spec },
    });
  }

  jobPath(job = ''): string {
    return `/apis/batch/v1/namespaces/${this.name}/jobs${job && `/${job}`}`;
  }

  /** An indexed Job that gives up at the first failure. */
  batchJob(name: string, workers: Workers, metadata: object = {}): Promise<KubeObject> {
    const { pods = 2, spec } = workers;
    const counts = { parallelism: pods, completions: pods, completionMode: 'Indexed', backoffLimit: 0 };
    return this.kube.post(this.jobPath(), {
      metadata: { name, ...metadata },
      spec: { ...counts, template: this.template(name, workers), ...spec },
    });
  }

  async jobEnds(job: string, type: 'Complete' | 'Failed'): Promise<void> {
    await this.until(`${job} to be ${type}`, async () => {
      const { status } = await this.kube.get(this.jobPath(job));
      return status.conditions?.some((condition: KubeObject) => condition.type === type) ?? false;
    });
  }
}

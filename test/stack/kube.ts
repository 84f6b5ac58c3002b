import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { eventually } from '../support/wait.js';
import { nodeObject, podObject, type NodeOptions, type PodOptions } from './objects.js';

export { CANARY, POOL_LABEL, type NodeOptions, type PodOptions } from './objects.js';

/** A Kubernetes object as the API server sent it. */
export type KubeObject = any;

export class KubeError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export async function send(url: string, options: RequestOptions, body?: string): Promise<IncomingMessage> {
  const [response] = await once(request(url, options).end(body), 'response');
  return response;
}

export const podPath = ({ metadata }: KubeObject): string =>
  `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;

export const conditionOf = (object: KubeObject, type: string): KubeObject =>
  object.status?.conditions?.find((condition: KubeObject) => condition.type === type);

const now = (): string => new Date().toISOString();

/** A raw client for a test's own control plane, which also plays the kubelet. A Pod is named by any version of it. */
export class Kube {
  constructor(
    private readonly server: { url: string; ca: string; tokens: ReadonlyMap<string, string> },
    private readonly user = 'admin',
    private readonly manager = 'kubectl',
  ) {}

  /** Acts as another user and field manager. One without a token of its own is impersonated, with every right. */
  as(user: string, manager = user): Kube {
    return new Kube(this.server, user, manager);
  }

  kubelet(node: string): Kube {
    return this.as(`system:node:${node}`, 'kubelet');
  }

  /** The answer as a stream, for watches. It throws unless the status is 2xx. */
  async open(
    method: string,
    path: string,
    body?: object,
    headers: Record<string, string> = {},
  ): Promise<IncomingMessage> {
    const { url, ca, tokens } = this.server;
    const token = tokens.get(this.user);
    const payload = body && JSON.stringify(body);
    const allHeaders = {
      authorization: `Bearer ${token ?? tokens.get('admin')}`,
      ...(!token && { 'impersonate-user': this.user, 'impersonate-group': 'system:masters' }),
      'user-agent': this.manager,
      'content-type': 'application/json',
      // Node sends a DELETE's body without a length, and it would be ignored.
      'content-length': Buffer.byteLength(payload ?? ''),
      ...headers,
    };
    const response = await send(url + path, { method, ca, headers: allHeaders }, payload);
    const status = response.statusCode!;
    if (status >= 300) throw new KubeError(status, `${method} ${path}: ${status} ${await text(response)}`);
    return response;
  }

  async request(method: string, path: string, body?: object, headers?: Record<string, string>): Promise<KubeObject> {
    return JSON.parse(await text(await this.open(method, path, body, headers)));
  }

  get(path: string): Promise<KubeObject> {
    return this.request('GET', path);
  }

  post(path: string, body: object): Promise<KubeObject> {
    return this.request('POST', path, body);
  }

  /** A strategic merge, which custom resources do not take: give those the type `merge`. */
  patch(path: string, body: object, type: 'strategic-merge' | 'merge' = 'strategic-merge'): Promise<KubeObject> {
    return this.request('PATCH', path, body, { 'content-type': `application/${type}-patch+json` });
  }

  delete(path: string, options?: object): Promise<KubeObject> {
    return this.request('DELETE', path, options);
  }

  /** Creates a manifest whose plural is its kind and an s, as those of RBAC are. */
  create(manifest: KubeObject, namespace: string | undefined = manifest.metadata.namespace): Promise<KubeObject> {
    const root = manifest.apiVersion === 'v1' ? '/api/v1' : `/apis/${manifest.apiVersion}`;
    return this.post(`${root}${namespace ? `/namespaces/${namespace}` : ''}/${manifest.kind.toLowerCase()}s`, manifest);
  }

  createNamespace(name: string): Promise<KubeObject> {
    return this.post('/api/v1/namespaces', { metadata: { name } });
  }

  createPriorityClass(name: string, value: number): Promise<KubeObject> {
    return this.post('/apis/scheduling.k8s.io/v1/priorityclasses', { metadata: { name }, value });
  }

  createNode(name: string, options?: NodeOptions): Promise<KubeObject> {
    return this.kubelet(name).post('/api/v1/nodes', nodeObject(name, options));
  }

  /** Reports a change of a node's status, as its kubelet. */
  reportNode(name: string, status: object): Promise<KubeObject> {
    return this.kubelet(name).patch(`/api/v1/nodes/${name}/status`, { status });
  }

  createPod(namespace: string, name: string, options?: PodOptions): Promise<KubeObject> {
    const create = () => this.post(`/api/v1/namespaces/${namespace}/pods`, podObject(name, options));
    // Admission learns of a new priority class a moment after it is made.
    return create().catch((error: Error) =>
      /no PriorityClass/.test(error.message) ? eventually(create) : Promise.reject(error),
    );
  }

  createGang(namespace: string, name: string, minCount: number, spec: object = {}): Promise<KubeObject> {
    return this.post(`/apis/scheduling.k8s.io/v1beta1/namespaces/${namespace}/podgroups`, {
      metadata: { name },
      spec: { schedulingPolicy: { gang: { minCount } }, ...spec },
    });
  }

  /** Writes an Event about a Pod, as a component that does not run here, such as an autoscaler, would. */
  report({ metadata }: KubeObject, component: string, reason: string, message: string): Promise<KubeObject> {
    const { namespace, name, uid, resourceVersion } = metadata;
    return this.as(component).post(`/api/v1/namespaces/${namespace}/events`, {
      metadata: { generateName: `${name}.e` },
      involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid, resourceVersion },
      source: { component },
      type: 'Normal',
      reason,
      message,
      count: 1,
      firstTimestamp: now(),
      lastTimestamp: now(),
    });
  }

  /** Makes a token for a ServiceAccount that exists. */
  async serviceAccountToken(namespace: string, name: string): Promise<string> {
    return (await this.post(`/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`, { spec: {} })).status
      .token;
  }

  /** Waits for a version of the Pod of which `holds` is true, and returns it. */
  until(pod: KubeObject, what: string, holds: (pod: KubeObject) => unknown): Promise<KubeObject> {
    const check = async () => {
      const current = await this.get(podPath(pod));
      if (!holds(current)) throw new Error(`its status is ${JSON.stringify(current.status)}`);
      return current;
    };
    return eventually(check, { what: `${podPath(pod)} to be ${what}` });
  }

  bound(pod: KubeObject): Promise<KubeObject> {
    return this.until(pod, 'bound', (current) => current.spec.nodeName);
  }

  /** Waits until the scheduler has turned it down, with a message that holds `words`. */
  unschedulable(pod: KubeObject, words = ''): Promise<KubeObject> {
    return this.until(pod, `unschedulable (${words})`, (current) => {
      const condition = conditionOf(current, 'PodScheduled');
      return condition?.reason === 'Unschedulable' && condition.message.includes(words);
    });
  }

  /** Waits until it is nominated to the node or, given none, to no node. */
  nominated(pod: KubeObject, node: string | undefined): Promise<KubeObject> {
    return this.until(pod, `nominated to ${node}`, (current) => current.status.nominatedNodeName === node);
  }

  terminating(pod: KubeObject): Promise<KubeObject> {
    return this.until(pod, 'terminating', (current) => current.metadata.deletionTimestamp);
  }

  ungate(pod: KubeObject): Promise<KubeObject> {
    return this.patch(podPath(pod), { spec: { schedulingGates: null } });
  }

  deletePod(pod: KubeObject, gracePeriodSeconds?: number): Promise<KubeObject> {
    return this.delete(podPath(pod), { gracePeriodSeconds });
  }

  evict(pod: KubeObject): Promise<KubeObject> {
    return this.post(`${podPath(pod)}/eviction`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name: pod.metadata.name },
    });
  }

  /** Once the Pod is bound, reports its status as its node's kubelet. */
  async reportPod(pod: KubeObject, status: object, container?: object): Promise<KubeObject> {
    const { spec } = pod.spec?.nodeName ? pod : await this.bound(pod);
    const { name, image } = spec.containers[0];
    const containerStatuses = container && [{ name, image, imageID: '', restartCount: 0, ready: false, ...container }];
    return this.kubelet(spec.nodeName).patch(`${podPath(pod)}/status`, { status: { ...status, containerStatuses } });
  }

  /** Once the Pod is bound, makes it running and ready. */
  async start(pod: KubeObject): Promise<KubeObject> {
    return this.reportPod(
      pod.spec?.nodeName ? pod : await this.bound(pod),
      {
        phase: 'Running',
        startTime: now(),
        conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: now() }],
      },
      { ready: true, state: { running: { startedAt: now() } } },
    );
  }

  finish(pod: KubeObject, exitCode = 0): Promise<KubeObject> {
    const [phase, reason] = exitCode === 0 ? ['Succeeded', 'Completed'] : ['Failed', 'Error'];
    return this.reportPod(
      pod,
      { phase, conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: now() }] },
      { state: { terminated: { exitCode, reason, finishedAt: now() } } },
    );
  }

  /** Once the Pod is terminating, removes it, as its kubelet does when its containers have stopped. */
  async reap(pod: KubeObject): Promise<KubeObject> {
    const { spec } = await this.terminating(pod);
    return this.kubelet(spec.nodeName).deletePod(pod, 0);
  }
}

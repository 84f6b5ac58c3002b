import path from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import type { Finding } from '../../libs/domain/finding.js';
import type { WorkloadStory } from '../../libs/domain/story/responses.js';
import { startServer, type TestServer } from '../support/cli.js';
import { eventually } from '../support/wait.js';
import type { KubeObject } from './kube.js';
import { Kubelets } from './kubelets.js';
import { podObject, type PodOptions } from './objects.js';
import { type ControlPlane, startControlPlane } from './services/control-plane.js';

export const linesOf = ({ story }: WorkloadStory, title: string): string =>
  story.sections
    .flatMap((section) => (section.title === title ? section.lines.map(({ text }) => text) : []))
    .join('\n');

/** Real controllers, watched live with a limit of 3 s. Each workload is called `app`, in a namespace of its own. */
export function useLiveWorkloads(args: string[] = []) {
  const live = {
    plane: undefined as unknown as ControlPlane,
    kubelets: undefined as unknown as Kubelets,
    server: undefined as unknown as TestServer,

    /** Makes the namespace, and a pool of nodes with its name. */
    async pool(name: string, ...cpus: string[]): Promise<void> {
      await live.plane.kube.createNamespace(name);
      await Promise.all(cpus.map((cpu, index) => live.kubelets.join(`${name}-${index}`, { pool: name, cpu })));
    },

    /** Gives a function that patches its spec. */
    async create(namespace: string, kind: string, spec: object, pod: PodOptions = {}) {
      const [labels, isJob] = [{ app: 'app' }, kind === 'Job'];
      const own = { ...pod.spec, ...(isJob && { restartPolicy: 'Never' }) };
      const template = podObject('', { pool: namespace, labels, ...pod, spec: own });
      const url = `/apis/${isJob ? 'batch' : 'apps'}/v1/namespaces/${namespace}/${kind.toLowerCase()}s`;
      const selector = isJob ? undefined : { matchLabels: labels };
      await live.plane.kube.post(url, { metadata: { name: 'app' }, spec: { selector, template, ...spec } });
      return (patch: object): Promise<KubeObject> => live.plane.kube.patch(`${url}/app`, { spec: patch });
    },

    pods: async (namespace: string): Promise<KubeObject[]> =>
      (await live.plane.kube.get(`/api/v1/namespaces/${namespace}/pods`)).items,

    /** The story, once `check` no longer throws. */
    story: (namespace: string, kind: string, check: (story: WorkloadStory) => unknown): Promise<WorkloadStory> =>
      eventually(async () => {
        const story = await live.server.get(`/workloads/${namespace}/${kind}/app/story`);
        await check(story);
        return story;
      }),

    stuck: async (namespace: string): Promise<Finding[]> =>
      (await live.server.get(`/findings?kind=WorkloadStuck&namespace=${namespace}`)).items,
  };
  beforeAll(async () => {
    live.plane = await startControlPlane({ controllers: { args } });
    live.kubelets = new Kubelets(live.plane.kube);
    live.server = await startServer([
      ...['--kubeconfig', live.plane.kubeconfig, '--data', path.join(live.plane.directory, 'podtrail')],
      ...['--mark-interval', '1s', '--stuck-after', '3s'],
    ]);
  });
  afterAll(async () => {
    await live.server?.stop();
    await live.kubelets?.stop();
    await live.plane?.stop();
  });
  return live;
}

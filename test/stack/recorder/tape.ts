import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { eventually } from '../../support/wait.js';
import type { Kube, KubeObject } from '../kube.js';
import type { ControlPlane } from '../services/control-plane.js';
import { KUEUE_API } from '../services/kueue.js';
import { VOLCANO_API, VOLCANO_JOB_API } from '../services/volcano.js';

export const WATCHED = {
  pods: '/api/v1/pods',
  nodes: '/api/v1/nodes',
  events: '/apis/events.k8s.io/v1/events',
  'core-events': '/api/v1/events',
  podgroups: '/apis/scheduling.k8s.io/v1beta1/podgroups',
  namespaces: '/api/v1/namespaces',
  deployments: '/apis/apps/v1/deployments',
  statefulsets: '/apis/apps/v1/statefulsets',
  daemonsets: '/apis/apps/v1/daemonsets',
  jobs: '/apis/batch/v1/jobs',
  persistentvolumeclaims: '/api/v1/persistentvolumeclaims',
  persistentvolumes: '/api/v1/persistentvolumes',
  storageclasses: '/apis/storage.k8s.io/v1/storageclasses',
  resourcequotas: '/api/v1/resourcequotas',
  poddisruptionbudgets: '/apis/policy/v1/poddisruptionbudgets',
};

/** Served only beside Kueue or Volcano. */
const OF_QUEUES = {
  'kueue-workloads': `${KUEUE_API}/workloads`,
  clusterqueues: `${KUEUE_API}/clusterqueues`,
  localqueues: `${KUEUE_API}/localqueues`,
  cohorts: `${KUEUE_API}/cohorts`,
  resourceflavors: `${KUEUE_API}/resourceflavors`,
  'volcano-jobs': `${VOLCANO_JOB_API}/jobs`,
  'volcano-podgroups': `${VOLCANO_API}/podgroups`,
  'volcano-queues': `${VOLCANO_API}/queues`,
};
const PATHS = { ...WATCHED, ...OF_QUEUES };

export type Watched = keyof typeof WATCHED;
export type Recordable = keyof typeof PATHS;

/** Texts by file name. */
export type Files = Record<string, string>;

const wholeLines = (text: string): string => text.slice(0, text.lastIndexOf('\n') + 1);

/** Starts a watch. The function that it returns waits until the stream has caught up with a list, and ends it. */
async function tape(kube: Kube, resource: string): Promise<() => Promise<string>> {
  // A custom resource answers 429 until its cache is filled.
  const stream = await eventually(() => kube.open('GET', `${resource}?watch=true`), { everyMs: 1000 });
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk) => (text += chunk));
  const hasCaughtUp = async (): Promise<boolean> => {
    const { items } = await kube.get(resource);
    const versions = new Map<string, string>();
    for (const line of wholeLines(text).split('\n').slice(0, -1)) {
      const { type, object } = JSON.parse(line);
      if (type === 'DELETED') versions.delete(object.metadata.uid);
      else versions.set(object.metadata.uid, object.metadata.resourceVersion);
    }
    const isCurrent = ({ metadata }: KubeObject) => versions.get(metadata.uid) === metadata.resourceVersion;
    return versions.size === items.length && items.every(isCurrent);
  };
  return async () => {
    await eventually(hasCaughtUp, { what: `the watch of ${resource} to catch up` });
    stream.destroy();
    return wholeLines(text);
  };
}

/** The raw watch streams and any audit log of all that happens during `play`, and the files that it returns. */
export async function record(
  plane: ControlPlane,
  resources: Recordable[],
  play: () => Promise<Files | void>,
): Promise<Files> {
  const tapes = await Promise.all(resources.map((name) => tape(plane.kube, PATHS[name])));
  const files = { ...(await play()) };
  for (const [index, name] of resources.entries()) files[`${name}.watch.jsonl`] = await tapes[index]();
  if (!existsSync(plane.auditLog)) return files;
  return { ...files, 'audit.jsonl': wholeLines(readFileSync(plane.auditLog, 'utf8')) };
}

/** Replaces a folder with the files, gzipped. The scheduler signs its Events with this machine's name, which is taken out. */
export function save(folder: string, files: Files): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    const anonymous = text.replaceAll(`default-scheduler-${hostname()}`, 'default-scheduler-control-plane');
    writeFileSync(path.join(folder, `${name}.gz`), gzipSync(anonymous, { level: 9 }));
  }
  console.error(`Saved ${Object.keys(files).length} files to ${folder}`);
}

import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { ControlPlane } from './control-plane.js';
import { defineResources, type GoTools, installGoTools, manifestsIn } from './go-tools.js';
import { freePort, LOOPBACK, startService } from './process.js';

export const VOLCANO_API = '/apis/scheduling.volcano.sh/v1beta1';
export const VOLCANO_JOB_API = '/apis/batch.volcano.sh/v1alpha1';

export const installVolcano = (): Promise<GoTools> => installGoTools('volcano', 'volcano.sh/volcano');

export interface Volcano {
  /** How many of a queue's PodGroups are `Pending`. Volcano gives this as a metric, and no longer in the Queue's status. */
  pending(queue: string): Promise<number>;
  stop(): Promise<void>;
}

/**
 * Runs Volcano's scheduler, with its chart's plugins and with preemption and reclaim, and its controllers. Its webhooks
 * do not run, so a job must state their defaults.
 */
export async function startVolcano({ directory, kube, kubeconfig }: ControlPlane): Promise<Volcano> {
  const { programs, source } = await installVolcano();
  const folders = ['volcano', 'jobflow'].map((name) => path.join(source, 'config/crd', name, 'bases'));
  const files = folders.flatMap((folder) => readdirSync(folder).map((file) => path.join(folder, file)));
  await defineResources(kube, files.flatMap(manifestsIn));

  const [defaults] = manifestsIn(path.join(source, 'installer/helm/chart/volcano/config/volcano-scheduler.conf'));
  const config = path.join(directory, 'volcano', 'scheduler.conf');
  mkdirSync(path.dirname(config));
  writeFileSync(config, JSON.stringify({ ...defaults, actions: 'enqueue, allocate, preempt, reclaim, backfill' }));
  const common = [`--kubeconfig=${kubeconfig}`, '--leader-elect=false', '--kube-api-qps=1000', '--kube-api-burst=1000'];
  const scheduler = await startService(
    path.join(programs, 'scheduler'),
    [...common, `--scheduler-conf=${config}`, '--cache-dumper=false'],
    {
      directory,
      env: { DEBUG_SOCKET_DIR: directory },
      // It serves no port, and makes this queue when it starts.
      isReady: async () => Boolean(await kube.get(`${VOLCANO_API}/queues/default`)),
    },
  );

  const address = `${LOOPBACK}:${await freePort()}`;
  const metrics = async (): Promise<string> => (await fetch(`http://${address}/metrics`)).text();
  const controllers = await startService(
    path.join(programs, 'controller-manager'),
    [...common, '--enable-metrics', `--listen-address=${address}`],
    { directory, isReady: async () => (await metrics()).includes('queue_name="default"') },
  );
  return {
    async pending(queue) {
      const series = `volcano_queue_pod_group_pending_count{queue_name="${queue}"} `;
      const line = (await metrics()).split('\n').find((text) => text.startsWith(series));
      if (!line) throw new Error(`Volcano has no metric ${series}`);
      return Number(line.slice(series.length));
    },
    stop: async () => void (await Promise.all([scheduler.stop(), controllers.stop()])),
  };
}

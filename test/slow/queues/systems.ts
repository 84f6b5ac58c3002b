import { conditionOf, type Kube, type KubeObject } from '../../stack/kube.js';
import type { Recordable } from '../../stack/recorder/tape.js';
import type { ControlPlane } from '../../stack/services/control-plane.js';
import { installKueue, KUEUE_API, startKueue } from '../../stack/services/kueue.js';
import { installVolcano, startVolcano } from '../../stack/services/volcano.js';
import { eventually } from '../../support/wait.js';
import { KUEUE_ENDINGS } from './kueue-endings.js';
import { KueueScene } from './kueue-scene.js';
import { KUEUE_WAITS } from './kueue-waits.js';
import type { Scene, Stage, Story } from './scene.js';
import { VolcanoScene } from './volcano-scene.js';
import { VOLCANO_STORIES } from './volcano-stories.js';

export interface QueueSystem<S extends Scene = Scene> {
  name: string;
  stories: Record<string, Story<S>>;
  watched: Recordable[];
  install(): Promise<unknown>;
  start(plane: ControlPlane): Promise<Pick<Stage, 'pending'> & { stop(): Promise<void> }>;
  /** Waits for what the system has yet to write when the stories are over. */
  settle?(kube: Kube): Promise<void>;
  scene(stage: Stage, name: string): S;
}

const COMMON: Recordable[] = ['pods', 'nodes', 'events', 'jobs'];

export const KUEUE: QueueSystem<KueueScene> = {
  name: 'kueue',
  // Those that wait for a timeout begin first.
  stories: { ...KUEUE_ENDINGS, ...KUEUE_WAITS },
  watched: [...COMMON, 'deployments', 'kueue-workloads', 'clusterqueues', 'localqueues', 'cohorts', 'resourceflavors'],
  install: installKueue,
  async start(plane) {
    const requeuingStrategy = { backoffLimitCount: 1, backoffBaseSeconds: 5 };
    const { stop } = await startKueue(plane, {
      waitForPodsReady: { timeout: '40s', blockAdmission: false, requeuingStrategy },
    });
    const pending = async (queue: string): Promise<number> =>
      (await plane.kube.get(`${KUEUE_API}/clusterqueues/${queue}`)).status.pendingWorkloads;
    return { pending, stop };
  },
  // Kueue sends its Events one by one, and on a busy machine falls far behind.
  async settle(kube) {
    const itemsOf = async (path: string): Promise<KubeObject[]> => (await kube.get(path)).items;
    const hasReportedAll = async (): Promise<boolean> => {
      const events = await itemsOf('/api/v1/events?fieldSelector=reason=QuotaReserved');
      return (await itemsOf(`${KUEUE_API}/workloads`)).every((workload) => {
        const reserved = conditionOf(workload, 'QuotaReserved');
        const isIts = ({ involvedObject, lastTimestamp }: KubeObject): boolean =>
          involvedObject.uid === workload.metadata.uid && lastTimestamp >= reserved.lastTransitionTime;
        return reserved?.status !== 'True' || events.some(isIts);
      });
    };
    await eventually(hasReportedAll, { what: "Kueue's Events", everyMs: 1000 });
  },
  scene: (stage, name) => new KueueScene(stage, name),
};

export const VOLCANO: QueueSystem<VolcanoScene> = {
  name: 'volcano',
  stories: VOLCANO_STORIES,
  watched: [...COMMON, 'volcano-jobs', 'volcano-podgroups', 'volcano-queues'],
  install: installVolcano,
  start: startVolcano,
  scene: (stage, name) => new VolcanoScene(stage, name),
};

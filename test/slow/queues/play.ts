import { setTimeout as sleep } from 'node:timers/promises';
import { Kubelets } from '../../stack/kubelets.js';
import { type Files, record } from '../../stack/recorder/tape.js';
import type { ControlPlane, ControlPlaneOptions } from '../../stack/services/control-plane.js';
import type { Stage, Step } from './scene.js';
import type { QueueSystem } from './systems.js';

/** Kubernetes' own gangs are off, as they are by default, so that each Pod has one group. */
export const QUEUE_PLANE: ControlPlaneOptions = { controllers: true, gates: { GenericWorkload: false } };

/** With more stories than this, the controllers fall behind on a small machine, and timeouts spoil the stories. */
const AT_ONCE = 6;
/** The controllers' last writes follow a moment after a story's last act. */
const LAST_WRITES_MS = 4000;

/** Plays all of a system's stories. It returns the watches, and `steps.json`. */
export async function playStories(
  plane: ControlPlane,
  system: QueueSystem,
  { pending, onStep }: Pick<Stage, 'pending'> & Partial<Pick<Stage, 'onStep'>>,
): Promise<Files> {
  const { kube } = plane;
  const kubelets = new Kubelets(kube, { startMs: () => 1000, stopMs: () => 2000 });
  const steps: Step[] = [];
  const stage: Stage = {
    kube,
    kubelets,
    pending,
    async onStep(step) {
      steps.push(step);
      await onStep?.(step);
    },
  };
  try {
    return await record(plane, system.watched, async () => {
      await kube.createPriorityClass('high', 1000);
      const unplayed = Object.entries(system.stories);
      const failures: string[] = [];
      const playInTurn = async (): Promise<void> => {
        for (let next = unplayed.shift(); next; next = unplayed.shift()) {
          const [name, { play }] = next;
          await kube.createNamespace(name);
          await play(system.scene(stage, name)).catch((error: unknown) => failures.push(String(error)));
        }
      };
      await Promise.all(Array.from({ length: AT_ONCE }, (_, index) => sleep(index * 1000).then(playInTurn)));
      if (failures.length > 0) throw new Error(failures.join('\n'));
      await sleep(LAST_WRITES_MS);
      await system.settle?.(kube);
      return { 'steps.json': JSON.stringify(steps) };
    });
  } finally {
    await kubelets.stop();
  }
}

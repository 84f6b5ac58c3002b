import { Kubelets } from '../../stack/kubelets.js';
import { type Files, record } from '../../stack/recorder/tape.js';
import type { ControlPlane, ControlPlaneOptions } from '../../stack/services/control-plane.js';
import type { Stage, Step } from './scene.js';
import type { QueueSystem } from './systems.js';

/** Kubernetes' own gangs are off, as they are by default, so that each Pod has one group. */
export const QUEUE_PLANE: ControlPlaneOptions = { controllers: true, gates: { GenericWorkload: false } };

/** So that the controllers keep up on a small machine. */
const STAGGER_SECONDS = 3;

/** Plays all of a system's stories at once. It returns the watches, and `steps.json`. */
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
      const plays = Object.entries(system.stories).map(async ([name, { play }], index) => {
        const scene = system.scene(stage, name);
        await scene.pause(index * STAGGER_SECONDS);
        await kube.createNamespace(name);
        await play(scene);
        // The controllers' last writes follow a moment after the story's last act.
        await scene.pause(4);
      });
      const failures = (await Promise.allSettled(plays)).filter((result) => result.status === 'rejected');
      if (failures.length > 0) throw new Error(failures.map(({ reason }) => String(reason)).join('\n'));
      await system.settle?.(kube);
      return { 'steps.json': JSON.stringify(steps) };
    });
  } finally {
    await kubelets.stop();
  }
}

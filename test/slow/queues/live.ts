import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { createClient } from '../../../libs/client/api.js';
import { startControlPlane } from '../../stack/services/control-plane.js';
import { installKubernetes } from '../../stack/services/kubernetes-programs.js';
import { startServer } from '../../support/cli.js';
import { eventually } from '../../support/wait.js';
import { type Played, waitingIn } from './checks.js';
import { playStories, QUEUE_PLANE } from './play.js';
import type { Step } from './scene.js';
import type { QueueSystem } from './systems.js';

const FIRST_BUILD_MS = 90 * 60_000;
/** A story stands still meanwhile, and some run against a clock. */
const CATCH_UP = { limitMs: 30_000, everyMs: 1000 };

/** Plays a system's stories while podtrail watches, and declares the test of what podtrail counted at each step. */
export function useLivePlay(system: QueueSystem): () => Played {
  const running: { stop(): Promise<void> }[] = [];
  const miscounted: (Step & { counted?: number })[] = [];
  let played: Played;

  beforeAll(async () => {
    await installKubernetes();
    await system.install();
  }, FIRST_BUILD_MS);

  beforeAll(async () => {
    const plane = await startControlPlane(QUEUE_PLANE);
    running.push(plane);
    const queues = await system.start(plane);
    running.push(queues);
    const data = path.join(plane.directory, 'podtrail');
    const server = await startServer(['--kubeconfig', plane.kubeconfig, '--data', data, '--mark-interval', '1s']);
    running.push(server);
    const ask = createClient({ server: server.url });
    const onStep = async (step: Step): Promise<void> => {
      let counted: number | undefined;
      const agrees = async (): Promise<boolean> => (counted = await waitingIn(ask, step.queue)) === step.waiting;
      await eventually(agrees, CATCH_UP).catch(() => miscounted.push({ ...step, counted }));
    };
    played = { ask, files: await playStories(plane, system, { pending: queues.pending, onStep }) };
    const until = new Date().toISOString();
    await eventually(async () => (await ask.groups({ until, limit: 1 })).coverage.complete, { what: 'a whole record' });
  }, 900_000);

  afterAll(async () => {
    for (const service of running.toReversed()) await service.stop();
  });

  it('while watching, counts as many waiting groups at each step as the queue does', () => {
    expect(miscounted).toEqual([]);
  });
  return () => played;
}

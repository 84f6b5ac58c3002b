import * as f from './fields.js';
import { watchedKind } from './kind.js';
import { podSets } from './placement.js';

export const VOLCANO_JOBS = 'batch.volcano.sh';

/** Its kind is `Job`, as Kubernetes' own is, and the two can share a name. So it has a subject of its own. */
export const volcanoJob = watchedKind({
  schema: f.shape(
    { ...f.versionOf('volcanoJob'), namespace: f.name },
    {
      owners: f.owners,
      queue: f.name,
      minAvailable: f.int,
      /** Its tasks. */
      podSets,
      maxRetry: f.int,
      /** The actions that its policies, or its tasks', take when a Pod is deleted. */
      onEviction: f.texts,
      terminating: f.flag,
      phase: f.name,
      /** The controller renews this with some writes that leave the phase as it is. */
      phaseAt: f.time,
      /** How often it was restarted or resumed. */
      retries: f.int,
      writers: f.objectWriters,
    },
  ),
  subject: 'volcanoJob',
  resources: [{ group: VOLCANO_JOBS, versions: ['v1alpha1'], plural: 'jobs', kind: 'Job' }],
  namespaced: true,
  need: 'optional',
  snapshots: true,
  discovered: true,
  times: ({ created, phaseAt, writers }) => [[created, phaseAt, writers?.spec?.at, writers?.status?.at]],
});

// Apart from the kinds' schemas, so that the web page can use the queues' rules without loading zod.
import type { ApiResource } from '../kinds/kind.js';

export const ofKueue = (kind: string, plural: string): ApiResource => ({
  group: 'kueue.x-k8s.io',
  versions: ['v1beta2', 'v1beta1'],
  plural,
  kind,
});

/** Each system's cluster-wide queue. */
export const QUEUE_RESOURCES: Record<'kueue' | 'volcano' | 'kai', ApiResource> = {
  kueue: ofKueue('ClusterQueue', 'clusterqueues'),
  volcano: { group: 'scheduling.volcano.sh', versions: ['v1beta1'], plural: 'queues', kind: 'Queue' },
  kai: { group: 'scheduling.run.ai', versions: ['v2'], plural: 'queues', kind: 'Queue' },
};

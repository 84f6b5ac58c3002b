import type { Kube } from './kube.js';
import { defineResources } from './services/go-tools.js';

const group = 'kueue.x-k8s.io';
const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };

/** Makes, for each namespace, a ClusterQueue of its name and a LocalQueue that feeds it. No controller serves them. */
export async function createIdleQueues(kube: Kube, namespaces: readonly string[]): Promise<void> {
  const definitions = ['ClusterQueue', 'LocalQueue', 'Workload'].map((kind) => {
    const plural = `${kind.toLowerCase()}s`;
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: kind === 'ClusterQueue' ? 'Cluster' : 'Namespaced',
        names: { plural, kind },
        versions: [{ name: 'v1beta2', served: true, storage: true, schema }],
      },
    };
  });
  await defineResources(kube, definitions);
  const apiVersion = `${group}/v1beta2`;
  for (const name of namespaces) {
    await kube.create({ apiVersion, kind: 'ClusterQueue', metadata: { name }, spec: {} });
    await kube.create({ apiVersion, kind: 'LocalQueue', metadata: { name }, spec: { clusterQueue: name } }, name);
  }
}

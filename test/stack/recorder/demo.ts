import { KubeConfig } from '@kubernetes/client-node';
import { ok } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Nominator } from '../../../libs/client/nominator.js';
import { NEEDS_RESTART_ALL, POOL_LABEL } from '../objects.js';
import type { ControlPlane } from '../services/control-plane.js';
import { ADVISOR, ONCALL } from '../stories/story.js';
import {
  DemoCluster,
  DEPLOYER,
  FIRST_NODES,
  GPU,
  isRunning,
  isUnschedulable,
  LATER_NODES,
  ZONE,
} from './demo-cluster.js';
import { blockedDrain, idleGpus, overQuota, strandedVolume, stuckRollout } from './demo-incidents.js';

const LAST_SECOND = 112;
const NAMESPACES = ['shop', 'analytics', 'ml', 'media', 'search', 'ci', 'accounts'];
const NODES = [...FIRST_NODES, ...LATER_NODES];

export const DEMO_USERS = Object.fromEntries(
  [ONCALL, ADVISOR, DEPLOYER, ...NODES.map((node) => `system:node:${node}`)].map((user) => [user, ['system:masters']]),
);

/** The general pool fills up. Payments preempts a report, and the storefront waits for the autoscaler. */
async function rushHour(demo: DemoCluster): Promise<void> {
  const { kube } = demo;
  const web = { pool: 'general', cpu: '2', memory: '2Gi', priorityClass: 'serving' };
  const revenue = { ...web, cpu: '3', priorityClass: 'revenue' };

  // Each of the three nodes takes two Pods of 3 cpus and one of 2, which leaves none.
  const nearItsData = { nodeSelector: { [POOL_LABEL]: 'general', [ZONE]: 'eu-west-1a' } };
  const batch = { cpu: '3', memory: '8Gi', spec: nearItsData };
  const report = await demo.deploy('Job', 'analytics/sales-report', batch, { podReplacementPolicy: 'Failed' });
  await demo.deploy('Deployment', 'shop/catalog', revenue, { replicas: 2 });
  await (await demo.deploy('Deployment', 'shop/checkout', revenue, { replicas: 3 })).until(3, isRunning);
  const storefront = await demo.deploy('Deployment', 'shop/storefront', web, { replicas: 3 });

  await demo.at(18);
  await demo.deploy('Deployment', 'shop/payments', revenue);
  await demo.at(45);
  await storefront.change({ replicas: 6 });
  await demo.at(60);
  const scaleUp = 'pod triggered scale-up: [{general 3->4 (max: 4)}]';
  for (const pod of await storefront.until(3, isUnschedulable))
    await kube.report(pod, 'cluster-autoscaler', 'TriggeredScaleUp', scaleUp);
  await demo.at(88);
  await demo.addNode('general-b2');
  await demo.at(95);
  const [retry] = await report.until(1, isUnschedulable);
  const refusal = "pod didn't trigger scale-up: 1 max node group size reached";
  await kube.report(retry, 'cluster-autoscaler', 'NotTriggerScaleUp', refusal);
}

/** A gang needs all eight GPUs, and waits first for its last member and then for an evaluation to give two back. */
async function training(demo: DemoCluster): Promise<void> {
  const tolerations = [{ key: GPU, operator: 'Exists' }];
  const onGpus = { pool: 'gpu', cpu: '8', memory: '48Gi', resources: { [GPU]: '2' }, spec: { tolerations } };
  const [evaluation] = await (await demo.deploy('Job', 'ml/ranker-eval', onGpus)).until(1, isRunning);
  await demo.at(8);
  await demo.deployer.createGang('ml', 'ranker-train', 4);
  const member = { ...onGpus, group: 'ranker-train' };
  const trainer = await demo.deploy('Job', 'ml/ranker-train', member, { completions: 4, parallelism: 3 });
  await demo.at(20);
  await trainer.change({ parallelism: 4 });
  await demo.at(72);
  await demo.kube.finish(evaluation);
}

/** Two versions of an outside algorithm suggest nodes. The older one twice names a node of the wrong pool. */
async function advice(demo: DemoCluster, nominator: Nominator): Promise<void> {
  const hints = [
    ...['batch-a1', 'general-a1', 'batch-b1', 'general-b1'].map((node) => ({ node, algorithm: 'cache-affinity/v1' })),
    ...['batch-b1', 'batch-a1', 'batch-a1', 'batch-b1'].map((node) => ({ node, algorithm: 'cache-affinity/v2' })),
  ];
  const gated = { pool: 'batch', cpu: '2', memory: '4Gi', gates: ['example.com/node-advice'] };
  await demo.at(10);
  const transcode = await demo.deploy('Job', 'media/transcode', gated, { completions: hints.length });
  for (const [index, hint] of hints.entries()) {
    const [pod] = await transcode.until(1, ({ spec }) => spec.schedulingGates);
    await sleep(1000);
    const decision = { ...hint, reason: 'source video is cached there', expires: new Date(Date.now() + 60_000) };
    ok((await nominator.nominate(pod.metadata, () => decision)).written);
    await sleep(500 + (index % 3) * 500);
    await demo.kube.as(ADVISOR).ungate(pod);
    await sleep(8000);
    await demo.kube.finish(pod);
  }
}

/** New kubelets reach all of the batch pool, where a Pod waits for their feature, but only one general node. */
async function rollout(demo: DemoCluster): Promise<void> {
  await demo.at(26);
  const pod = { pool: 'batch', cpu: '2', container: NEEDS_RESTART_ALL };
  const stream = await demo.deploy('StatefulSet', 'analytics/clickstream', pod);
  await demo.at(62);
  await demo.upgrade('batch-a1');
  await demo.at(76);
  await demo.upgrade('batch-b1');
  await stream.change({ replicas: 2 });
  await demo.at(98);
  await demo.upgrade('general-a1');
}

/** An image is slow, and a debug Pod skips the scheduler. */
async function mishaps(demo: DemoCluster): Promise<void> {
  const { kube, oncall } = demo;
  await demo.at(32);
  const [thumbnails] = await (
    await demo.deploy('Deployment', 'media/thumbnails', { pool: 'batch', cpu: '500m' })
  ).until(1);
  await demo.at(35);
  await kube.reportPod(thumbnails, {}, { state: { waiting: { reason: 'ImagePullBackOff' } } });
  await demo.at(52);
  await kube.start(thumbnails);
  await oncall.createPod('shop', 'debug-shell', { cpu: '0', spec: { nodeName: 'general-a2' } });
}

/** Under two minutes in the life of a small cluster: the recording that `npm start` serves when it has no cluster. */
export async function playDemo(plane: ControlPlane): Promise<void> {
  const { kube } = plane;
  for (const namespace of NAMESPACES) await kube.createNamespace(namespace);
  await kube.createPriorityClass('serving', 1000);
  await kube.createPriorityClass('revenue', 10_000);
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromFile(plane.kubeconfigFor(ADVISOR));
  const nominator = new Nominator({ kubeConfig, manager: ADVISOR });

  const demo = new DemoCluster(kube);
  try {
    await Promise.all(FIRST_NODES.map((node) => demo.addNode(node)));
    await demo.at(2);
    const stories = [
      rushHour,
      training,
      rollout,
      mishaps,
      stuckRollout,
      idleGpus,
      overQuota,
      blockedDrain,
      strandedVolume,
    ];
    await Promise.all([advice(demo, nominator), ...stories.map((story) => story(demo))]);
    await demo.at(LAST_SECOND);
    // A last report from each kubelet, so that none is stale when the recording ends.
    const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
    for (const node of NODES) await kube.reportNode(node, { conditions });
  } finally {
    await demo.kubelets.stop();
  }
}

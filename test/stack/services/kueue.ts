import { createPrivateKey } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { eventually } from '../../support/wait.js';
import type { KubeObject } from '../kube.js';
import type { ControlPlane } from './control-plane.js';
import { defineResources, type GoTools, installGoTools, manifestsIn } from './go-tools.js';
import { run } from './install.js';
import { freePort, LOOPBACK, type Service, startService } from './process.js';

export const KUEUE_API = '/apis/kueue.x-k8s.io/v1beta2';
const NAMESPACE = 'kueue-system';
/** Kueue is not ready until these have its conversion webhook. */
const CONVERTED = ['localqueues', 'clusterqueues', 'cohorts', 'workloads', 'multikueueclusters'];

export const installKueue = (): Promise<GoTools> => installGoTools('kueue', 'sigs.k8s.io/kueue');

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** Kueue's own certificate would not cover loopback. It keeps one that it finds in its Secret, if that has its names too. */
async function certify({ kube }: ControlPlane, folder: string): Promise<string> {
  const names = `subjectAltName=DNS:kueue-ca,DNS:kueue-webhook-service.${NAMESPACE}.svc,IP:${LOOPBACK}`;
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=kueue-ca -keyout tls.key -out tls.crt';
  mkdirSync(folder);
  await run('openssl', [...request.split(' '), '-addext', names], { cwd: folder });
  const certificate = readFileSync(path.join(folder, 'tls.crt'), 'base64');
  const privateKey = createPrivateKey(readFileSync(path.join(folder, 'tls.key')));
  const key = base64(privateKey.export({ type: 'pkcs1', format: 'pem' }).toString());
  await kube.createNamespace(NAMESPACE);
  await kube.post(`/api/v1/namespaces/${NAMESPACE}/secrets`, {
    metadata: { name: 'kueue-webhook-server-cert' },
    data: { 'ca.crt': certificate, 'ca.key': key, 'tls.crt': certificate, 'tls.key': key },
  });
  return certificate;
}

/** Registers Kueue's resources and webhooks as its installer does, but by URL, since no Service is routed here. */
async function register({ kube }: ControlPlane, source: string, port: number, caBundle: string): Promise<void> {
  const clientConfig = (route: string): object => ({ url: `https://${LOOPBACK}:${port}${route}`, caBundle });
  const components = path.join(source, 'config/components');
  const definitions = readdirSync(path.join(components, 'crd/bases')).flatMap((file) =>
    manifestsIn(path.join(components, 'crd/bases', file)),
  );
  const webhook = { conversionReviewVersions: ['v1'], clientConfig: clientConfig('/convert') };
  for (const { spec } of definitions)
    if (CONVERTED.includes(spec.names.plural)) spec.conversion = { strategy: 'Webhook', webhook };
  await defineResources(kube, definitions);
  for (const configuration of manifestsIn(path.join(components, 'webhook/manifests.yaml'))) {
    await kube.create({
      ...configuration,
      metadata: { name: `kueue-${configuration.metadata.name}` },
      webhooks: configuration.webhooks.map((hook: KubeObject) => ({
        ...hook,
        clientConfig: clientConfig(hook.clientConfig.service.path),
        timeoutSeconds: 30,
      })),
    });
  }
}

/** Runs Kueue for Jobs, Deployments and plain Pods. `settings` are further fields of its Configuration. */
export async function startKueue(plane: ControlPlane, settings: object = {}): Promise<Service> {
  const { programs, source } = await installKueue();
  const { directory, kube, kubeconfig } = plane;
  const [port, healthPort] = [await freePort(), await freePort()];
  const certDir = path.join(directory, 'kueue-certificates');
  await register(plane, source, port, await certify(plane, certDir));
  const config = path.join(directory, 'kueue.json');
  writeFileSync(
    config,
    JSON.stringify({
      apiVersion: 'config.kueue.x-k8s.io/v1beta2',
      kind: 'Configuration',
      namespace: NAMESPACE,
      // Each of its four servers would listen on every address.
      webhook: { host: LOOPBACK, port, certDir },
      health: { healthProbeBindAddress: `${LOOPBACK}:${healthPort}` },
      metrics: { bindAddress: '0' },
      featureGates: { VisibilityOnDemand: false },
      leaderElection: { leaderElect: false },
      clientConnection: { qps: 1000, burst: 1000 },
      controller: { groupKindConcurrency: { 'Job.batch': 5, Pod: 5, 'Workload.kueue.x-k8s.io': 5 } },
      integrations: { frameworks: ['batch/job', 'pod', 'deployment'] },
      ...settings,
    }),
  );
  const service = await startService(path.join(programs, 'kueue'), ['--config', config, '--kubeconfig', kubeconfig], {
    directory,
    isReady: async () => (await fetch(`http://${LOOPBACK}:${healthPort}/readyz`)).ok,
  });
  const probe = { apiVersion: 'kueue.x-k8s.io/v1beta2', kind: 'ResourceFlavor', metadata: { name: 'probe' } };
  await eventually(() => kube.post(`${KUEUE_API}/resourceflavors?dryRun=All`, probe), { what: "Kueue's webhooks" });
  return service;
}

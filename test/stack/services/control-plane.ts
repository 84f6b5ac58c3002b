import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Server } from 'node:tls';
import { Kube, send } from '../kube.js';
import { CONTROLLER_USER, controllerArgs } from './controllers.js';
import { installKubernetes } from './kubernetes-programs.js';
import { freePort, LOOPBACK, scratchDirectory, startService, type Service } from './process.js';
import { startTlsFront } from './tls-front.js';

const SCHEDULER_USER = 'system:kube-scheduler';
const GROUP_API = 'scheduling.k8s.io/v1beta1';

export interface ControlPlaneOptions {
  /** The cluster's name in its kubeconfigs. */
  cluster?: string;
  /** Static users beside `admin`, each with its groups. Those in `system:masters` may do anything. */
  users?: Record<string, string[]>;
  /**
   * Where on loopback audit batches are posted, in plain HTTP, with a bearer token if the receiver wants one. Kubernetes
   * sends a token only over TLS, so the batches go through a TLS front.
   */
  auditWebhook?: string | { url: string; token?: string };
  /** Writes an audit log, to the file `auditLog` of the result. */
  auditLog?: boolean;
  /** The path of a policy to use in place of audit-policy.yaml. */
  auditPolicy?: string;
  /** Feature gates of every program. `GenericWorkload`, and with it the group API, is on unless set here. */
  gates?: Record<string, boolean>;
  /**
   * False leaves Pods unscheduled. `gates` are the scheduler's own; `metrics` lets anyone read its metrics; `config` has
   * fields of a KubeSchedulerConfiguration, such as `profiles` and `extenders`.
   */
  scheduler?: boolean | { gates?: Record<string, boolean>; metrics?: boolean; config?: object };
  /** Runs kube-controller-manager, with any further flags. It takes a node without heartbeats for dead: see `Kubelets`. */
  controllers?: boolean | { args?: string[] };
  apiServerArgs?: string[];
}

export interface ControlPlane {
  url: string;
  /** The certificate, in PEM, that both the API server and the scheduler serve; and the file that holds it. */
  ca: string;
  caFile: string;
  /** The path of `admin`'s kubeconfig. */
  kubeconfig: string;
  /** A client that acts as `admin`. */
  kube: Kube;
  /** A temporary folder that `stop` removes. */
  directory: string;
  auditLog: string;
  schedulerMetricsUrl: string;
  readonly pids: { etcd: number; apiServer: number; scheduler?: number };
  tokenOf(user: string): string;
  /** Writes a kubeconfig for one of `users`, or for a token such as a ServiceAccount's, and returns its path. */
  kubeconfigFor(who: string | { token: string }): string;
  /** Its watch cache starts again from now, so a watch that resumes from before the last write gets a real 410. */
  restartApiServer(whileDown?: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

function kubeconfigText(name: string, cluster: object, token?: string): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster }],
    users: [{ name: 'user', user: { token } }],
    contexts: [{ name, context: { cluster: name, user: 'user' } }],
  });
}

const flags = (values: Record<string, string | number | boolean>): string[] =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

const gateList = (gates: Record<string, boolean>): string =>
  Object.entries(gates)
    .map(([name, on]) => `${name}=${on}`)
    .join(',');

function auditFlags({ auditLog, auditPolicy }: ControlPlaneOptions, logFile: string, webhookFile?: string): string[] {
  const policy = auditPolicy ?? path.join(import.meta.dirname, 'audit-policy.yaml');
  return flags({
    ...((webhookFile || auditLog) && { 'audit-policy-file': policy }),
    ...(auditLog && { 'audit-log-path': logFile }),
    ...(webhookFile && {
      'audit-webhook-config-file': webhookFile,
      'audit-webhook-batch-max-wait': '250ms',
      'audit-webhook-initial-backoff': '2s',
    }),
  });
}

async function webhookOf({ auditWebhook }: ControlPlaneOptions, caFile: string) {
  if (!auditWebhook) return undefined;
  const { url, token } = typeof auditWebhook === 'string' ? { url: auditWebhook, token: undefined } : auditWebhook;
  const { port, pathname, search } = new URL(url);
  const frontPort = await freePort();
  const cluster = { server: `https://${LOOPBACK}:${frontPort}${pathname}${search}`, 'certificate-authority': caFile };
  return { frontPort, targetPort: Number(port), config: kubeconfigText('audit', cluster, token) };
}

/** Starts etcd, kube-apiserver, kube-scheduler and, if asked, the controllers. `Kube` and `Kubelets` play the kubelet. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const programs = await installKubernetes();
  const scratch = scratchDirectory('control-plane');
  const directory = scratch.path;
  const write = (name: string, text: string): string => {
    writeFileSync(path.join(directory, name), text, { mode: 0o600 });
    return path.join(directory, name);
  };
  const [etcdPort, peerPort, apiPort, schedulerPort] = await Promise.all([
    freePort(),
    freePort(),
    freePort(),
    freePort(),
  ]);
  const etcdUrl = `http://${LOOPBACK}:${etcdPort}`;
  const peerUrl = `http://${LOOPBACK}:${peerPort}`;
  const url = `https://${LOOPBACK}:${apiPort}`;
  const schedulerUrl = `https://${LOOPBACK}:${schedulerPort}`;
  const caFile = path.join(directory, 'apiserver.crt');
  const keyFile = path.join(directory, 'apiserver.key');
  const webhook = await webhookOf(options, caFile);
  const auditLog = path.join(directory, 'audit.jsonl');
  const gates = { GenericWorkload: true, ...options.gates };

  const users = Object.entries<string[]>({
    admin: ['system:masters'],
    [SCHEDULER_USER]: [],
    [CONTROLLER_USER]: [],
    ...options.users,
  });
  const tokens = new Map(users.map(([name]) => [name, randomUUID()]));
  const tokenOf = (user: string): string => {
    const token = tokens.get(user);
    if (!token) throw new Error(`${user} has no token. Name it in the control plane's \`users\`.`);
    return token;
  };
  const tokenRows = users.map(
    ([name, groups]) => `${tokenOf(name)},${name},${name},"${[...groups, 'system:authenticated'].join(',')}"`,
  );
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = write('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  const kubeconfigFor: ControlPlane['kubeconfigFor'] = (who) => {
    const cluster = { server: url, 'certificate-authority-data': readFileSync(caFile, 'base64') };
    const token = typeof who === 'string' ? tokenOf(who) : who.token;
    return write(`kubeconfig-${randomUUID()}.json`, kubeconfigText(options.cluster ?? 'test', cluster, token));
  };
  const answers = (address: string) => async (): Promise<boolean> => {
    const headers = { authorization: `Bearer ${tokenOf('admin')}` };
    return (await send(address, { ca: readFileSync(caFile), headers })).resume().statusCode === 200;
  };

  const etcdArgs = flags({
    'data-dir': 'etcd',
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
    'unsafe-no-fsync': true,
    'log-level': 'warn',
  });
  const apiServerArgs = [
    ...flags({
      'etcd-servers': etcdUrl,
      'bind-address': LOOPBACK,
      'advertise-address': LOOPBACK,
      'endpoint-reconciler-type': 'none',
      'secure-port': apiPort,
      'cert-dir': directory,
      'token-auth-file': write('tokens.csv', tokenRows.join('\n')),
      'authorization-mode': 'RBAC',
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': signingKey,
      'service-account-signing-key-file': signingKey,
      'service-cluster-ip-range': '10.0.0.0/24',
      // Each of these counts on a controller to finish what it starts. No Pod here runs, so none needs a token.
      'disable-admission-plugins': `ServiceAccount${options.controllers ? '' : ',TaintNodesByCondition,PodGroupProtection'}`,
      'feature-gates': gateList(gates),
      'runtime-config': `${GROUP_API}=${gates.GenericWorkload}`,
    }),
    ...auditFlags(options, auditLog, webhook && write('webhook.json', webhook.config)),
    ...(options.apiServerArgs ?? []),
  ];
  const startApiServer = (): Promise<Service> =>
    startService(programs.apiServer, apiServerArgs, { directory, isReady: answers(`${url}/readyz`) });
  const startScheduler = (): Promise<Service> => {
    const own = typeof options.scheduler === 'object' ? options.scheduler : {};
    const config = {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig: kubeconfigFor(SCHEDULER_USER), qps: 1000, burst: 1000 },
      leaderElection: { leaderElect: false },
      ...own.config,
    };
    const args = flags({
      config: write('scheduler.json', JSON.stringify(config)),
      'bind-address': LOOPBACK,
      'secure-port': schedulerPort,
      'tls-cert-file': caFile,
      'tls-private-key-file': keyFile,
      'authorization-always-allow-paths': own.metrics ? '/readyz,/metrics' : '/readyz',
      'feature-gates': gateList({ ...gates, ...own.gates }),
    });
    return startService(programs.scheduler, args, { directory, isReady: answers(`${schedulerUrl}/readyz`) });
  };
  const startControllers = (): Promise<Service> => {
    const own = typeof options.controllers === 'object' ? options.controllers : {};
    const args = flags({ kubeconfig: kubeconfigFor(CONTROLLER_USER), 'feature-gates': gateList(gates) });
    return startService(programs.controllers, [...args, ...controllerArgs(directory), ...(own.args ?? [])], {
      directory,
      // It serves no port. This account is among the first things that its controllers make.
      isReady: answers(`${url}/api/v1/namespaces/default/serviceaccounts/default`),
    });
  };

  const running: { etcd?: Service; apiServer?: Service; scheduler?: Service; controllers?: Service } = {};
  let front: Server | undefined;
  const stop = async (): Promise<void> => {
    front?.close();
    await Promise.all(Object.values(running).map((service) => service.stop()));
    await scratch.remove();
  };
  try {
    running.etcd = await startService(programs.etcd, etcdArgs, {
      directory,
      isReady: async () => (await fetch(`${etcdUrl}/health`)).ok,
    });
    running.apiServer = await startApiServer();
    const keys = { cert: readFileSync(caFile), key: readFileSync(keyFile) };
    if (webhook) front = await startTlsFront(webhook.frontPort, webhook.targetPort, keys);
    if (options.scheduler !== false) running.scheduler = await startScheduler();
    if (options.controllers) running.controllers = await startControllers();
  } catch (error) {
    await stop();
    throw error;
  }

  const ca = readFileSync(caFile, 'utf8');
  return {
    url,
    ca,
    caFile,
    kubeconfig: kubeconfigFor('admin'),
    kube: new Kube({ url, ca, tokens }),
    directory,
    auditLog,
    schedulerMetricsUrl: `${schedulerUrl}/metrics`,
    get pids() {
      return { etcd: running.etcd!.pid, apiServer: running.apiServer!.pid, scheduler: running.scheduler?.pid };
    },
    tokenOf,
    kubeconfigFor,
    async restartApiServer(whileDown) {
      await running.apiServer!.stop();
      await whileDown?.();
      running.apiServer = await startApiServer();
    },
    stop,
  };
}

import type { Cluster, KubeConfig, User } from '@kubernetes/client-node';
import { spawn, type SpawnOptions } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { messageOf, PodtrailError } from '../../domain/errors.js';
import { impersonationHeaders } from './impersonation.js';
import { type Environment, proxyFor } from './proxy.js';

export interface ConnectOptions {
  /** A file, or several joined as in `KUBECONFIG`. There is no default. */
  kubeconfig?: string;
  context?: string;
  inCluster?: boolean;
  /** How long a credential plugin may run. */
  pluginTimeoutMs?: number;
  /** For `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
  environment?: Environment;
}

/** Long enough for a plugin that sends its user to a browser. */
export const PLUGIN_TIMEOUT_MS = 60_000;

interface ExecPlugin {
  apiVersion?: string;
  command?: string;
  env?: { name: string; value: string }[] | null;
  provideClusterInfo?: boolean;
}

interface WrittenCluster {
  'disable-compression'?: boolean;
  extensions?: { name?: string; extension?: unknown }[] | null;
}

interface WrittenConfig {
  clusters?: { name?: string; cluster?: WrittenCluster }[] | null;
  users?: { name?: string; user?: { tokenFile?: string } }[] | null;
}

/** The library drops the fields that it does not know, so each entry also keeps what its file says. */
type AsWritten<Entry, Written> = Entry & { written?: Written };

const badInput = (message: string, cause?: unknown): PodtrailError =>
  new PodtrailError('BAD_INPUT', message, { cause });

/** Reads the configuration afresh. The result has a current context, cluster and user. */
export async function loadKubeconfig(options: ConnectOptions): Promise<KubeConfig> {
  if (options.inCluster && options.context) throw badInput('--context cannot be used with --in-cluster. Give one.');
  if (!options.inCluster && !options.kubeconfig) {
    throw badInput('No cluster is configured. Give --kubeconfig FILE, set KUBECONFIG, or use --in-cluster in a Pod.');
  }
  // The library takes most of a second to load, which commands that read no cluster should not pay.
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  if (options.inCluster) {
    config.loadFromCluster();
    if (!config.getCurrentCluster()?.server.includes('undefined')) return withProxy(config, options);
    throw badInput('--in-cluster works only in a Pod: KUBERNETES_SERVICE_HOST or _PORT is not set. Use --kubeconfig.');
  }
  const source = options.kubeconfig ?? '';
  const files = source.split(path.delimiter).filter((file) => file && existsSync(file));
  if (files.length === 0) throw badInput(`The kubeconfig ${source} does not exist. Name one with --kubeconfig FILE.`);
  // As in kubectl, the first file to define a name wins; the library's look-ups take the first match.
  for (const file of files) {
    const part = await readInto(new KubeConfig(), file);
    config.clusters.push(...part.clusters);
    config.users.push(...part.users);
    config.contexts.push(...part.contexts);
    config.currentContext ||= part.currentContext;
  }
  selectContext(config, source, options.context);
  preparePlugin(config, options.pluginTimeoutMs ?? PLUGIN_TIMEOUT_MS);
  impersonationOf(config);
  return withProxy(config, options);
}

/** The headers that make the current user act as another. */
export function impersonationOf(config: KubeConfig): Record<string, string[]> {
  const user: AsWritten<User, unknown> | null = config.getCurrentUser();
  try {
    return impersonationHeaders(user?.written);
  } catch (error) {
    throw badInput(`The kubeconfig's user "${user?.name}" ${messageOf(error)}. Check it with kubectl.`, error);
  }
}

/** As in kubectl, a cluster's `proxy-url` outranks the environment. */
function withProxy(config: KubeConfig, { environment = {} }: ConnectOptions): KubeConfig {
  const cluster = config.getCurrentCluster();
  if (!cluster) return config;
  const proxyUrl = cluster.proxyUrl || proxyFor(new URL(cluster.server), environment)?.href;
  // Go leaves the server's name for the proxy to look up, which the library does only for `socks5h`.
  Object.assign(cluster, { proxyUrl: proxyUrl?.replace(/^socks5:/, 'socks5h:') });
  return config;
}

async function readInto(config: KubeConfig, file: string): Promise<KubeConfig> {
  const { parse } = await import('yaml');
  const directory = path.dirname(path.resolve(file));
  try {
    const raw = parse(readFileSync(file, 'utf8'), { prettyErrors: false, logLevel: 'error' }) as WrittenConfig | null;
    config.loadFromString(JSON.stringify(raw ?? {}), { onInvalidEntry: 'filter' });
    config.makePathsAbsolute(directory);
    config.clusters = config.clusters.map((cluster): AsWritten<Cluster, WrittenCluster> => ({
      ...cluster,
      written: raw?.clusters?.find(({ name }) => name === cluster.name)?.cluster,
    }));
    config.users = config.users.map((user): AsWritten<User, unknown> => {
      const written = raw?.users?.find(({ name }) => name === user.name)?.user;
      const exec = user.exec as ExecPlugin | undefined;
      // kubectl resolves a relative command against the file; the library does not.
      if (exec?.command?.includes('/')) exec.command = path.resolve(directory, exec.command);
      // The library ignores `tokenFile`, but has a provider that rereads such a file.
      const tokenFile = written?.tokenFile;
      if (!tokenFile) return { ...user, written };
      const authProvider = { name: 'tokenFile', config: { tokenFile: path.resolve(directory, tokenFile) } };
      return { ...user, written, token: undefined, authProvider };
    });
    return config;
  } catch (error) {
    throw badInput(`The kubeconfig ${file} cannot be read: ${messageOf(error)}. Check it with kubectl.`, error);
  }
}

function selectContext(config: KubeConfig, source: string, wanted: string | undefined): void {
  const name = wanted ?? config.currentContext;
  const known = `It has: ${config.contexts.map((context) => context.name).join(', ') || 'none'}.`;
  if (!name) throw badInput(`The kubeconfig ${source} has no current context. Choose one with --context. ${known}`);
  const context = config.getContextObject(name);
  if (!context) throw badInput(`The kubeconfig ${source} has no context "${name}". ${known}`);
  config.setCurrentContext(name);
  const cluster = config.getCurrentCluster();
  if (!cluster || !/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw badInput(`The context "${name}" in ${source} needs a cluster "${context.cluster}" with an http(s) server.`);
  }
  // The library refuses plain HTTP, as `kubectl proxy` serves it, without this.
  if (cluster.server.startsWith('http:')) Object.assign(cluster, { skipTLSVerify: true });
  if (config.getCurrentUser()) return;
  if (context.user) throw badInput(`The context "${name}" in ${source} names a missing user "${context.user}".`);
  // Without a user the library would not apply the cluster's certificate authority.
  config.users.push({ name: context.user });
}

/** What client-go tells a plugin that has `provideClusterInfo`. */
function clusterInfo(cluster: AsWritten<Cluster, WrittenCluster>): object {
  const { caData, caFile, written } = cluster;
  try {
    return {
      server: cluster.server,
      'tls-server-name': cluster.tlsServerName,
      'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
      'certificate-authority-data': caData ?? (caFile && readFileSync(caFile, 'base64')),
      'proxy-url': cluster.proxyUrl,
      'disable-compression': written?.['disable-compression'],
      config: written?.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
    };
  } catch (error) {
    throw badInput(`The cluster "${cluster.name}" cannot be read: ${messageOf(error)}. Check it with kubectl.`, error);
  }
}

/** The library runs a plugin with no deadline, and without the variable that tells it which version to answer in. */
function preparePlugin(config: KubeConfig, timeout: number): void {
  const exec = config.getCurrentUser()?.exec as ExecPlugin | undefined;
  if (!exec) return;
  const cluster = exec.provideClusterInfo ? clusterInfo(config.getCurrentCluster()!) : undefined;
  const info = { kind: 'ExecCredential', apiVersion: exec.apiVersion, spec: { cluster, interactive: false } };
  exec.env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
  const { authenticators } = config as unknown as { authenticators: { execFn?: unknown }[] };
  for (const authenticator of authenticators.filter(({ execFn }) => execFn)) {
    authenticator.execFn = (command: string, args: string[] | null, options: SpawnOptions) => {
      const child = spawn(command, args ?? [], { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
      const deadline = setTimeout(() => {
        child.emit('error', new Error(`the plugin ${command} gave no answer in ${timeout / 1000} s`));
        child.kill('SIGKILL');
        // Its own children may hold the pipes open.
        child.stdout.destroy();
        child.stderr.destroy();
      }, timeout);
      return child.once('close', () => clearTimeout(deadline));
    };
  }
}

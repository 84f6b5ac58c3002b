import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { PodtrailError } from '../../../libs/domain/errors.js';
import type { ClusterConnection } from '../../../libs/kube/watch/connection.js';
import type { ServeFlags } from './flags.js';

/** Where kubectl would look, if anything is there. */
export function usualKubeconfig(): string | undefined {
  const home = path.join(homedir(), '.kube', 'config');
  return process.env.KUBECONFIG || (existsSync(home) ? home : undefined);
}

/** Tools leave empty kubeconfigs behind. Any other fault in one is for the connection to report. */
export function hasUsualCluster(): boolean {
  const namesCluster = (file: string): boolean => existsSync(file) && /\bserver"?\s*:/.test(readFileSync(file, 'utf8'));
  return usualKubeconfig()?.split(path.delimiter).some(namesCluster) ?? false;
}

/** `otherwise` says what else the user could do without a cluster. */
export async function connectCluster(
  flags: Pick<ServeFlags, 'kubeconfig' | 'context' | 'inCluster'>,
  otherwise = ' To serve only what is on record, add --no-watch; to look around, run "podtrail demo".',
): Promise<ClusterConnection> {
  const { context, inCluster } = flags;
  if (inCluster && flags.kubeconfig)
    throw new PodtrailError('BAD_INPUT', 'Give --in-cluster or --kubeconfig, not both.');
  const kubeconfig = inCluster ? undefined : (flags.kubeconfig ?? usualKubeconfig());
  if (!inCluster && !kubeconfig) {
    throw new PodtrailError(
      'BAD_INPUT',
      `No cluster is configured: KUBECONFIG is not set and ~/.kube/config does not exist. Give --kubeconfig FILE, or --in-cluster in a Pod.${otherwise}`,
    );
  }
  const { connect } = await import('../../../libs/kube/watch/connection.js');
  return connect({ kubeconfig, context, inCluster, environment: process.env });
}

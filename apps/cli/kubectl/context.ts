import type { Command } from 'commander';
import { SILENCE_SECONDS } from '../../../libs/domain/coverage/gaps.js';
import { messageOf, PodtrailError } from '../../../libs/domain/errors.js';
import { fromMillis, secondsBetween } from '../../../libs/domain/time.js';
import { holdsStore } from '../../../libs/db/embedded/layout.js';
import { isHeld } from '../../../libs/db/embedded/lock.js';
import { chooseRelease, findAnnouncements, lookalikes } from '../../../libs/kube/plugin/announcement.js';
import type { ClusterConnection } from '../../../libs/kube/watch/connection.js';
import { hasStatus } from '../../../libs/kube/watch/http.js';
import type { FitFlags } from '../ask/fit.js';
import type { QueryFlags } from '../ask/flags.js';
import { withBackend } from '../backend.js';
import { dataOf } from '../options.js';
import { connectCluster, hasUsualCluster, usualKubeconfig } from '../serve/cluster.js';
import { printError } from '../terminal.js';
import { namesCluster } from './flags.js';
import { namespacesAsked, type ScopeFlags, takesContextNamespace } from './namespace.js';

type Flags = QueryFlags & ScopeFlags & Pick<FitFlags, 'contextNamespace'> & { watch?: boolean };

/** With no store either, what is wrong with a kubeconfig is the better thing to be told. */
const hasKubeconfig = (): boolean => hasUsualCluster() || (usualKubeconfig() !== undefined && !holdsStore(dataOf({})));

function unreachable({ contextName, server }: ClusterConnection, error: unknown): PodtrailError {
  if (hasStatus(error, 401))
    return new PodtrailError(
      'FORBIDDEN',
      `The cluster refuses the credentials of context ${contextName}. Sign in again.`,
    );
  if (error instanceof PodtrailError && !hasStatus(error, 403) && error.code !== 'UNAVAILABLE') return error;
  const cause = messageOf(error).replace(/\.$/, '');
  const ownStore = holdsStore(dataOf({})) ? `To ask the store on this machine, give --data ${dataOf({})}.` : '';
  const remedy = hasStatus(error, 403) ? 'Add --once to read the cluster itself, or give --server.' : ownStore;
  return new PodtrailError('UNAVAILABLE', `Cannot look for podtrail at ${server}: ${cause}. ${remedy}`.trim());
}

/** Whether a `podtrail serve` of this user is recording a cluster of this name into the default store. */
async function isRecordedHere(cluster: string): Promise<boolean> {
  if (!holdsStore(dataOf({}))) return false;
  // Opening a store that nobody records into could migrate it, and only to learn that.
  const known = (await isHeld(dataOf({}))) ? await withBackend({}, (store) => store.clusters({})) : undefined;
  const now = known?.items.find(({ name }) => name === cluster)?.now;
  const recorded = !!now && secondsBetween(now, fromMillis(Date.now())) <= SILENCE_SECONDS;
  // Only the name is known to match, and every kubeconfig of kubeadm's has the same one.
  printError(
    recorded
      ? `This asks the podtrail serve on this machine, which is recording a cluster named ${cluster}.`
      : `The store in ${dataOf({})} is not recording a cluster named ${cluster}. To ask it all the same, give --data.`,
  );
  return recorded;
}

async function sayNoneFound(connection: ClusterConnection): Promise<void> {
  const namespaces = await lookalikes(connection);
  if (namespaces.length > 0) {
    printError(
      `Something in namespace ${namespaces.join(', ')} is labelled podtrail, but no administrator has announced it, so ` +
        'it gets no token. If the chart installed it, upgrade that with kubectl.enabled=true.',
    );
  }
  printError(`No podtrail is announced to you in context ${connection.contextName}, so this reads the cluster once.`);
}

/** Sets a question's `source`, cluster and namespace from kubectl's context, unless it names a record of its own. */
export async function followContext(command: Command): Promise<void> {
  if (!(namesCluster(command) ?? hasKubeconfig())) return;
  const flags = command.opts<Flags>();
  const set = (values: Flags): void => Object.entries(values).forEach((pair) => command.setOptionValue(...pair));
  // What a variable holds beside PODTRAIL_SERVER is for that server, and not for this cluster's podtrail.
  for (const name of ['token', 'tokenFile'] as const) {
    if (!flags.server || command.getOptionValueSource(name) !== 'env') continue;
    printError('The token that goes with PODTRAIL_SERVER is not sent to this cluster.');
    set({ [name]: undefined });
  }
  set({ server: undefined, data: undefined, databaseUrl: undefined });

  const connection = await connectCluster({ kubeconfig: flags.kubeconfig, context: flags.context }, '');
  const own = connection.namespace || 'default';
  const namespaces = namespacesAsked(command.name() === 'why' ? command.args[0] : undefined, flags.namespace, own);
  const namespaced = command.options.some(({ long }) => long === '--all-namespaces');
  if (command.name() === 'fit') set({ contextNamespace: own });
  else if (namespaced && takesContextNamespace(flags)) set({ namespace: own });

  if (!flags.once) {
    const announced = await findAnnouncements(connection).catch((error: unknown) =>
      Promise.reject(unreachable(connection, error)),
    );
    const release = chooseRelease(announced, flags.release);
    if (release) {
      const { installedApi } = await import('./installed.js');
      return set({ cluster: flags.cluster ?? release.cluster, source: () => installedApi(connection, release, flags) });
    }
    const cluster = flags.cluster ?? connection.clusterName;
    if (await isRecordedHere(cluster)) return set({ cluster });
  }
  const needsRecord = flags.watch ? '--watch' : command.name() === 'check' && 'out' in flags && '--out';
  if (needsRecord) {
    const why = flags.once ? '--once asks none' : `none is announced to you in context ${connection.contextName}`;
    const remedy = 'Install the chart, or run "podtrail serve".';
    throw new PodtrailError('BAD_INPUT', `${needsRecord} needs a podtrail that records, and ${why}. ${remedy}`);
  }
  // To kubectl, --cluster chooses another cluster. Here it would only put that name on this one.
  if (flags.cluster && flags.cluster !== connection.clusterName) {
    const cause = `With no podtrail to ask, this can read only the context's cluster, which is ${connection.clusterName}`;
    throw new PodtrailError(
      'BAD_INPUT',
      `${cause} and not ${flags.cluster}. Leave out --cluster, and choose with --context.`,
    );
  }
  if (!flags.once) await sayNoneFound(connection);
  const { presentApi } = await import('./present.js');
  const options = { cluster: connection.clusterName, namespaces };
  set({ source: () => presentApi(connection, options) });
}

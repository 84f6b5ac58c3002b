import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { matchPath, useLocation, useNavigate } from 'react-router';
import type { ClusterInfo, QueueSystem } from '../../../libs/client/api.js';
import type { Loading } from './queries.js';
import { client, hasStatus } from './client.js';
import { currentParams, searchOf, useUrl } from './scope.js';

type Probe = (asked: Record<'cluster' | 'id' | 'namespace' | 'kind', string>) => Promise<unknown>;

/** For each view of one object, a question that only a cluster that has the object answers. */
const PROBES: Record<string, Probe> = {
  '/pods/:id': ({ cluster, id }) => client.podTimeline({ cluster, uid: id, limit: 1 }),
  '/groups/:id': ({ cluster, id }) => client.groupMembers({ cluster, id, limit: 1 }),
  '/queues/:id': ({ cluster, id }) =>
    client.queueTimeline({ cluster, name: id, system: currentParams().system as QueueSystem | undefined }),
  '/nodes/:id': ({ cluster, id }) => client.nodeTimeline({ cluster, name: id, limit: 1 }),
  '/observations/:id': ({ cluster, id }) => client.observation({ cluster, id }),
  '/workloads/:namespace/:kind/:id': ({ id, ...rest }) => client.workloadStory({ ...rest, name: id }),
};

async function clustersWith(pathname: string, names: readonly string[]): Promise<string[]> {
  for (const [pattern, probe] of Object.entries(PROBES)) {
    const params = matchPath(pattern, pathname)?.params;
    if (!params || matchPath('/groups/waits', pathname)) continue;
    const has = (cluster: string): Promise<string[]> =>
      probe({ ...params, cluster } as Parameters<Probe>[0]).then(
        () => [cluster],
        (error: unknown) => {
          if (hasStatus(error, 400, 403, 404)) return [];
          throw error;
        },
      );
    return (await Promise.all(names.map(has))).flat();
  }
  return [];
}

export interface ChosenCluster {
  cluster?: ClusterInfo;
  /** While the address names none: the clusters that have its object, if several do. */
  among?: string[];
  /** Set until that is known. */
  search?: Loading<unknown>;
}

/** The cluster that the address names; else the one that has its object; else the one that was shown before. */
export function useChosenCluster(clusters: readonly ClusterInfo[]): ChosenCluster {
  const [{ cluster: named }] = useUrl();
  const { pathname } = useLocation();
  const navigate = useNavigate();
  const names = clusters.map(({ name }) => name);
  const find = (wanted: string | undefined): ClusterInfo | undefined => clusters.find(({ name }) => name === wanted);
  // The cluster on screen, which one that is recorded later must not replace.
  const [shown, setShown] = useState<{ pathname: string; name: string }>();
  const isOpen = !named && names.length > 1 && shown?.pathname !== pathname;
  const search = useQuery({
    queryKey: ['holders', pathname, names],
    queryFn: () => clustersWith(pathname, names),
    enabled: isOpen,
  });
  const holders = search.data;
  const isUndecided = isOpen && (!holders || holders.length > 1);
  const usual = find(isOpen ? holders?.[0] : undefined) ?? find(shown?.name) ?? clusters[0];
  const cluster = named ? find(named) : isUndecided ? undefined : usual;
  if (cluster && (shown?.pathname !== pathname || shown.name !== cluster.name))
    setShown({ pathname, name: cluster.name });

  // Where there is a choice, a copied address must hold it.
  const unsaid = !named && names.length > 1 ? cluster?.name : undefined;
  useEffect(() => {
    if (unsaid) void navigate({ search: searchOf({ cluster: unsaid, ...currentParams() }) }, { replace: true });
  }, [unsaid, navigate]);
  if (!isUndecided) return { cluster };
  return holders ? { among: holders } : { search };
}

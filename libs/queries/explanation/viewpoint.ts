import { PodtrailError } from '../../domain/errors.js';
import type { Viewpoint } from '../../domain/explanation/holders.js';
import { workloadOf } from '../../domain/pod/summary.js';
import type { Candidate, ClusterState } from '../../domain/replay/model.js';
import type { Instant } from '../../domain/time.js';
import { grantedNamespaces } from '../access.js';
import { podsAmong } from '../pods.js';
import type { QueryContext } from '../query.js';

/** Those of the caller's namespaces whose name has had another life, with Pods. */
const MADE_ANEW = `
  SELECT n.name FROM namespaces n WHERE n.cluster = $1 AND n.name = ANY($2::text[]) AND EXISTS (
    SELECT FROM pods p WHERE p.cluster = $1 AND p.namespace = n.name COLLATE "C" AND p.created_at < n.created_at)`;

/** The claims that a state holds are those of whoever had the namespace's name at that time. */
export async function refuseEarlierLife(
  { sql, access }: QueryContext,
  pod: Pick<Candidate, 'cluster' | 'namespace'>,
  at: Instant,
): Promise<void> {
  if (grantedNamespaces(access, pod.cluster) === 'all') return;
  const text = 'SELECT FROM namespaces WHERE cluster = $1 AND name = $2 AND created_at > $3';
  if ((await sql.query(text, [pod.cluster, pod.namespace, at])).length === 0) return;
  throw new PodtrailError(
    'FORBIDDEN',
    `The namespace ${pod.namespace} was made after that time. Ask about a later one.`,
  );
}

/** Call it once the tenants are named. In a namespace that was made anew, one without a name may be of its earlier life. */
export async function viewpointOf(
  { sql, access }: QueryContext,
  pod: Candidate,
  state: ClusterState,
): Promise<Viewpoint> {
  const { cluster, namespace } = pod;
  const own = { namespace, workload: workloadOf(pod), owner: pod.owners?.[0]?.name ?? null };
  const granted = grantedNamespaces(access, cluster);
  if (granted === 'all') return { own, at: state.at, sees: () => true };
  const anew = new Set((await sql.query<{ name: string }>(MADE_ANEW, [cluster, granted])).map(({ name }) => name));
  const doubtful = (anew.size > 0 ? state.nodes : [])
    .flatMap(({ tenants, nominated }) => [...tenants, ...nominated])
    .flatMap(({ pod: named }) => (named && anew.has(named.namespace) ? { cluster, uid: named.uid } : []));
  const rows = doubtful.length > 0 ? await podsAmong(sql, access, doubtful).select('p.uid').rows() : [];
  const [names, uids] = [new Set(granted), new Set(rows.map(({ uid }) => uid))];
  return {
    own,
    at: state.at,
    sees: ({ shape, pod: named, onTrial = false }) =>
      onTrial || (names.has(shape.namespace) && (!anew.has(shape.namespace) || uids.has(named?.uid ?? ''))),
  };
}

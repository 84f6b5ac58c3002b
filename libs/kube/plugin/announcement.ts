import type { V1ConfigMap, V1SelfSubjectRulesReview, V1ServiceList } from '@kubernetes/client-node';
import { z } from 'zod';
import { PodtrailError } from '../../domain/errors.js';
import { compareText } from '../../domain/order.js';
import { parseJson } from '../../domain/text.js';
import { type ClusterConnection, REQUEST_TIMEOUT_MS } from '../watch/connection.js';
import { hasStatus } from '../watch/http.js';

// Anyone can label a Pod or a Service of their own. Only administrators can write here, so only this says where a token goes.
const CONFIG_MAPS = '/api/v1/namespaces/kube-public/configmaps';
const PREFIX = 'podtrail.';
const LABEL = 'app.kubernetes.io/name=podtrail';

const name = z.string().regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);

const ANNOUNCEMENT = z.object({
  namespace: name,
  /** Of the release's Service, and so of its certificate. */
  name,
  /** The name that the cluster is recorded under. */
  cluster: z.string().min(1),
  /** Left out if the release only collects. */
  api: z
    .object({
      pod: name,
      port: z.int().min(1).max(65535),
      auth: z.string(),
      tls: z.boolean(),
      /** In PEM. Empty if the chart does not know the certificate's authority. */
      ca: z.string(),
    })
    .optional(),
});

/** What a release of the chart says of itself, in a ConfigMap in `kube-public`. */
export type Announcement = z.infer<typeof ANNOUNCEMENT>;

export const releaseOf = ({ namespace, name }: Announcement): string => `${namespace}/${name}`;

export function announcementIn({ metadata, data }: V1ConfigMap): Announcement {
  const parsed = ANNOUNCEMENT.safeParse(parseJson(data?.['announcement.json'] ?? ''));
  if (parsed.success) return parsed.data;
  throw new PodtrailError(
    'FAILED',
    `The ConfigMap kube-public/${metadata?.name} does not say where podtrail is, in a form that this version reads. ` +
      'Upgrade the plugin or the chart, whichever is older.',
  );
}

/** The chart lets users get its ConfigMap and list none, so their own rights are where they learn its name. */
async function grantedNames(connection: ClusterConnection): Promise<string[]> {
  const { AuthorizationV1Api } = await import('@kubernetes/client-node');
  const { status }: V1SelfSubjectRulesReview = await new AuthorizationV1Api(
    connection.configuration(REQUEST_TIMEOUT_MS),
  ).createSelfSubjectRulesReview({ body: { spec: { namespace: 'kube-public' } } });
  const rules = status?.resourceRules?.filter(({ resources }) => resources?.includes('configmaps')) ?? [];
  return [...new Set(rules.flatMap(({ resourceNames }) => resourceNames ?? []))];
}

async function configMaps(connection: ClusterConnection): Promise<V1ConfigMap[]> {
  try {
    const path = `${CONFIG_MAPS}?labelSelector=${encodeURIComponent(LABEL)}`;
    return (await connection.json<{ items: V1ConfigMap[] | null }>('GET', path)).items ?? [];
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
  }
  const found = (await grantedNames(connection))
    .filter((each) => each.startsWith(PREFIX))
    .map((each) =>
      connection.json<V1ConfigMap>('GET', `${CONFIG_MAPS}/${encodeURIComponent(each)}`).catch((error: unknown) => {
        if (hasStatus(error, 404)) return [];
        throw error;
      }),
    );
  return (await Promise.all(found)).flat();
}

export async function findAnnouncements(connection: ClusterConnection): Promise<Announcement[]> {
  return (await configMaps(connection))
    .filter(({ metadata }) => metadata?.name?.startsWith(PREFIX))
    .map(announcementIn)
    .sort((a, b) => compareText(releaseOf(a), releaseOf(b)));
}

/** The one that `wanted` names, else the only one, else the only one with an API. */
export function chooseRelease(all: readonly Announcement[], wanted: string | undefined): Announcement | undefined {
  const choices = `Give --release with one of: ${all.map(releaseOf).join(', ')}.`;
  if (wanted !== undefined) {
    const named = all.find((each) => releaseOf(each) === wanted);
    if (named) return named;
    const remedy = all.length > 0 ? choices : 'Nor is any other.';
    throw new PodtrailError('BAD_INPUT', `No podtrail ${wanted} is announced to you in this cluster. ${remedy}`);
  }
  if (all.length <= 1) return all[0];
  const serving = all.filter(({ api }) => api);
  if (serving.length === 1) return serving[0];
  throw new PodtrailError('BAD_INPUT', `This cluster has several podtrails. ${choices}`);
}

/** The namespaces with a Service that is labelled as podtrail's, as far as the user may look. They are only to be told of. */
export async function lookalikes(connection: ClusterConnection): Promise<string[]> {
  const path = `/api/v1/services?limit=20&labelSelector=${encodeURIComponent(LABEL)}`;
  const list = await connection.json<V1ServiceList>('GET', path).catch(() => undefined);
  return [...new Set(list?.items.flatMap(({ metadata }) => metadata?.namespace ?? []))];
}

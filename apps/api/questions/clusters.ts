import type { ClusterList } from '../../../libs/client/answers.js';
import type { Access, ClusterQuery } from '../../../libs/domain/answers.js';
import type { Queries } from '../../../libs/domain/queries.js';

/** The store gives a bare array; the API and the command line give a list like any other. */
export async function clusterList(queries: Queries, access: Access, { cluster }: ClusterQuery): Promise<ClusterList> {
  const items = (await queries.clusters(access)).filter(({ name }) => name === (cluster ?? name));
  return { items, nextCursor: null };
}

import { groupBy } from '../../domain/collections.js';
import type { ObjectHistory, ObjectOf, ObjectType } from '../../domain/objects/model.js';
import type { Candidate } from '../../domain/replay/model.js';
import { type Belongings, mayBindAnyVolume } from '../../domain/state/belongings.js';
import type { Sql } from '../../db/sql.js';
import { historiesAround } from '../objects/read.js';
import type { Reach } from './reach.js';

const statesOf = <Type extends ObjectType>(histories: readonly ObjectHistory<ObjectOf<Type>>[]): ObjectOf<Type>[] =>
  histories.flatMap(({ versions }) => versions.map(({ object }) => object));

/** Only what these Pods need. For most Pods that is nothing, and no statement is run. */
export async function readBelongings(
  sql: Sql,
  cluster: string,
  { from, to }: Reach,
  candidates: readonly Candidate[],
  withNamespaces: boolean,
): Promise<Belongings> {
  const read = <Type extends ObjectType>(
    type: Type,
    names?: readonly string[],
    namespace?: string,
  ): Promise<ObjectHistory<ObjectOf<Type>>[]> =>
    historiesAround(sql, { cluster, type, namespace, names: names && [...new Set(names)] }, { since: from, until: to });

  const claims: ObjectHistory<ObjectOf<'claim'>>[] = [];
  const resourceClaims: ObjectHistory<ObjectOf<'resourceClaim'>>[] = [];
  for (const [namespace, own] of groupBy(candidates, (candidate) => candidate.namespace)) {
    const namesIn = (field: 'volumeClaims' | 'claims'): string[] => own.flatMap((candidate) => candidate[field] ?? []);
    for (const history of await read('claim', namesIn('volumeClaims'), namespace)) claims.push(history);
    for (const history of await read('resourceClaim', namesIn('claims'), namespace)) resourceClaims.push(history);
  }
  // A manifest's claims may be yet to be made, so which classes they name is not known here.
  const isManifest = candidates.some(({ uid, volumeClaims }) => uid === undefined && volumeClaims);
  const storageClasses = claims.length > 0 || isManifest ? await read('storageClass') : [];
  const [classes, states] = [statesOf<'storageClass'>(storageClasses), statesOf<'claim'>(claims)];
  const bindsAny = (
    isManifest
      ? classes
      : classes.filter(({ name }) => states.some((claim) => claim.storageClass === name && !claim.volume))
  ).some(mayBindAnyVolume);
  const volumes = await read('volume', bindsAny ? undefined : states.flatMap(({ volume }) => volume ?? []));
  const byName = <Kept extends ObjectHistory>(histories: Kept[]): Map<string, Kept['versions']> =>
    new Map(histories.map(({ namespace, name, versions }) => [namespace ? `${namespace}/${name}` : name, versions]));
  return {
    claims: byName(claims),
    resourceClaims: byName(resourceClaims),
    storageClasses: byName(storageClasses),
    volumes: byName(volumes),
    namespaces: byName(withNamespaces ? await read('namespace') : []),
  };
}

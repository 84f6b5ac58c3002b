import { inOrder } from '../../domain/objects/history.js';
import type { DatedObject, ObjectHistory, PlainObject } from '../../domain/objects/model.js';
import { later } from '../../domain/time.js';
import type { Sql } from '../../db/sql.js';
import { lastWitnesses } from '../nodes/witnesses.js';

const isUndated = ({ loose, rv, change }: DatedObject): boolean => !!loose && rv !== null && change !== 'found';

/**
 * A saved watch gives no time for a removal, nor for some writes. This moves each to the last write to a Pod or a node
 * that came before it. The result rests on every Pod, so it is for answers, not for what a projection stores.
 */
export async function withWitnesses<Kept extends PlainObject>(
  sql: Sql,
  cluster: string,
  histories: readonly ObjectHistory<Kept>[],
): Promise<ObjectHistory<Kept>[]> {
  const undated = histories.flatMap(({ versions }) => versions.filter(isUndated));
  const asked = undated.map(({ rv, at }) => ({ name: '', key: rv!, rv: rv!, removed: false, after: at, before: null }));
  const witnessed = new Map((await lastWitnesses(sql, cluster, asked)).map(({ key, at }) => [key, at]));
  const raised = (version: DatedObject<Kept>): DatedObject<Kept> =>
    isUndated(version) ? { ...version, at: later(version.at, witnessed.get(version.rv!) ?? '') } : version;
  return histories.map((history) => ({ ...history, versions: inOrder(history.versions.map(raised)) }));
}

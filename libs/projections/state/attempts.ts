import type { Entry } from '../../domain/entry.js';
import type { Candidate } from '../../domain/replay/model.js';
import { attemptOf, candidateOf, historyOf } from '../../domain/state/attempt.js';
import type { Attempt } from '../../domain/state/model.js';
import type { Moment } from '../../domain/state/moment.js';
import { podKey } from '../../domain/subject.js';
import type { Sql } from '../../db/sql.js';
import { observationsOf } from '../../eventstore/observations.js';

/** The Pod as the scheduler would have read it. Undefined if no version of it is on record. */
export async function candidateAt(
  sql: Sql,
  cluster: string,
  uid: string,
  moment: Moment,
): Promise<Candidate | undefined> {
  const key = podKey(cluster, uid);
  return candidateOf(historyOf((await observationsOf(sql, [key])).get(key) ?? []), moment);
}

/** The attempt behind each of some `FilterFailed` or `Bound` entries. Undefined for a Pod of which no version is on record. */
export async function attemptsOf(
  sql: Sql,
  entries: readonly { cluster: string; uid: string; entry: Entry }[],
): Promise<(Attempt | undefined)[]> {
  const keys = entries.map(({ cluster, uid }) => podKey(cluster, uid));
  const records = await observationsOf(sql, [...new Set(keys)]);
  const histories = new Map([...records].map(([key, own]) => [key, historyOf(own)]));
  return entries.map(({ entry }, index) => attemptOf(histories.get(keys[index]!) ?? [], entry));
}

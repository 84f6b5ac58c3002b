import { groupBy } from '../../domain/collections.js';
import { WORKLOAD_TYPES } from '../../domain/kinds/workloads.js';
import type { Window } from '../../domain/responses.js';
import { addSeconds, earlier, type Instant, later, NEVER } from '../../domain/time.js';
import { inLightOf, needsHistory } from '../../domain/workload/controller-holdups.js';
import type { Holdup } from '../../domain/workload/holdups.js';
import type { DatedWorkload } from '../../domain/workload/levels.js';
import type { WorkloadRef } from '../../domain/workload/model.js';
import { refOf, topOwner } from '../../domain/workload/names.js';
import { canonicalJson } from '../../ledger/canonical.js';
import { fieldsOf } from '../../db/bulk.js';
import type { Sql } from '../../db/sql.js';
import { DerivedTable } from '../derived-table.js';
import { historiesOf } from '../objects/read.js';

export interface TroubleRow {
  subject: string;
  ordinal: number;
  fromAt: Instant;
  toAt: Instant | null;
  bornAt: Instant;
  cluster: string;
  namespace: string;
  owner: string;
  workload: string;
  /** Null for the failure of a Job. */
  holdup: Holdup | null;
}

export type Troubled = Pick<TroubleRow, 'cluster' | 'namespace' | 'workload'>;
export type Whose = Pick<TroubleRow, 'subject' | 'cluster' | 'namespace' | 'owner' | 'bornAt'>;
export type Trouble = Pick<TroubleRow, 'fromAt' | 'toAt' | 'holdup'> & Whose;

export const TROUBLES = new DerivedTable<TroubleRow, Troubled>(
  'workload_troubles',
  ['subject', 'ordinal'],
  {
    ...fieldsOf<TroubleRow>({ subject: 'uuid', ordinal: 'integer', cluster: 'text', namespace: 'text' }),
    ...fieldsOf<TroubleRow>({ owner: 'text', workload: 'text' }),
    ...fieldsOf<TroubleRow>({ fromAt: 'timestamptz', toAt: 'timestamptz', bornAt: 'timestamptz' }),
    holdup: ['jsonb', ({ holdup }) => holdup && canonicalJson(holdup)],
  },
  ['cluster', 'namespace', 'workload'],
);

export const troubleOf = (whose: Whose, holdup: Holdup): Trouble => ({
  ...whose,
  fromAt: holdup.from,
  toAt: holdup.to,
  holdup,
});

/** Makes these the only troubles of the subjects, and gives the workloads for which that changed anything. */
export function replaceTroubles(tx: Sql, subjects: readonly string[], troubles: Trouble[]): Promise<Troubled[]> {
  const rows = [...groupBy(troubles, ({ subject }) => subject).values()].flatMap((own) =>
    own.map((trouble, ordinal) => ({ ...trouble, ordinal, workload: topOwner(trouble.owner, trouble.bornAt) })),
  );
  return TROUBLES.replaceAndReport(tx, subjects, rows);
}

/** Empty for a kind that is not recorded. */
export async function workloadHistory(sql: Sql, workload: WorkloadRef, window: Window = {}): Promise<DatedWorkload[]> {
  const { cluster, namespace, kind, name } = workload;
  const type = WORKLOAD_TYPES.get(kind);
  const [history] = type ? await historiesOf(sql, { cluster, type, namespace, names: [name] }, window) : [];
  return history?.versions ?? [];
}

/** A controller tries again well within this many seconds, so what followed a refusal is usually no further off. */
const USUAL_AFTERMATH = 1800;

async function completed(sql: Sql, owner: WorkloadRef, holdups: readonly Holdup[]): Promise<Holdup[]> {
  const since = holdups.map(({ from }) => from).reduce(earlier);
  const last = holdups.map(({ to }) => to ?? NEVER).reduce(later);
  if (last !== NEVER) {
    const near = inLightOf(
      holdups,
      await workloadHistory(sql, owner, { since, until: addSeconds(last, USUAL_AFTERMATH) }),
    );
    if (near.every(({ to }) => to !== null)) return near;
  }
  return inLightOf(holdups, await workloadHistory(sql, owner, { since }));
}

/** The holdups in these rows of one namespace, for as long as their owners' objects show them to have lasted. */
export async function holdupsIn(
  sql: Sql,
  place: Pick<WorkloadRef, 'cluster' | 'namespace'>,
  rows: readonly { owner: string; holdup: Holdup }[],
): Promise<Holdup[]> {
  const found = [rows.flatMap(({ holdup }) => (needsHistory(holdup) ? [] : holdup))];
  const open = rows.filter(({ holdup }) => needsHistory(holdup));
  for (const [owner, own] of groupBy(open, (row) => row.owner)) {
    found.push(
      await completed(
        sql,
        refOf(place, owner),
        own.map(({ holdup }) => holdup),
      ),
    );
  }
  return found.flat();
}

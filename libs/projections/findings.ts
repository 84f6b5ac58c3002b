import type { DerivedFinding } from '../domain/findings/model.js';
import type { Instant } from '../domain/time.js';
import { Findings } from '../db/entities.js';
import { columnsOf, insertRows, overwrite } from '../db/bulk.js';
import type { Sql } from '../db/sql.js';

export interface FindingsOfSubject {
  subject: string;
  /** When the Pod or group that they are about was created. */
  bornAt: Instant | null;
  findings: readonly DerivedFinding[];
}

type Row = DerivedFinding & { subject: string; rule: string; bornAt: Instant | null };

const COLUMNS = columnsOf(Findings, (row: Row) => row, {});

/** Makes these the only findings that `rule` has on each subject. Any others are thereby withdrawn. */
export async function replaceFindings(tx: Sql, rule: string, subjects: readonly FindingsOfSubject[]): Promise<void> {
  if (subjects.length === 0) return;
  const keys = subjects.map(({ subject }) => subject);
  await tx.query('DELETE FROM findings WHERE subject = ANY($1::uuid[]) AND rule = $2', [keys, rule]);
  await insertFindings(tx, rule, subjects);
}

export async function insertFindings(tx: Sql, rule: string, subjects: readonly FindingsOfSubject[]): Promise<void> {
  const rows = new Map<string, Row>();
  for (const { subject, bornAt, findings } of subjects) {
    for (const finding of findings) rows.set(finding.id, { ...finding, subject, rule, bornAt });
  }
  await insertRows(tx, 'findings', COLUMNS, [...rows.values()], overwrite(COLUMNS, ['id']));
}

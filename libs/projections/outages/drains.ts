import { chunksOf, groupBy } from '../../domain/collections.js';
import { findingsOn } from '../../domain/findings/check.js';
import { fatesIn } from '../../domain/outage/fates.js';
import { impairmentOf } from '../../domain/outage/outages.js';
import { subjectKey } from '../../domain/subject.js';
import { Pods } from '../../db/entities.js';
import type { Sql } from '../../db/sql.js';
import type { PodChange } from '../async/projection.js';
import { replaceFindings } from '../findings.js';
import { limitsOf } from '../limits.js';
import type { PodRow } from '../rows.js';
import { outagesOn, residentsOf } from './read.js';

export const DRAIN_RULE = 'drain';
const NODES_AT_ONCE = 50;

/** A Pod matters to a drain if it was evicted, or was there when its node was cordoned. One that is gone has no row. */
const TOUCHED = `
  WITH changed AS (
    SELECT p.subject, p.node, p.created_at FROM unnest($2::uuid[]) AS given (subject) LEFT JOIN pods p USING (subject))
  SELECT node FROM changed p WHERE node IS NOT NULL AND (subject = ANY($3::uuid[]) OR EXISTS (
    SELECT FROM node_entries e WHERE e.cluster = $1 AND e.name = p.node AND e.at >= p.created_at - interval '1 second'
      AND e.entry ->> 'kind' IN ('Cordoned', 'TaintsChanged')))
  UNION SELECT node FROM findings WHERE EXISTS (SELECT FROM changed WHERE subject IS NULL) AND cluster = $1 AND rule = '${DRAIN_RULE}'`;

export async function nodesDrainedOf(tx: Sql, cluster: string, pods: readonly PodChange[]): Promise<string[]> {
  if (pods.length === 0) return [];
  const evicted = pods.filter(({ kinds }) => kinds.includes('Evicted') || kinds.includes('EvictionRefused'));
  const keys = [pods, evicted].map((some) => some.map(({ key }) => key));
  return (await tx.query<{ node: string }>(TOUCHED, [cluster, ...keys])).map(({ node }) => node);
}

/** Derives the findings on these nodes' drains. */
export async function judgeDrains(tx: Sql, cluster: string, names: readonly string[]): Promise<void> {
  for (const some of chunksOf([...new Set(names)], NODES_AT_ONCE)) {
    const outages = (await outagesOn(tx, cluster, some)).filter((outage) => impairmentOf(outage, 'Cordoned'));
    const residents = await residentsOf(tx, tx.select<PodRow>(Pods, 'p'), outages);
    const limits = outages.length > 0 ? await limitsOf(tx, cluster) : undefined;
    const findings = outages.flatMap((outage, index) =>
      findingsOn('outage', { outage, fates: fatesIn(outage, residents[index]!) }, limits),
    );
    const byNode = groupBy(findings, ({ node }) => node);
    const judged = some.map((name) => ({
      subject: subjectKey({ cluster, kind: 'node', namespace: '', name }),
      bornAt: null,
      findings: byNode.get(name) ?? [],
    }));
    await replaceFindings(tx, DRAIN_RULE, judged);
  }
}

import { NOMINATION } from '../../domain/messages/autoscalers.js';
import { claimsAskedFor, launchFailureOf } from '../../domain/related/launches.js';
import { type Subject, subjectKey } from '../../domain/subject.js';
import type { Instant } from '../../domain/time.js';
import { observationsCited, observationsOf } from '../../eventstore/observations.js';
import type { Sql } from '../../db/sql.js';
import type { StoredContext } from '../inline/known-pods.js';
import { entriesOf } from '../rows.js';
import type { Changes } from './projection.js';

/** A NodeClaim has no namespace, and no other owner lacks one. */
export const isNodeClaim = ({ kind, namespace }: Subject): boolean => kind === 'owner' && namespace === '';

const claimKey = (cluster: string, name: string): string => subjectKey({ cluster, kind: 'owner', namespace: '', name });

/** The Pods that were nominated to one of these claims, or whose timelines cite its failure. */
export async function podsOnClaims(sql: Sql, claims: readonly Subject[]): Promise<{ claim: string; pod: string }[]> {
  if (claims.length === 0) return [];
  const rows = await sql.query<{ cluster: string; name: string; pod: string }>(
    `SELECT DISTINCT e.cluster, c.name, e.subject AS pod FROM entries e, LATERAL (
       SELECT substring(e.detail ->> 'message' FROM '${NOMINATION}:? \\w+/([^ ,]+)$')
       UNION ALL SELECT jsonb_object_keys(context -> 'launchFailures') FROM pods p
         WHERE p.subject = e.subject AND e.detail ? 'reason') c (name)
     WHERE e.kind = 'ScaleUp' AND e.cluster = ANY($1) AND c.name = ANY($2)`,
    [[...new Set(claims.map(({ cluster }) => cluster))], claims.map(({ name }) => name)],
  );
  return rows.map(({ cluster, name, pod }) => ({ claim: claimKey(cluster, name), pod }));
}

interface Row {
  subject: string;
  cluster: string;
  bound_at: Instant | null;
  context: StoredContext | null;
  scaled: boolean;
}

const PODS = `
  SELECT subject, cluster, bound_at, context, EXISTS (
    SELECT FROM ${entriesOf('p')} e WHERE kind = 'ScaleUp'
      AND (detail ? 'reason' OR detail ->> 'message' LIKE '%${NOMINATION}%')) AS scaled
  FROM pods p WHERE subject = ANY($1::uuid[])`;

/** `launchFailures` for every Pod for which that may have changed, by subject. */
export async function launchFailuresOf(tx: Sql, changes: Changes): Promise<Map<string, StoredContext>> {
  const subjects = [
    ...changes.pods.filter(({ kinds }) => kinds.includes('ScaleUp')).map(({ key }) => key),
    ...(await podsOnClaims(tx, changes.subjects.filter(isNodeClaim))).map(({ pod }) => pod),
  ];
  if (subjects.length === 0) return new Map();
  const rows = await tx.query<Row>(PODS, [subjects]);
  const scaled = rows.filter((row) => row.scaled);
  const keys = scaled.map(({ subject }) => subject);
  const own = await observationsOf(tx, keys);
  const attributedTo = await observationsCited(tx, scaled, ({ context }) => context?.adopted);
  const pods = rows.map((row) => {
    const records = [...(own.get(row.subject) ?? []), ...attributedTo(row)];
    return { ...row, claims: claimsAskedFor(records, row.bound_at) };
  });
  const asked = pods.flatMap(({ cluster, claims }) => claims.map((name) => claimKey(cluster, name)));
  const told = await observationsOf(tx, asked);
  return new Map(
    pods.map(({ subject, cluster, claims }) => {
      const failures = claims.flatMap((name) => {
        const failure = launchFailureOf(told.get(claimKey(cluster, name)) ?? []);
        return failure ? [[name, failure] as const] : [];
      });
      return [subject, { launchFailures: failures.length > 0 ? Object.fromEntries(failures) : undefined }];
    }),
  );
}

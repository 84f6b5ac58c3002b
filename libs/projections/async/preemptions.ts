import { chunksOf, groupBy } from '../../domain/collections.js';
import { findingsOn } from '../../domain/findings/check.js';
import { type Nomination, preemptorOf, type Victim } from '../../domain/related/preemption.js';
import { podKey } from '../../domain/subject.js';
import { Entries, Pods } from '../../db/entities.js';
import { replaceFindings } from '../findings.js';
import { limitsOf } from '../limits.js';
import { entriesOf, entryOf, type EntryRow, podOf, type PodRow } from '../rows.js';
import type { Sql } from '../../db/sql.js';
import type { Projection } from './apart.js';
import type { PodChange } from './projection.js';

const RULE = 'preemption';
const PREEMPTOR = `detail ->> 'preemptorUid'`;
const PREEMPTIONS = `SELECT ${PREEMPTOR} AS uid FROM entries WHERE kind = 'Preempted'`;

const VICTIMS = `
  SELECT ${Entries.select('e')}, v.uid, v.ended_at AS "endedAt", v.scheduler,
    EXISTS (SELECT FROM ${entriesOf('e')} l WHERE l.kind = 'Preempted' AND l.ordinal > e.ordinal) AS "preemptedAgain"
  FROM entries e JOIN pods v USING (subject)
  WHERE e.kind = 'Preempted' AND e.cluster = $1 AND e.${PREEMPTOR} = ANY($2)`;

const NOMINATIONS = `
  SELECT DISTINCT subject, kind, node, detail ->> 'displacedByUid' IS NOT NULL AS displaced FROM entries
  WHERE subject = ANY($1::uuid[]) AND kind IN ('Nominated', 'NominationCleared')`;

type VictimRow = EntryRow & Omit<Victim, 'entry'>;

async function preemptorsTouched(
  tx: Sql,
  cluster: string,
  pods: readonly PodChange[],
  all: boolean,
): Promise<string[]> {
  const victims = pods.filter(({ victim }) => victim).map(({ key }) => key);
  const rows = await tx.query<{ uid: string | null }>(
    all
      ? `${PREEMPTIONS} AND cluster = $1`
      : `${PREEMPTIONS} AND cluster = $1 AND ${PREEMPTOR} = ANY($2) UNION ${PREEMPTIONS} AND subject = ANY($3::uuid[])`,
    all ? [cluster] : [cluster, pods.map(({ uid }) => uid), victims],
  );
  // A victim that retention removed can no longer name its preemptor, nor a preemptor that it removed be found.
  if (pods.some(({ kinds, victim }) => kinds.includes('Preempted') && !victim)) {
    const judged = `SELECT pod_uid AS uid FROM findings WHERE cluster = $1 AND rule = '${RULE}'`;
    rows.push(...(await tx.query<{ uid: string }>(judged, [cluster])));
  }
  return [...new Set(rows.flatMap(({ uid }) => uid ?? []))];
}

async function judge(tx: Sql, cluster: string, uids: readonly string[]): Promise<void> {
  const subjects = uids.map((uid) => podKey(cluster, uid));
  const limits = await limitsOf(tx, cluster);
  const rows = await tx.query<PodRow>(`SELECT ${Pods.select()} FROM pods WHERE subject = ANY($1::uuid[])`, [subjects]);
  const pods = new Map(rows.map((row) => [row.subject, podOf(row)]));
  const victims = groupBy(await tx.query<VictimRow>(VICTIMS, [cluster, uids]), (row) => row.detail?.preemptorUid);
  const nominated = await tx.query<Nomination & { subject: string }>(NOMINATIONS, [subjects]);
  const nominations = groupBy(nominated, (row) => row.subject);
  const judged = subjects.map((subject) => {
    const pod = pods.get(subject);
    if (!pod) return { subject, bornAt: null, findings: [] };
    const own = (victims.get(pod.uid) ?? []).map((row) => ({ ...row, entry: entryOf(row) }));
    const preemptor = preemptorOf(pod, own, nominations.get(subject) ?? []);
    return { subject, bornAt: pod.createdAt, findings: findingsOn('preemptor', preemptor, limits) };
  });
  await replaceFindings(tx, RULE, judged);
}

export const preemptionProjection: Projection = {
  tables: [],
  async derive(tx, changes) {
    const pods = groupBy(changes.pods, ({ cluster }) => cluster);
    for (const cluster of new Set([...pods.keys(), ...changes.limits])) {
      const touched = await preemptorsTouched(tx, cluster, pods.get(cluster) ?? [], changes.limits.includes(cluster));
      for (const uids of chunksOf(touched, 2000)) await judge(tx, cluster, uids);
    }
  },
};

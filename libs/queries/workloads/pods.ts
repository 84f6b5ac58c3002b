// What a workload's Pods show. Each `own` is a builder on them, as `p`.
import type { Window } from '../../domain/responses.js';
import type { Instant } from '../../domain/time.js';
import { MAX_LISTED } from '../../domain/workload/course.js';
import { type Holdup, onDeadNode } from '../../domain/workload/holdups.js';
import type { Level } from '../../domain/workload/levels.js';
import type { LostPod } from '../../domain/workload/model.js';
import { type Loss, replacementsOf, type Sibling } from '../../domain/workload/replacements.js';
import type { Select } from '../../db/select.js';

const MAX_SIBLINGS = 5000;
const MAX_STEPS = 20_000;
const MAX_STRANDED = 2000;

const entryTime = (kinds: string): string =>
  `(SELECT min(r.at) FROM entries r WHERE r.subject = p.subject AND r.kind IN (${kinds}))`;

const READY_AT = entryTime(`'Ready'`);
const LEFT_AT = `least(p.ended_at, ${entryTime(`'Terminating'`)})`;

const SIBLING = `p.uid, p.name, p.node, p.summary -> 'owner' AS owner, p.created_at AS "createdAt",
  p.ended_at AS "endedAt", ${READY_AT} AS "readyAt"`;

const isDown = (state: string): string => `(${state}.removed OR ${state}.state ->> 'ready' = 'false')`;

/** A DaemonSet wants no Pod on a node that is gone. */
const isUnwanted = (state: string): string => `(${state}.removed AND starts_with(p.workload, 'DaemonSet/'))`;

const STATE_AT_LOSS = `FROM node_states s WHERE s.cluster = p.cluster AND s.name = p.node AND s.at <= lost.at
  ORDER BY s.at DESC, s.ordinal DESC LIMIT 1`;

/** The latest, oldest first. A Pod that had no node, or had finished, was no loss. */
export async function lossesOf(own: Select, window: Window): Promise<Loss[]> {
  const qb = own.clone().within('e.at', window);
  const rows = await qb.rows<Sibling & { at: Instant; kind: 'Preempted' | 'Evicted'; down: boolean | null }>(
    `SELECT ${SIBLING}, lost.at, lost.kind, (SELECT ${isDown('s')} ${STATE_AT_LOSS}) AS down
     FROM (SELECT * FROM (
       SELECT DISTINCT ON (e.subject) e.subject, e.at, e.kind FROM entries e JOIN pods p ON p.subject = e.subject
       WHERE e.kind IN ('Preempted', 'Evicted') AND date_trunc('second', p.bound_at) <= e.at
         AND e.at < coalesce(p.ended_at + interval '1 second', 'infinity') AND ${qb.whereSql}
       ORDER BY e.subject, e.ordinal) every ORDER BY at DESC, subject LIMIT ${MAX_LISTED}) lost
     JOIN pods p ON p.subject = lost.subject WHERE (SELECT ${isUnwanted('s')} ${STATE_AT_LOSS}) IS NOT TRUE
     ORDER BY lost.at, p.name`,
  );
  return rows.map(({ at, kind, down, ...pod }) => ({ at, how: kind === 'Evicted' && down ? 'NodeLost' : kind, pod }));
}

export async function lostPodsOf(own: Select, losses: readonly Loss[]): Promise<LostPod[]> {
  if (!losses[0]) return [];
  const qb = own.clone().when(losses[0].at, (at) => `p.created_at >= date_trunc('second', ${at})`, 'timestamptz');
  const later = await qb.rows<Sibling>(
    `SELECT ${SIBLING} FROM (SELECT * FROM pods p WHERE ${qb.whereSql} ORDER BY created_at, name LIMIT ${MAX_SIBLINGS}) p`,
  );
  return replacementsOf(losses, later);
}

/** Only when a Pod first became ready is recorded, so this counts it from then until it began to leave. */
export async function levelsOfPods(own: Select): Promise<Level[]> {
  const rows = await own.rows<{ at: Instant; ready: number }>(
    `WITH life AS (SELECT p.created_at, ${READY_AT} AS ready_at, ${LEFT_AT} AS left_at
       FROM (SELECT * FROM pods p WHERE ${own.whereSql}) p),
     step AS (SELECT created_at AS at, 0 AS change FROM life
       UNION ALL SELECT ready_at, 1 FROM life WHERE ready_at < coalesce(left_at, 'infinity')
       UNION ALL SELECT left_at, -1 FROM life WHERE ready_at < left_at)
     SELECT at, (sum(sum(change)) OVER (ORDER BY at))::integer AS ready FROM step GROUP BY at ORDER BY at DESC LIMIT ${MAX_STEPS}`,
  );
  return rows.reverse().map((row) => ({ ...row, desired: null, updated: null, rolling: false, estimated: false }));
}

/** The stretches in which its Pods sat on a node that was not ready. */
export async function strandingsOf(own: Select): Promise<Holdup[]> {
  const rows = await own.rows<{ uid: string; node: string; from: Instant; to: Instant | null }>(
    `SELECT p.uid, p.node, s.at AS "from", least(${LEFT_AT}, (SELECT min(n.at) FROM node_states n
       WHERE n.cluster = s.cluster AND n.name = s.name AND n.ordinal > s.ordinal AND ${isDown('n')} IS NOT TRUE)) AS "to"
     FROM (SELECT * FROM pods p WHERE p.node IS NOT NULL AND ${own.whereSql}) p
     JOIN node_states s ON s.cluster = p.cluster AND s.name = p.node AND s.at >= p.bound_at
       AND s.at < coalesce(p.ended_at, 'infinity') AND ${isDown('s')} AND ${isUnwanted('s')} IS NOT TRUE
     ORDER BY s.at DESC, p.uid LIMIT ${MAX_STRANDED}`,
  );
  return rows.filter(({ from, to }) => to === null || from < to).map(onDeadNode);
}

/** The Pods that held nodes at an instant, by their controller. */
export function servingAt(own: Select, at: Instant): Promise<{ owner: string; pods: number }[]> {
  const time = own.bind(at, 'timestamptz');
  return own.rows(
    `SELECT p.summary -> 'owner' ->> 'name' AS owner, count(*) AS pods FROM pods p
     WHERE ${own.whereSql} AND p.summary ? 'owner' AND p.node IS NOT NULL AND p.created_at <= ${time}
       AND coalesce(p.bound_at <= ${time} OR p.summary -> 'estimated' ? 'boundAt', true) AND coalesce(p.ended_at, 'infinity') > ${time}
     GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`,
  );
}

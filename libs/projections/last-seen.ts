// What still lasts is measured up to the cluster's now, but only while the record follows it. A file tells of its own
// time, and a watch of the time until it stopped: another file that moves the clock says nothing about either.
import { fileEndResource } from '../domain/coverage/file-ends.js';
import { SILENCE_SECONDS } from '../domain/coverage/gaps.js';
import { Pods } from '../db/entities.js';
import { isOneOf } from '../db/sql.js';
import { DRAIN_RULE } from './outages/drains.js';
import { OVERSTAY_RULE } from './outages/overstays.js';
import { WORKLOAD_RULE } from './workloads/projection.js';

const RECENTLY = `known.now - interval '${SILENCE_SECONDS} seconds'`;

/** The usual case, which is worked out once for a statement. */
const STILL_WATCHED = `
  SELECT known.name FROM clusters known WHERE EXISTS (
    SELECT FROM coverage_spans s WHERE s.cluster = known.name AND s.resource IN ('pods', '*') AND s.namespace = ''
      AND s.state = 'Watched' AND s.to_at >= ${RECENTLY})`;

/**
 * When the record lost sight of the Pod or group `row`; null if it has not. A watch begins with a list, so it has seen
 * whatever did not vanish. Anything else came in a file. Which one is not stored, so the earliest that can be it counts.
 */
function lostSight(row: string, resource: string, lastSign: string): string {
  const resources = [resource, `'*'`, `'audit'`];
  const spans = `coverage_spans s WHERE s.cluster = ${row}.cluster AND s.namespace IN ('', ${row}.namespace)`;
  return `CASE WHEN ${row}.cluster NOT IN (${STILL_WATCHED}) THEN (
    SELECT seen.at FROM clusters known, LATERAL (SELECT greatest(${row}.created_at, ${lastSign}, coalesce(
      (SELECT max(s.to_at) FROM ${spans} AND s.state = 'Watched' AND s.resource IN (${resources.join()})
        AND s.to_at >= ${row}.created_at AND (s.resource <> 'audit' OR s.from_at <= ${row}.created_at)),
      (SELECT min(s.from_at) FROM ${spans} AND s.state = 'Imported' AND s.from_at >= date_trunc('second', ${row}.created_at)
        AND s.resource IN (${resources.map((name) => `'${fileEndResource('')}' || ${name}`).join()})))) AS at OFFSET 0) seen
    WHERE known.name = ${row}.cluster AND seen.at < ${RECENTLY}) END`;
}

const lastSignOf = (pod: string): string => `(${pod}.summary ->> 'lastSignAt')::timestamptz`;

/** Of `pods p`, while it waits or starts. */
export const POD_LOST_AT = `CASE WHEN p.summary ? 'lastSignAt' THEN ${lostSight('p', `'pods'`, lastSignOf('p'))} END`;

/** Of `pods p`, while it holds its node. `lastSign` is SQL for a time at which it was seen there. */
export const runningLostAt = (lastSign: string): string => lostSight('p', `'pods'`, `${lastSign}, ${lastSignOf('p')}`);

/** How far the wait or the start of `pods p` is measured, if it has no end. */
export const POD_NOW = `coalesce(${POD_LOST_AT}, (SELECT known.now FROM clusters known WHERE known.name = p.cluster))`;

/** Of `pods p`, for an answer. */
export const SEEN_POD_COLUMNS = `${Pods.select('p')}, ${POD_LOST_AT} AS "lostAt"`;

/** Of `groups g`, until it has ended. */
export const GROUP_LOST_AT = `CASE WHEN g.ended_at IS NULL THEN ${lostSight(
  'g',
  `CASE WHEN (g.summary -> 'members' ->> 'live')::integer > 0 THEN 'pods' ELSE g.resource END`,
  `(g.figures ->> 'lastSignAt')::timestamptz,
    (SELECT max(${lastSignOf('member')}) FROM group_members m JOIN pods member ON member.subject = m.pod
     WHERE m.subject = g.subject AND m.group_id = g.id)`,
)} END`;

/** For a `row` with a `cluster`, a `namespace` and, as `created_at`, a time at which something there was seen. */
export const sightLostAfter = (row: string): string => lostSight(row, `'pods'`, 'NULL');

/** The condition that a row of `findings` fell due only after the record had lost sight of what it is about. */
export const dueUnseen = (finding: string): string => `(
  EXISTS (SELECT FROM pods p WHERE p.subject = ${finding}.subject AND p.wait_ended_at IS NULL AND ${finding}.at > ${POD_LOST_AT})
  OR EXISTS (SELECT FROM groups g WHERE g.id = ${finding}.group_id::uuid AND ${finding}.at > ${GROUP_LOST_AT})
  OR (${isOneOf(`${finding}.rule`, [WORKLOAD_RULE, DRAIN_RULE, OVERSTAY_RULE])} AND EXISTS (
    SELECT FROM (SELECT ${finding}.cluster, ${finding}.namespace, ${finding}.quiet_from AS created_at) w
    WHERE ${finding}.at > ${sightLostAfter('w')})))`;

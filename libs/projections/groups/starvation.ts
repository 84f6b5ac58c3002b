import type { Sql } from '../../db/sql.js';
import { chunksOf, groupBy } from '../../domain/collections.js';
import type { LimitsAt } from '../../domain/limit-terms.js';
import { findingsOn } from '../../domain/findings/check.js';
import { type Contender, overtakes, type Stake, waitsLong } from '../../domain/group/rivalry.js';
import { condensed, type Revision } from '../../domain/state/revision.js';
import { earlier, type Instant, later, NEVER } from '../../domain/time.js';
import { replaceFindings } from '../findings.js';
import { limitsOf } from '../limits.js';
import { type Bind, firstRivals, type Pair, type Party } from '../queues/rivals.js';

const GROUPS_A_STEP = 2000;
const BINDS_A_PAGE = 500;
/** Each may make a pair with every bind of a page. */
const WAITS_AT_ONCE = 200;

export interface Rivalry {
  /** The ids of the groups that were folded anew, or are gone. */
  groups: string[];
  /** The times of binds that came, changed or went. Each may concern any gang that was waiting then. */
  binds: Instant[];
}

/** A `Contender`, from `group_generations w`. */
export const CONTENDER = `w.group_id AS "groupId", w.gang, w.priority, w.queued_at AS "queuedAt", w.bound_at AS "boundAt",
  w.contended_from AS "from", w.contended_to AS "to"`;

const PARTY = `${CONTENDER}, w.generation, w.tenant, w.queue, w.admitted_at AS "admittedAt", g.id, g.cluster, g.namespace, g.name, g.system`;

const IS_STARVED = `SELECT FROM findings f WHERE f.subject = w.group_id AND f.rule = 'starved' AND f.quiet_from = w.contended_from`;

// One that was overtaken before these binds stays so. Leaving those out keeps a long queue cheap.
const WAITING_THEN = `
  SELECT ${CONTENDER} FROM group_generations w
  WHERE w.cluster = $1 AND coalesce(w.contended_to, 'infinity') > $2 AND w.contended_from <= $3
    AND NOT EXISTS (${IS_STARVED} AND f.at < $2)`;

const WAITS = `
  SELECT ${PARTY}, w.observations, g.created_at AS "bornAt", EXISTS (${IS_STARVED}) AS starved
  FROM group_generations w JOIN groups g ON g.id = w.group_id
  WHERE w.group_id = ANY($1::uuid[]) AND w.contended_from IS NOT NULL`;

const TWINS = `
  SELECT DISTINCT g.id, theirs.group_id AS twin FROM groups g
  JOIN group_members ours ON ours.subject = g.subject AND ours.group_id = g.id
  JOIN group_members theirs ON theirs.pod = ours.pod AND theirs.group_id <> g.id WHERE g.id = ANY($1::uuid[])`;

const BINDS = `
  SELECT ${PARTY}, w.nodes FROM (
    SELECT * FROM group_generations w
    WHERE w.cluster = $1 AND w.bound_at >= $2 AND w.bound_at > $3 AND w.bound_at < $4 AND w.queued_at > $5 AND w.priority <= $6
    ORDER BY w.bound_at FETCH FIRST ${BINDS_A_PAGE} ROWS WITH TIES) w
  JOIN groups g ON g.id = w.group_id ORDER BY w.bound_at, w.group_id, w.generation`;

interface Wait extends Party {
  from: Instant;
  observations: string[];
  bornAt: Instant;
  starved: boolean;
  /** No bind before this can be its rival. */
  clearTo: Instant;
}

/** The next page of binds, within the bounds outside which none can overtake any of these. */
function bindsDuring(tx: Sql, cluster: string, waits: readonly Wait[], after: Instant): Promise<Bind[]> {
  const end = waits.map(({ to }) => to ?? NEVER).reduce(later);
  return tx.query(BINDS, [
    cluster,
    waits.map(({ clearTo }) => clearTo).reduce(earlier),
    after,
    end === NEVER ? 'infinity' : end,
    waits.map(({ queuedAt }) => queuedAt).reduce(earlier),
    waits.reduce((highest, { priority }) => Math.max(highest, priority), -Infinity),
  ]);
}

type Overtakings = Map<Wait, { rival: Bind; stake: Stake }>;

/** Who first overtook each wait. One pass over the cluster's binds serves them all. */
async function overtakings(tx: Sql, cluster: string, waits: readonly Wait[]): Promise<Overtakings> {
  const found: Overtakings = new Map();
  let twins: Map<string, { twin: string }[]> | undefined;
  for (let [open, after] = [waits, '-infinity']; open.length > 0;) {
    const binds = await bindsDuring(tx, cluster, open, after);
    if (binds.length === 0) break;
    twins ??= groupBy(await tx.query<{ id: string; twin: string }>(TWINS, [waits.map(({ id }) => id)]), ({ id }) => id);
    for (const wait of open) wait.twins = twins.get(wait.id)?.map(({ twin }) => twin);
    for (const some of chunksOf(open, WAITS_AT_ONCE)) {
      const pairs = some.flatMap((wait) =>
        binds
          .filter((bind) => bind.boundAt >= wait.clearTo && overtakes(bind, wait))
          .map((bind): Pair<Wait> => [wait, bind]),
      );
      for (const [wait, first] of await firstRivals(tx, cluster, pairs)) found.set(wait, first);
    }
    after = binds.at(-1)!.boundAt;
    open = binds.length < BINDS_A_PAGE ? [] : open.filter((wait) => !found.has(wait) && (wait.to ?? NEVER) > after);
  }
  return found;
}

export async function deriveStarvation(tx: Sql, cluster: string, limits: LimitsAt, rivalry: Rivalry): Promise<void> {
  const isLong = (wait: Contender): boolean => waitsLong(wait, (start) => limits(start).starvedAfter);
  const binds = rivalry.binds.toSorted();
  const waiting = binds.length > 0 ? await tx.query<Contender>(WAITING_THEN, [cluster, binds[0], binds.at(-1)]) : [];
  const changed = new Set(rivalry.groups);
  const ids = new Set([...changed, ...waiting.filter(isLong).map(({ groupId }) => groupId)]);
  for (const chunk of chunksOf([...ids], GROUPS_A_STEP)) {
    const waits = (await tx.query<Wait>(WAITS, [chunk])).filter(isLong);
    // A wait that had no rival, and is as it was, can have one only among the binds that changed.
    for (const wait of waits)
      wait.clearTo = wait.starved || changed.has(wait.id) ? wait.from : later(wait.from, binds[0]!);
    const overtaken = groupBy(await overtakings(tx, cluster, waits), ([{ id }]) => id);
    const subjects = chunk.map((subject) => {
      const own = overtaken.get(subject) ?? [];
      const findings = own.flatMap(([wait, { rival, stake }]) =>
        findingsOn('overtaken', { ...wait, group: wait, rival, overtakenAt: rival.boundAt, stake }, limits),
      );
      return { subject, bornAt: own[0]?.[0].bornAt ?? null, findings };
    });
    await replaceFindings(tx, 'starved', subjects);
  }
}

const BINDS_WITHIN = `
  SELECT revised.cluster, first, last FROM unnest($1::text[], $2::timestamptz[], $3::timestamptz[]) AS revised (cluster, "from", "to"),
  LATERAL (SELECT min(bound_at) AS first, max(bound_at) AS last FROM group_generations
    WHERE cluster = revised.cluster AND bound_at >= "from" AND bound_at <= coalesce("to", 'infinity')) binds
  WHERE first IS NOT NULL`;

/** Who is a rival rests on nodes' labels and queues' cohorts. So the binds of a time in which those now differ count anew. */
export async function reviseStarvation(tx: Sql, revisions: readonly Revision[]): Promise<void> {
  if (revisions.length === 0) return;
  const revised = condensed(revisions);
  const stretches = await tx.query<{ cluster: string; first: Instant; last: Instant }>(
    BINDS_WITHIN,
    (['cluster', 'from', 'to'] as const).map((field) => revised.map((each) => each[field])),
  );
  for (const { cluster, first, last } of stretches)
    await deriveStarvation(tx, cluster, await limitsOf(tx, cluster), { groups: [], binds: [first, last] });
}

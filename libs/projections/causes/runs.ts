// Which of a Pod's runs of failures are replayed, and the attempts at their ends.
import { groupBy } from '../../domain/collections.js';
import type { Entry } from '../../domain/entry.js';
import { parseFailure } from '../../domain/messages/index.js';
import { derivedId } from '../../domain/ids.js';
import { attemptOf, candidateOf, historyOf } from '../../domain/state/attempt.js';
import { CLOSE_SECONDS } from '../../domain/state/moment.js';
import type { Step } from '../../domain/pod/steps.js';
import { type Instant, NEVER, secondsBetween } from '../../domain/time.js';
import { blockerKey } from '../../domain/wait/model.js';
import type { RunEnds } from '../../domain/wait/run-causes.js';
import { Entries } from '../../db/entities.js';
import type { Sql } from '../../db/sql.js';
import { observationsCited, observationsOf } from '../../eventstore/observations.js';
import { canonicalJson } from '../../ledger/canonical.js';
import type { RecentPods } from '../inline/known-pods.js';
import { entriesOf, entryOf, type EntryRow } from '../rows.js';

/** The other runs of a Pod are taken to have the cause that their blocker had nearest to them. */
export const MAX_RUNS = 16;
/** Of a Pod with more attempts, only the observations that its entries cite are read. */
const SHORT_HISTORY = 64;

export interface Run extends RunEnds {
  subject: string;
  cluster: string;
  entry: string;
  blocker: string;
  /** A hash of all that the replay is given of the Pod. */
  basis: string;
}

type Row = EntryRow & { subject: string; cluster: string; writer: string; nextAt: Instant | null; long: boolean };

/** Its first and its latest, then the longest of each blocker in turn. The entries before them cite its spec. */
const CHOSEN = `
  SELECT p.subject, p.cluster, p.xmin::text AS writer, (p.summary -> 'failedAttempts')::integer > ${SHORT_HISTORY} AS long, chosen.next_at AS "nextAt", ${Entries.select('e')}
  FROM pods p, LATERAL (
    WITH own AS (SELECT id, ordinal, at, kind, detail FROM ${entriesOf('p')} e)
    (SELECT id, next_at FROM (
      SELECT id, ordinal, lead(at) OVER in_turn AS next_at, lead(at) OVER in_turn - at AS length, lag(at) OVER in_turn IS NULL AS is_first,
        detail -> 'blocker' ->> 'category' AS category, detail -> 'blocker' ->> 'resource' AS resource
      FROM own WHERE kind = 'FilterFailed' WINDOW in_turn AS (ORDER BY ordinal)) run
    WHERE category IS NOT NULL
    ORDER BY is_first OR next_at IS NULL DESC, row_number() OVER (PARTITION BY category, resource ORDER BY length DESC, ordinal),
      length DESC, ordinal LIMIT ${MAX_RUNS})
    UNION ALL SELECT id, NULL FROM own WHERE kind IN ('Created', 'Ungated')) chosen,
  LATERAL (SELECT * FROM entries WHERE subject = p.subject AND id = chosen.id OFFSET 0) e
  WHERE p.subject = ANY($1::uuid[]) ORDER BY p.subject, e.ordinal`;

function endsOf(steps: readonly Step[], entry: Entry, { nextAt, long }: Row): RunEnds | undefined {
  const first = attemptOf(steps, entry);
  if (!first) return undefined;
  const { rv } = first.moment;
  // The version before the failure may not have been read, and the one that reports it has the same spec.
  if (long && rv) first.candidate = candidateOf(steps, { at: entry.at, rv: String(BigInt(rv) + 1n) })!;
  const { at, lastAt = at, message = '' } = entry;
  if (secondsBetween(at, lastAt) < CLOSE_SECONDS || lastAt >= (nextAt ?? NEVER)) return { first };
  const moment = { at: lastAt, rv: null };
  return {
    first,
    last: { moment, candidate: candidateOf(steps, moment)!, failure: parseFailure(message), node: null },
  };
}

/** In order within each Pod. A Pod of which no version is on record has none, since nothing says what it asked for. */
export async function runsOf(sql: Sql, subjects: readonly string[], recent?: RecentPods): Promise<Run[]> {
  const pods = [...groupBy(await sql.query<Row>(CHOSEN, [subjects]), ({ subject }) => subject)].map(
    ([subject, rows]) => {
      const { long, writer } = rows[0]!;
      const history = long ? undefined : recent?.recall(subject, writer)?.history;
      return { subject, rows, long, history, entries: rows.map(entryOf) };
    },
  );
  const whole = await observationsOf(
    sql,
    pods.flatMap(({ subject, long, history }) => (long || history ? [] : subject)),
  );
  const cited = await observationsCited(sql, pods, ({ long, entries }) =>
    long ? [...new Set(entries.flatMap(({ observations }) => observations))] : undefined,
  );
  return pods.flatMap((pod) => {
    const { subject, rows, entries } = pod;
    const steps = historyOf(pod.history ?? whole.get(subject) ?? cited(pod));
    return entries.flatMap((entry, index): Run[] => {
      const ends = entry.blocker && endsOf(steps, entry, rows[index]!);
      if (!ends) return [];
      const [cluster, blocker] = [rows[index]!.cluster, blockerKey(entry.blocker!)];
      return [{ ...ends, subject, cluster, entry: entry.id, blocker, basis: derivedId(canonicalJson(ends)) }];
    });
  });
}

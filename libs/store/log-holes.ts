import { UNDATED } from '../domain/coverage/model.js';
import type { Delivery } from '../domain/delivery.js';
import { OBSERVATION_VERSION, type Sighting } from '../domain/observation.js';
import { addSeconds, earlier, type Instant } from '../domain/time.js';
import { appendIn } from './append.js';
import type { Sql } from './sql.js';

/** A time from which Kafka dropped messages before anyone had read them. */
interface Hole {
  from: Instant;
  to: Instant;
}

/** What was lost may have happened a little before the last message that survived was written. */
const HOLE_MARGIN_SECONDS = 30;

function holeMark(cluster: string, { from, to }: Hole): Sighting {
  return {
    observation: {
      v: OBSERVATION_VERSION,
      type: 'mark',
      cluster,
      at: to,
      spans: [{ resource: '*', state: 'LogExpired', from, to }],
    },
    seen: { at: to, via: 'self', by: 'projector' },
  };
}

/** Call it before the offsets move, since a hole starts where its partition stood. */
export async function recordHoles(tx: Sql, source: string, deliveries: readonly Delivery[]): Promise<void> {
  for (const delivery of deliveries.filter(({ expired }) => expired)) {
    // What is stored may be older than the last message before the loss, which only widens the gap.
    const [last] = await tx.query<{ at: Instant | null }>(
      'SELECT last_at AS at FROM log_offsets WHERE source = $1 AND partition = $2',
      [source, delivery.partition],
    );
    const from = last?.at ? addSeconds(earlier(last.at, delivery.at), -HOLE_MARGIN_SECONDS) : UNDATED;
    await tx.query('INSERT INTO log_holes VALUES ($1, $2) ON CONFLICT DO NOTHING', [from, delivery.at]);
  }
}

/**
 * Nobody knows whose messages were lost, so every cluster gets the gap: those on record, and those yet to come. Gives
 * the keys of the marks, for the caller to add to `marked` once they are committed.
 */
export async function markHoles(
  tx: Sql,
  sightings: readonly Sighting[],
  marked: ReadonlySet<string>,
): Promise<string[]> {
  const holes = await tx.query<Hole>('SELECT from_at AS "from", to_at AS "to" FROM log_holes');
  if (holes.length === 0) return [];
  const watched = await tx.query<{ cluster: string }>(
    `SELECT DISTINCT cluster FROM coverage_spans WHERE state = 'Watched'`,
  );
  const live = sightings.filter(({ seen }) => seen.via !== 'file').map(({ observation }) => observation);
  const due = [...new Set([...watched, ...live].map(({ cluster }) => cluster))]
    .flatMap((cluster) =>
      holes.map((hole) => ({ key: `${cluster} ${hole.from} ${hole.to}`, mark: holeMark(cluster, hole) })),
    )
    .filter(({ key }) => !marked.has(key));
  await appendIn(
    tx,
    due.map(({ mark }) => mark),
  );
  return due.map(({ key }) => key);
}

import { PodtrailError } from '../../domain/errors.js';
import { QUEUE_TYPES } from '../../domain/queue/model.js';
import type { QueueName } from '../../domain/queue/queue.js';
import type { QueueTimeline } from '../../domain/queue/responses.js';
import { listedWaits, type QueueSources, queueTimelineOf } from '../../domain/queue/timeline.js';
import type { Access } from '../../domain/responses.js';
import { earlier, type Instant, later } from '../../domain/time.js';
import { checkedWindow } from '../../domain/window.js';
import type { Sql } from '../../db/sql.js';
import { historiesAround } from '../../projections/objects/read.js';
import { withWitnesses } from '../../projections/objects/witnesses.js';
import { turnsOf } from '../../projections/queues/turns.js';
import { grantedNamespaces } from '../access.js';
import { type Scope, scopeOf } from '../coverage.js';
import { inSnapshot } from '../groups/rows.js';
import * as param from '../parameters.js';
import { defineQuery, type ParametersOf } from '../query.js';
import { LATEST, localQueuesOf, namesFor, passagesOf, queueCoverage, queueSystem, systemsIn } from './read.js';

/** One answer reads the latest so many of a queue's versions, and of the generations that began in it. */
const MAX_RECORDS = 10_000;

const RECORDS = `object_records WHERE cluster = $1 AND name = $2 AND namespace = '' AND type = $3`;
const GENERATIONS = `
  group_generations w JOIN groups g ON g.id = w.group_id WHERE w.cluster = $1 AND w.queue = $2 AND g.system = $4`;

/** `first` is null if nothing is on record of it, and `crowded` unless there is too much before `$5`. */
const EXTENT = `
  SELECT least(
      (SELECT min(least(at, born)) FROM ${RECORDS}),
      (SELECT w.queued_at FROM ${GENERATIONS} ORDER BY w.queued_at LIMIT 1)) AS first,
    greatest(
      (SELECT at FROM ${RECORDS} AND at < $5 ORDER BY at DESC OFFSET ${MAX_RECORDS} LIMIT 1),
      (SELECT w.queued_at FROM ${GENERATIONS} AND w.queued_at < $5 ORDER BY w.queued_at DESC OFFSET ${MAX_RECORDS} LIMIT 1)
    ) AS crowded`;

interface Extent {
  first: Instant;
  crowded: Instant | null;
}

async function findQueue(sql: Sql, access: Access, scope: Scope, query: Asked): Promise<[QueueName, Extent]> {
  const { name, until = LATEST } = query;
  const found: [QueueName, Extent][] = [];
  for (const place of name.includes('\0') ? [] : await systemsIn(sql, scope, query.system)) {
    if ((await namesFor(sql, access, place))?.includes(name) === false) continue;
    const [extent] = await sql.query<Extent>(EXTENT, [
      place.cluster,
      name,
      QUEUE_TYPES[place.system],
      place.system,
      until,
    ]);
    if (extent?.first) found.push([{ ...place, name }, extent]);
  }
  const asked = JSON.stringify(name);
  if (found.length > 1) {
    const places = found.map(([{ cluster, system }]) => `system ${system} in cluster ${cluster}`).join(', and ');
    throw new PodtrailError(
      'BAD_INPUT',
      `Several queues are named ${asked}: ${places}. Name the system or the cluster.`,
    );
  }
  if (found[0]) return found[0];
  throw new PodtrailError(
    'NOT_FOUND',
    `No queue ${asked} is on record. List the queues to find its name; for Kueue, that is the ClusterQueue's.`,
  );
}

export const queueTimelineQuery = defineQuery({
  name: 'queueTimeline',
  path: '/queues/{name}/timeline',
  summary: "One queue's quota, use and borrowing over time, its changes, and who waited in it",
  parameters: { name: param.text("The queue's name."), ...param.window, system: queueSystem },
  handler: ({ sql: db, access }, query): Promise<QueueTimeline> =>
    inSnapshot(db, async (sql) => {
      const asked = checkedWindow(query);
      const scope = await scopeOf(sql, access, query);
      const [queue, { first, crowded }] = await findQueue(sql, access, scope, query);
      const { cluster, system, name } = queue;
      const recordedSince = scope.clusters.find((each) => each.name === cluster)?.since;
      const until = asked.until ?? LATEST;
      const wanted = asked.since ?? earlier(later(first, recordedSince ?? first), until);
      const since = later(wanted, crowded ?? wanted);
      const filter = { cluster, type: QUEUE_TYPES[system], names: [name] };
      const [history] = await withWitnesses(sql, cluster, await historiesAround(sql, filter, { since, until }));
      const local = system === 'kueue' ? await localQueuesOf(sql, access, cluster) : [];
      const feeding = local.filter(({ versions }) => versions.some(({ object }) => object.clusterQueue === name));
      const sources: QueueSources = {
        queue,
        window: [since, until],
        versions: history?.versions ?? [],
        localQueues: await withWitnesses(sql, cluster, feeding),
        passages: await passagesOf(sql, access, queue, { since, until }),
        showsActors: grantedNamespaces(access, cluster) === 'all',
      };
      const told = queueTimelineOf(sources, await turnsOf(sql, listedWaits(sources)));
      const latest = [...told.counts, ...told.changes, ...told.series.flatMap(({ points }) => points)]
        .map(({ at }) => at)
        .reduce(later, scope.nowOf(cluster) ?? since);
      return {
        ...told,
        since,
        until: earlier(until, latest),
        truncated: told.truncated || since > wanted,
        coverage: queueCoverage(scope, [queue], { cluster, ...asked, ...(since > wanted && { since }) }),
      };
    }),
});

type Asked = ParametersOf<typeof queueTimelineQuery>;
